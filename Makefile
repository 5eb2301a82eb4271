BIN := .venv/bin

.PHONY: demo test

demo: .venv/.core
	RADLINE_DB=out/demo.db $(BIN)/radline timeline examples/reports.csv --out out
	@echo "Or, in the workspace: RADLINE_DB=out/demo.db $(BIN)/radline serve"

test: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	@# Many tests start Radline, which would compile itself each time where Python is told to keep no bytecode.
	$(BIN)/python -m compileall -q src
	@# One thread for each worker: on shared cores, the threads of torch and llama.cpp mostly wait for each other.
	OMP_NUM_THREADS=1 OMP_THREAD_LIMIT=1 $(BIN)/pytest --numprocesses 2 --dist loadfile --durations 15

$(BIN)/python:
	python3 -m venv .venv

.venv/.core: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[all,dev]'
	touch $@
