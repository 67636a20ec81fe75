PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
STUBS ?= .

.PHONY: install demo test lint stubs check-stubs

install: $(VENV)/installed

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

demo: install
	$(BIN)/haggler demo $(if $(LISTINGS),--listings "$(LISTINGS)")

test: install
	$(BIN)/pytest

lint: install check-stubs
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

stubs: install
	$(BIN)/python -m grpc_tools.protoc -I proto --plugin=$(BIN)/protoc-gen-mypy \
		--python_out=$(STUBS) --grpc_python_out=$(STUBS) --mypy_out=quiet:$(STUBS) proto/haggler/v1/*.proto

check-stubs: install
	@fresh=$$(mktemp -d) && trap 'rm -r $$fresh' EXIT && $(MAKE) --silent stubs STUBS=$$fresh && \
		diff -r -x __init__.py -x __pycache__ $$fresh/haggler/v1 haggler/v1 || \
		{ echo "The generated stubs are stale: run 'make stubs'."; exit 1; }
