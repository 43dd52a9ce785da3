# Each target sets itself up in .venv; it needs only the Python that .python-version names.
PYTHON ?= $(shell command -v python$$(cat .python-version) || echo python3)
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test check benchmark

demo: $(VENV)/installed
	@$(BIN)/natscene demo

test: $(VENV)/installed-dev
	$(BIN)/pytest -n auto --dist loadfile $(PYTEST_OPTIONS)

check: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(VENV)/installed-peers
	$(BIN)/python -m benchmarks $(BENCHMARK_OPTIONS)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

$(VENV)/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	@touch $@ $(VENV)/installed

$(VENV)/installed-peers: benchmarks/requirements.txt $(VENV)/installed-dev
	$(BIN)/python -m pip install --quiet --requirement $<
	@touch $@
