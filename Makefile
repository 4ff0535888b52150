# `make demo` and `make test` need only Python 3.11 or later.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint clean

demo: $(VENV)/installed
	$(BIN)/pyinfer example drought demo --force
	$(BIN)/pyinfer infer demo/study.toml --out demo/result --force

test: $(VENV)/installed-dev
	$(BIN)/pytest -q -n auto --dist loadfile

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict -p pyinfer
	$(BIN)/lint-imports

clean:
	rm -rf $(VENV) demo

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/installed-dev: pyproject.toml constraints.lock | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.lock --editable '.[dev]'
	touch $@
