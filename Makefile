# Each target sets up what it needs: only Python 3.11+ and make are assumed.
PYTHON ?= python3
UV := .tools/bin/uv
BIN := .venv/bin

.PHONY: demo serve test test-r lint bench setup

demo: setup
	@$(BIN)/python examples/demo.py

serve: setup
	$(BIN)/stackledger serve

test: setup
	$(BIN)/pytest -q -n 2 --dist worksteal

# Needs R, with the packages that .ci/run names.
test-r: setup
	PYTHONPATH=. $(BIN)/python clients/r/check.py

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: setup
	$(BIN)/python -m benchmarks $(ONLY)

setup: .venv/.synced

.venv/.synced: pyproject.toml uv.lock | $(UV)
	$(UV) sync --frozen --quiet --compile-bytecode --python "$$($(PYTHON) -c 'import sys; print(sys.executable)')"
	$(BIN)/python -m compileall -q app
	@touch $@

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv
