PYTHON ?= python3
VENV ?= .venv
PYTEST_ARGS ?=

BIN := $(VENV)/bin
PYTEST := $(BIN)/python -m pytest -n auto

.PHONY: demo docs test test-long lint

demo: $(VENV)/.core
	$(BIN)/iriscap demo

docs: $(VENV)/.docs
	$(BIN)/sphinx-build --quiet --fresh-env --fail-on-warning --conf-dir docs . build/docs
	@echo "Open build/docs/docs/contents.html"

test: $(VENV)/.dev
	$(PYTEST) -m "not long and not hardware" $(PYTEST_ARGS)

test-long: $(VENV)/.kit $(VENV)/.learned
	$(PYTEST) -m "long and not hardware" $(PYTEST_ARGS)

lint: $(VENV)/.kit $(VENV)/.learned
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.core: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --editable .
	touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --editable ".[dev]"
	touch $@ $(VENV)/.core

$(VENV)/.docs: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --editable ".[docs]"
	touch $@

$(VENV)/.kit: $(VENV)/.dev
	$(BIN)/python -m pip install --editable ".[kit]"
	touch $@

$(VENV)/.learned: $(VENV)/.dev
	$(BIN)/python -m pip install --editable ".[learned]"
	touch $@
