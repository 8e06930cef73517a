PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
SCALE ?= smoke

# Without cached bytecode, every process spends many seconds compiling torch and transformers.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install demo reproduce test test-quick test-tensorflow test-transformers5 lint

install: $(VENV)/.installed

$(VENV)/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/python examples/demo.py

reproduce: install
	$(BIN)/python -m recipes $(SCALE) $(if $(DATA),--data $(DATA))

test: install
	$(BIN)/python -m pytest -n auto --dist worksteal

test-quick: install
	$(BIN)/python -m pytest -n auto --dist worksteal -m 'not slow'

# TensorFlow is kept out of the environment, since transformers would import it in every process.
$(VENV)/tensorflow/.installed: $(VENV)/.installed
	$(BIN)/python -m pip install --quiet --no-compile --upgrade --target $(@D) \
		numpy==$$($(BIN)/python -c 'import numpy; print(numpy.__version__)') tensorflow tensorflow-hub 'setuptools<81'
	touch $@

test-tensorflow: $(VENV)/tensorflow/.installed
	PYTHONPATH=$(VENV)/tensorflow $(BIN)/python -m pytest tests/evaluation/test_baselines.py

# An environment as docs/install.md makes it beside transformers 5. uv does not read pip's settings.
V5 := $(VENV)/transformers5
$(V5)/.installed: $(VENV)/.installed overrides.txt constraints-transformers5.txt
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(V5)
	cat constraints-transformers5.txt constraints.txt | awk -F== '!seen[$$1]++' > $(V5)/constraints.txt
	$(BIN)/uv pip install --quiet --python $(V5) --overrides overrides.txt --constraints $(V5)/constraints.txt \
		$(addprefix --find-links ,$(PIP_FIND_LINKS)) --editable '.[dev]'
	touch $@

test-transformers5: $(V5)/.installed
	TRANSFORMERS_4_PYTHON=$(abspath $(BIN)/python) $(V5)/bin/python -m pytest -n auto --dist worksteal -m 'not slow'

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
