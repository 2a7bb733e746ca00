# Needs only make and Python 3.10, 3.11 or 3.12. Everything is installed into $(VENV).
VENV ?= .venv
PYTHON ?= $(shell for p in python3 python3.12 python3.11 python3.10; do \
	$$p -c 'import sys; sys.exit(not (3, 10) <= sys.version_info < (3, 13))' 2>/dev/null && echo $$p && break; done)
# The client to install, such as carla==0.9.15. It must be the server's version.
CARLA ?=
PYTEST_ARGS ?=
BENCHMARK_ARGS ?=
BIN := $(VENV)/bin
PYTEST := $(BIN)/pytest --numprocesses=auto --maxprocesses=8 --dist=worksteal

.PHONY: demo test test-slow test-reference lint benchmark speed

demo: $(VENV)/.installed
	$(BIN)/tachograph demo

test: $(VENV)/.installed-dev
	$(PYTEST) -m 'not slow and not checkout' $(PYTEST_ARGS)

# These often wait for other processes, so one worker more than there are cores keeps the cores busy.
test-slow: $(VENV)/.installed-dev
	$(PYTEST) --numprocesses=$$(($$(nproc) + 1)) -m 'slow and not checkout' $(PYTEST_ARGS)

# These run other people's code. docs/architecture.md says what they need.
test-reference: $(VENV)/.installed-dev
	@test -d "$(TACHOGRAPH_BENCH2DRIVE)" -a -d "$(CARLA_ROOT)" || \
		{ echo "TACHOGRAPH_BENCH2DRIVE and CARLA_ROOT must name checkouts; see docs/architecture.md#tests" >&2; exit 1; }
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[bench2drive]' $(CARLA)
	$(PYTEST) -m checkout --no-skips $(PYTEST_ARGS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(VENV)/.installed-dev
	$(BIN)/python benchmarks/commands.py $(BENCHMARK_ARGS)

# In a network of its own, because the official code's Traffic Manager listens on every interface.
speed: $(VENV)/.installed
	unshare --map-root-user --net sh -c 'ip link set lo up && $(BIN)/python benchmarks/speed.py "$(ROUTES)" "$(MAPS)"'

$(BIN)/pip:
	@test -n "$(PYTHON)" || { echo "The carla client needs Python 3.10, 3.11 or 3.12: make PYTHON=..." >&2; exit 1; }
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable . $(CARLA)
	@touch $@

$(VENV)/.installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]' $(CARLA)
	@touch $@ $(VENV)/.installed
