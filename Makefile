PYTHON ?= python3
BIN = .venv/bin
SOURCE = schemas dataset baselines annotate exports cli

.PHONY: demo test test-annotate test-baselines test-others lint types browser bench weights

demo: .venv/studio-installed
	$(BIN)/qads demo

# Two at a time, the longest first. The tests of one Label Studio stay in one process, since it is slow to start.
test: browser lint
	OMP_NUM_THREADS=1 $(MAKE) --jobs 2 --keep-going test-annotate test-others test-baselines types

test-annotate test-baselines: test-%: .venv/dev-installed
	$(BIN)/pytest --quiet tests/$*

test-others: .venv/dev-installed
	$(BIN)/pytest --quiet --ignore tests/annotate --ignore tests/baselines

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/deno lint --quiet annotate/web/static
	$(BIN)/deno fmt --quiet --check --line-width 120 annotate/web/static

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
	$(BIN)/python -m benchmarks.pipeline
	$(BIN)/python -m benchmarks.matching speed
	$(BIN)/python -m benchmarks.segmenting speed
	$(BIN)/python -m benchmarks.agreement speed
	$(BIN)/python -m benchmarks.cleaning release speed scale
	$(BIN)/python -m benchmarks.scale
	$(BIN)/python -m benchmarks.faq scale
	$(BIN)/python -m benchmarks.page

weights: .venv/dev-installed
	$(BIN)/python -m benchmarks.matcher_weights
	$(BIN)/python -m benchmarks.segmenter_weights
	$(BIN)/python -m benchmarks.faq_weights

# Label Studio cannot start on Python 3.14, and gensim has no wheel for it.
$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 13))' || { echo \
	"This needs Python 3.11, 3.12 or 3.13, and $(PYTHON) is $$($(PYTHON) -V 2>&1). Try: make $(MAKECMDGOALS) PYTHON=python3.13" \
	>&2; exit 1; }
	$(PYTHON) -m venv .venv

.venv/studio-installed: setup.cfg | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".[studio]"
	touch $@

.venv/dev-installed: setup.cfg | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".[studio,scrape,neural,llm,cluster,dev]"
	touch $@ .venv/studio-installed
