PYTHON ?= python3
BIN = .venv/bin

.PHONY: run test install
run: install
	$(BIN)/kgqa run

test: install
	$(BIN)/pytest -q -n 2

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	test -x $(BIN)/uv || ($(PYTHON) -m venv .venv && $(BIN)/pip install -q uv)
	$(BIN)/uv pip install -q --python $(BIN)/python --compile-bytecode -c constraints.txt -e '.[dev]'
	touch $@
