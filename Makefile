PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: simulate run test quick model tools lint bench bundle emulators generated lock

run: $(INSTALLED)  ## Serve the whole system on loopback. Flags go in ARGS.
	@$(PYTHON) scripts/install_tools.py --optional anvil contracts
	-@$(BIN)/mangrove fetch-model
	$(BIN)/mangrove dev $(ARGS)

test: lint tools model  ## Everything that CI runs.
	$(BIN)/python -m compileall -q lib simulation  # once, not in each process that a test starts
	$(BIN)/pytest -n 3 --dist worksteal $(ARGS)  # one more than the cores, since tests also wait

quick: lint  ## The tests that need no sandbox, emulator or process of their own.
	$(BIN)/pytest -n 2 -q -m "not slow" $(ARGS)

tools:  ## What the sandbox and the tests run, under .tools/. Needs npm and a conda client.
	@$(PYTHON) scripts/install_tools.py

model: $(INSTALLED)  ## The search model. Without it, the tests of meaning are skipped.
	-@$(BIN)/mangrove fetch-model

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

SEED ?= 1
simulate: $(INSTALLED)  ## The services under faults, audited. More flags go in ARGS.
	$(BIN)/python -m simulation --seed $(SEED) $(ARGS)

bench: model  ## Speed and memory.
	$(BIN)/python -m bench $(ARGS)

bundle: $(INSTALLED)  ## What is deployed, under dist/bundles/.
	$(BIN)/python scripts/bundle.py

emulators: $(INSTALLED)  ## Google's Firestore emulator beside the cloud emulator.
	$(BIN)/mangrove sandbox emulators $(ARGS)

generated: $(INSTALLED) tools  ## Rewrite what is generated from the code.
	$(BIN)/python -m mangrove.store.indexes > firestore.indexes.json
	$(BIN)/python -m mangrove.core.settings.reference > docs/reference/settings.md
	$(BIN)/python -m mangrove.marketplace.offers.reference > docs/reference/offer-transitions.md
	$(BIN)/python scripts/compile_escrow.py > lib/mangrove/sandbox/evm/escrow.json
	UPDATE_SNAPSHOTS=1 $(BIN)/pytest -q tests/server/test_catalogue.py tests/formats/test_schemas.py

lock:  ## Rewrite the lock file from pyproject.toml. Needs uv.
	uv pip compile -q pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate -o requirements.lock

$(INSTALLED): pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Mangrove needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q --no-deps -r requirements.lock
	$(BIN)/pip install -q --no-deps --no-build-isolation -e .
	touch $@
