PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
SCALE ?= smoke

# Without cached bytecode, every process spends many seconds compiling torch and transformers.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install demo reproduce test test-quick test-tensorflow lint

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

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
