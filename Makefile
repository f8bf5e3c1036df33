PYTHON ?= python3
BIN := .venv/bin
CODE := Snakefile workflow
# Linting reads no data, so any file will do as the target.
EVERY_STUDY := "studies=[popularity,sampling,ccaid,uiad,algorithm_selection]" "data={test_files: LICENSE}"

.PHONY: demo install test test-fast test-lowest lint format lock docs reference pictures rulegraph

demo: install
	$(BIN)/featpop run
	@echo "Next: source $(BIN)/activate, then snakemake --cores 16 or featpop run my.yaml"

install: .venv/installed

.venv/installed: requirements.lock pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info < (3, 11) and sys.exit("featpop needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-deps --requirement requirements.lock
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	touch $@

# There is one more worker than cores, because the SLURM tests mostly wait.
test: install
	$(BIN)/pytest --numprocesses $$(($$(getconf _NPROCESSORS_ONLN) + 1)) --dist loadfile --no-loadscope-reorder

# The tests that start no workflow, apart from a few slow ones.
test-fast: install
	$(BIN)/pytest --numprocesses auto -m "not workflow and not slow"

# The reader's tests, with every dependency at the lowest version that pyproject.toml allows.
test-lowest: install
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python build/lowest
	$(BIN)/uv pip install --quiet --python build/lowest --resolution lowest-direct --editable . \
		'pytest>=8' 'hypothesis>=6.100' 'openpyxl>=3.1.5'
	build/lowest/bin/pytest tests/io/test_cases.py tests/io/test_inputs.py tests/data/test_ingest.py

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	PATH="$(CURDIR)/$(BIN):$$PATH" snakefmt --check $(CODE)
	$(BIN)/snakemake --lint --config $(EVERY_STUDY)
	$(BIN)/snakemake --lint --configfile tests/two_networks.yaml
	$(BIN)/snakemake --lint --configfile tests/two_networks.yaml --config "studies=[benchmark]"

format: install
	$(BIN)/ruff format
	$(BIN)/ruff check --fix
	PATH="$(CURDIR)/$(BIN):$$PATH" snakefmt $(CODE)

lock: install
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--group dev --extra baselines --extra flows pyproject.toml --output-file requirements.lock

# The manual as a web site. A warning, such as a broken link between pages, is an error.
docs: install
	$(BIN)/sphinx-build --quiet --fresh-env --fail-on-warning --nitpicky docs build/docs
	@echo "Open build/docs/index.html"

# The three pages of the manual that are generated from the source.
reference: install
	$(BIN)/python docs/tools/reference.py

# The manual's pictures. This needs Chromium and Graphviz.
pictures: demo rulegraph
	$(BIN)/python docs/tools/pictures.py --demo results/demo

# The picture in docs/workflow.md. This needs Graphviz.
rulegraph: install
	$(BIN)/snakemake --rulegraph | tred | dot -Tsvg -Granksep=0.25 > docs/rulegraph.svg
