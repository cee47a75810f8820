# Needs only Python 3.11 or newer: the first run makes .venv from the pinned versions.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready

.PHONY: book lab colab test lint examples variations oldest browser-test pins clean

book: $(READY)
	$(BIN)/driftlib book

# make lab CHAPTER=results opens that chapter.
lab: $(READY)
	$(BIN)/driftlib lab $(CHAPTER)

# Writes the repository's address into each chapter's first cell.
colab: $(READY)
	$(BIN)/python -m driftlib.publishing.repository

test: $(READY)
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# The README, the manual and the solutions; a fresh install.
examples: $(READY)
	$(BIN)/pytest -n auto --dist worksteal -m examples tests

# Each chapter as a reader changes it. Run it after editing one.
variations: $(READY)
	$(BIN)/pytest -n auto --dist worksteal -m variations tests/test_chapter_runs.py

# The commands and the file reader, on the lowest versions that pyproject.toml allows. Those have
# wheels for Python 3.11 and 3.12. One public file has ARFF dates before 1677, which need pandas 3.
# Its numba gets a cache of its own, as two versions would write files of one name.
oldest: export NUMBA_CACHE_DIR = $(CURDIR)/_build/oldest/numba
oldest:
	$(PYTHON) -m venv --clear _build/oldest
	_build/oldest/bin/python -m pip install --quiet -e . pytest markdown-it-py \
		$$(sed -n '/^dependencies/,/^]/s/ *"\(.*\)>=\(.*\)",/\1==\2/p' pyproject.toml) ipykernel==6.29
	_build/oldest/bin/pytest -q -m oldest tests/test_oldest.py
	_build/oldest/bin/pytest -q -W error::FutureWarning -W error::UserWarning tests/own_data/files \
		-k "not scipy_test7"

# Needs Chromium or Chrome on the PATH, or named by $CHROMIUM.
browser-test: book
	$(BIN)/pytest -n auto tests/browser --site _build/html

# Needs uv. One file serves every platform and every Python from 3.11.
pins:
	uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-annotate --custom-compile-command "make pins" --quiet -o requirements.txt

clean:
	rm -rf _build

$(READY): pyproject.toml requirements.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or newer is needed; try make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --no-deps -r requirements.txt
	$(BIN)/python -m pip install --quiet --no-deps -e .
	touch $@
