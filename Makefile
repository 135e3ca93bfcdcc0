PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-lowest lint

demo: $(VENV)/demo.installed
	$(BIN)/automl search examples/patients.csv --target diagnosis

test: $(VENV)/test.installed
	$(BIN)/python -m pytest -n auto --dist loadfile

# The same tests, with each dependency at the lowest version that pyproject.toml allows.
test-lowest: | $(BIN)/python
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(VENV)/lowest
	$(BIN)/uv pip install --quiet --python $(VENV)/lowest --compile-bytecode \
	    --resolution lowest-direct --editable '.[test]'
	$(VENV)/lowest/bin/python -m pytest -n auto --dist loadfile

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
