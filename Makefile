PYTHON ?= python3
# With `VENV=`, the active environment is used as it is.
VENV ?= .venv
INSTALLED := $(if $(VENV),$(VENV)/.installed)
BIN := $(if $(VENV),$(VENV)/bin/)
export PATH := $(if $(VENV),$(abspath $(VENV))/bin:)$(PATH)
export MLFLOW_DISABLE_TELEMETRY := true
export MLFLOW_MODEL_CATALOG_URI :=
# Through the environment, so that no shell reads what a user typed.
export RNC_PROFILE := $(value PROFILE)
export RNC_SET := $(value SET)
unexport PROFILE SET
# A file's tests share their fixtures, so they stay in one process.
PYTEST := OMP_NUM_THREADS=1 $(BIN)pytest --numprocesses=logical --maxprocesses=4 --dist=loadfile --no-loadscope-reorder

.PHONY: repro profile preview ui image test test-quick test-containers lint bench install

repro: profile
	$(if $(JOBS),$(BIN)python -m stages.graph.parallel "$$JOBS",$(BIN)dvc repro)

profile: $(INSTALLED)
	@$(BIN)python -m stages.graph.activate --profile="$$RNC_PROFILE" --set="$$RNC_SET"

preview: profile
	@$(BIN)python -m stages.preview

# The writer closes what a power cut left open. One worker and no job runner: 430 MB instead of 2.5 GB.
ui: $(INSTALLED)
	@MLFLOW_TRACKING_URI= $(BIN)python -m rnc.tracking.writer . < /dev/null
	MLFLOW_SERVER_ENABLE_JOB_EXECUTION=false $(BIN)mlflow ui --workers 1 --backend-store-uri sqlite:///mlflow.db

# It needs no .venv.
image:
	@$(PYTHON) -m stages.container.image

test: lint
	$(PYTEST)

test-quick: $(INSTALLED)
	$(PYTEST) -m "not slow"

test-containers: $(INSTALLED) image
	RNC_TEST_CONTAINERS=1 $(BIN)pytest tests/containers

lint: $(INSTALLED)
	$(BIN)ruff check
	$(BIN)ruff format --check
	$(BIN)mypy

bench: $(INSTALLED)
	$(BIN)python -m benchmarks.training

install: $(INSTALLED)

# requirements.txt is complete. Resolving it would add the desktop OpenCV, which fails without libGL.
$(VENV)/.installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)pip install --quiet --no-deps -r requirements.txt
	$(BIN)pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@
