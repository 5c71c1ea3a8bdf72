PYTHON ?= python3
VENV ?= .venv
PYTEST_ARGS ?=

BIN := $(VENV)/bin
PYTEST := $(BIN)/python -m pytest -n auto

.PHONY: demo test test-long lint

demo: $(VENV)/.core
	$(BIN)/iriscap demo

test: $(VENV)/.dev
	$(PYTEST) -m "not long and not hardware" $(PYTEST_ARGS)

test-long: $(VENV)/.kit
	$(PYTEST) -m "long and not hardware" $(PYTEST_ARGS)

lint: $(VENV)/.kit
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

$(VENV)/.kit: $(VENV)/.dev
	$(BIN)/python -m pip install --editable ".[kit]"
	touch $@
