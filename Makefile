PYTHON ?= python3
BIN = .venv/bin
SOURCE = schemas dataset baselines annotate exports cli

.PHONY: demo test lint types browser bench weights

demo: .venv/studio-installed
	$(BIN)/qads demo

test: browser lint types
	$(BIN)/pytest

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports

# mypy finds a package by its folder's name, so it is shown the root as `qads`.
types: .venv/dev-installed
	mkdir -p build/typing && ln -sfn ../.. build/typing/qads
	cd build/typing && MYPYPATH=. ../../$(BIN)/mypy --config-file ../../pyproject.toml $(SOURCE:%=-p qads.%)

browser: .venv/dev-installed
	@test -n "$$QADS_BROWSER" || command -v chromium || command -v chromium-browser \
	|| { test "$$(id -u)" = 0 && apt-get update -qq && apt-get install -y -qq chromium; } \
	|| $(BIN)/playwright install chromium \
	|| { echo "Cannot install Chromium. Install it, or set QADS_BROWSER to the path of a Chrome." >&2; exit 1; }

# The speed targets. These two need the corpora in ../shared/data.
bench: .venv/dev-installed
	$(BIN)/python -m benchmarks.pairs
	$(BIN)/python -m benchmarks.matching speed
	$(BIN)/python -m benchmarks.segmenting speed
	$(BIN)/python -m benchmarks.agreement speed
	$(BIN)/python -m benchmarks.cleaning speed scale
	$(BIN)/python -m benchmarks.scale

weights: .venv/dev-installed
	$(BIN)/python -m benchmarks.matcher_weights
	$(BIN)/python -m benchmarks.segmenter_weights

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/studio-installed: setup.cfg | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".[studio]"
	touch $@

.venv/dev-installed: setup.cfg | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".[studio,scrape,neural,cluster,dev]"
	touch $@ .venv/studio-installed
