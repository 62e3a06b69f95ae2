PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: demo test lint leaderboard bench

demo: .venv/demo.stamp
	$(BIN)/tom-tasks run --config examples/demo.toml
	$(BIN)/tom-tasks compare runs/demo --methods vanilla,ledger

test: .venv/dev.stamp
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

lint: .venv/dev.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

leaderboard: .venv/dev.stamp
	$(BIN)/tom-tasks leaderboard build --check

bench: .venv/dev.stamp
	$(BIN)/python -m perf $(PARTS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit("Python 3.11 or later is needed: make PYTHON=..." if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv

.venv/demo.stamp: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[hf]'
	touch $@

.venv/dev.stamp: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[dev,hf,embed,ray]'
	touch $@
