PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint

demo: $(VENV)/demo.installed
	$(BIN)/automl search examples/patients.csv --target diagnosis

test: $(VENV)/test.installed
	$(BIN)/python -m pytest -n auto --dist loadfile

lint: $(VENV)/lint.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

demo_extras :=
test_extras := [test]
lint_extras := [test,lint]

$(VENV)/%.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.$($*_extras)'
	touch $@
