# Every target sets up what it needs in .venv. Pass options like this: make report ARGS="my.csv --clusters 4"
PYTHON ?= python3
BIN := .venv/bin

.PHONY: report test lint lab notebooks bench
.PRECIOUS: .venv/has-%

report: .venv/has-core
	$(BIN)/threeway report $(ARGS)

test: .venv/has-test
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal $(ARGS)

lint: .venv/has-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

lab: .venv/has-lab
	$(BIN)/jupyter lab notebooks

notebooks: .venv/has-core
	$(BIN)/python -m tests.refresh_notebooks $(ARGS)

bench: .venv/has-bench .venv-skrough/ready
	SKROUGH_PYTHON=$(abspath .venv-skrough/bin/python) $(BIN)/python benchmarks/speed.py $(ARGS)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "threeway needs Python 3.11 or later. Try: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.$(if $(filter-out core,$*),[$*])'
	touch $@

# One peer of the benchmark needs an older scikit-learn than ours.
.venv-skrough/ready:
	$(PYTHON) -m venv .venv-skrough
	.venv-skrough/bin/pip install --quiet scikit-rough 'scikit-learn==1.5.*'
	touch $@
