# Each target installs what it needs first. PYTHON picks the interpreter, 3.11 or later.
PYTHON ?= python3
BIN := .venv/bin
export DENO_NO_UPDATE_CHECK := 1
SET_UP := PYTHON=$(PYTHON) sh scripts/set-up.sh

.PHONY: install demo test lint docs bench hubble-model schema-page

install:
	@$(SET_UP) run

demo: install
	$(BIN)/morphcat demo

test:
	@$(SET_UP) test
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile

lint:
	@$(SET_UP) test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/deno lint jobs/exploring/static jobs/publishing/static scripts
	$(BIN)/deno fmt --check --line-width 120 jobs/exploring/static/*.js jobs/publishing/static/*.js scripts/*.js

docs:
	@$(SET_UP) docs
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build

bench:
	@$(SET_UP) bench
	$(BIN)/python -m benchmarks.speed

hubble-model:
	@$(SET_UP) test
	$(BIN)/python -m training ship score
	$(BIN)/python -m benchmarks.hubble

schema-page: install
	$(BIN)/python -m scripts.schema_page
