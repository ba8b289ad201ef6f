PYTHON ?= python3
BIN = .venv/bin
SOURCE = schemas dataset baselines annotate exports cli

.PHONY: demo test lint types browser

demo: .venv/studio-installed
	$(BIN)/qads demo

test: .venv/dev-installed browser lint types
	$(BIN)/pytest

lint:
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports

# mypy finds a package by its folder's name, so it is shown the root as `qads`.
types:
	mkdir -p build/typing && ln -sfn ../.. build/typing/qads
	cd build/typing && MYPYPATH=. ../../$(BIN)/mypy --config-file ../../pyproject.toml $(SOURCE:%=-p qads.%)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/studio-installed: setup.cfg | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".[studio]"
	touch $@
