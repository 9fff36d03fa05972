BIN := $(CURDIR)/.venv/bin
# The first of these that is new enough makes the virtual environment; set PYTHON to choose.
PYTHON ?= python3 python3.14 python3.13 python3.12 python3.11 python
RUNTIME := .venv/installed-runtime
DEV := .venv/installed-dev
# Extra arguments for pytest, the benchmarks or the differential run: make test ARGS="-k cron"
ARGS ?=

export PATH := $(BIN):$(PATH)

.PHONY: help demo test lint docs tools test-cluster bench differential disruptions

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-13s %s\n", $$1, $$2 }' Makefile

demo: $(RUNTIME) ## Answer real questions about the bundled examples; needs no cluster
	@sh examples/demo.sh

test: $(DEV) ## Run the tests that need no cluster
	.venv/bin/python -m pytest -n 2 $(ARGS)

lint: $(DEV) ## Check style, formatting, types and the layering of imports
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

docs: $(DEV) ## Rewrite the generated pages of the manual
	.venv/bin/python -m tests.docs

tools: .venv/bin/pip ## Fetch Kubernetes, Helm, Prometheus and PowerShell (needs micromamba, apt)
	.venv/bin/python -m tests.support.kubelab install

test-cluster: $(DEV) tools ## Run the tests against a real Kubernetes (needs root on Linux)
	.venv/bin/python -m pytest -m cluster -n 2 --dist loadfile $(ARGS)

bench: $(DEV) tools ## Measure speed beside each baseline
	.venv/bin/python -m benchmarks $(ARGS)

differential: $(DEV) tools ## Compare costs and verdicts with the real scheduler's
	.venv/bin/python -m tests.differential $(ARGS)

disruptions: $(DEV) tools ## Compare drains and zone outages with real ones
	.venv/bin/python -m tests.differential.disruptions $(ARGS)

.venv/bin/pip:
	@for python in $(PYTHON); do \
	  if "$$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then \
	    echo "$$python -m venv .venv"; exec "$$python" -m venv .venv; \
	  fi; \
	done; \
	echo "kuberoom needs Python 3.11 or later (tried: $(PYTHON))." >&2; \
	echo "Install one, or name it: make PYTHON=/path/to/python $(MAKECMDGOALS)" >&2; exit 1

$(RUNTIME): pyproject.toml | .venv/bin/pip
	.venv/bin/python -m pip install --quiet --disable-pip-version-check --editable .
	@touch $@

$(DEV): pyproject.toml | .venv/bin/pip
	.venv/bin/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@ $(RUNTIME)
