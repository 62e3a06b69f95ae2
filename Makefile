PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
OLDEST := inspect-ai==0.3.282 agent-client-protocol==0.12.1 lm-eval==0.4.12
CONTRACT := tests/harnesses/test_internals.py tests/cli/test_first_run.py \
	tests/harnesses/test_lm_eval.py -k 'not group and not help and not public_name'

.PHONY: demo quick test contract oldest lint leaderboard bench

demo: .venv/demo.stamp
	$(BIN)/tom-tasks run --config examples/demo.toml
	$(BIN)/tom-tasks compare runs/demo --methods vanilla,timetom

quick: .venv/dev.stamp
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 -m 'not slow' \
		$(addprefix tests/,text scorers benchmarks solvers training)

test: .venv/dev.stamp
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

contract: .venv/dev.stamp
	$(BIN)/pytest $(CONTRACT)

# The oldest supported harnesses go in a folder of their own, in front of the installed ones.
oldest: .venv/dev.stamp
	$(BIN)/python -m pip install --quiet --no-deps --no-compile --upgrade --target .venv/oldest $(OLDEST)
	PYTHONPATH=$(CURDIR)/.venv/oldest $(MAKE) contract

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
