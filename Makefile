# Every target sets up what it needs. `make help` lists them.

DATA ?= demo
SMOKE ?=
JOBS ?= 2
# $(call python,NEWEST): the first Python on the PATH, from 3.11 to 3.NEWEST, for which the pins have wheels
python = $(shell for p in python3 python3.13 python3.12 python3.11 python3.14; do \
	$$p -c '$(call supported,$1)' 2>/dev/null && echo $$p && break; done)
supported = import platform, sys; intel_mac = (sys.platform, platform.machine()) == ("darwin", "x86_64"); \
	sys.exit(intel_mac or not (3, 11) <= sys.version_info[:2] <= (3, $1))
NEWEST = 14
PYTHON ?= $(call python,$(NEWEST))
UV_VERSION = 0.14.0

# What users type reaches the recipes through the environment, and so stays text.
override DATA := $(value DATA)
override DATA_MIRROR := $(value DATA_MIRROR)
override DATASET := $(value DATASET)
override ACCESSION := $(value ACCESSION)
export DATA DATA_MIRROR DATASET ACCESSION
UNSAFE := ' " ` $$ : ; = % / \ * ( ) |
ifneq ($(words $(DATA))$(strip $(foreach c,$(UNSAFE),$(findstring $c,$(DATA)))),1)
$(error DATA must name one tier of data_manifest.yaml, such as demo, sample or paper)
endif

ifeq ($(MAKELEVEL),0)
MAKEFLAGS += --jobs=$(JOBS) --no-print-directory
endif
ifneq ($(filter clean bench,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif
MAKEFLAGS += --no-builtin-rules
.DELETE_ON_ERROR:

# The active conda environment from environment.yml takes the place of .venv.
ifeq ($(notdir $(CONDA_PREFIX)),scnoise)
VENV = $(CONDA_PREFIX)
READY =
else
VENV = .venv
READY = .venv/.ready
endif
KB_READY = .venv-kb/.ready
BIN = "$(VENV)/bin"

GOALS = $(or $(MAKECMDGOALS),all)
SMOKING = $(filter-out 0 false no,$(SMOKE))
RESULTS = results/$(DATA)$(if $(SMOKING),-smoke)
RUN = $(BIN)/python -m analysis.replication --tier '$(DATA)' $(if $(SMOKING),--smoke)
NOTEBOOKS := $(basename $(notdir $(sort $(wildcard notebooks/*/*.py))))
executed = $(patsubst %,$(RESULTS)/notebooks/%.ipynb,$1)

.PHONY: all smoke fetch _fetch test lint lab site figures counts alleles bench setup pins clean help $(NOTEBOOKS)

all: $(RESULTS)/claims.csv  ## run every notebook that is out of date, then judge the claims

smoke: $(READY)  ## the same on few cells and genes
	@$(MAKE) --file $(firstword $(MAKEFILE_LIST)) all SMOKE=1

fetch: $(READY)  ## get the tier's files, from DATA_MIRROR=FOLDER if they are there
	@$(RUN) fetch

test: $(READY)  ## run the tests
	$(BIN)/python -m pytest --numprocesses auto

lint: $(READY)  ## check style, types and the layers of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lab: _fetch  ## open the notebooks in JupyterLab
	JUPYTER_PREFER_ENV_PATH=1 $(BIN)/jupytext --quiet --sync --set-kernel python3 notebooks/*/*.py
	DATA_MIRROR="$${DATA_MIRROR:+$$(cd "$$DATA_MIRROR" && pwd)}" JUPYTER_PREFER_ENV_PATH=1 \
		$(BIN)/jupyter lab --LabApp.default_url=/lab/tree/notebooks $(LAB_FLAGS)

site: all  ## build the claims, notebooks, manual and API reference as a static site
	@$(RUN) site
	@$(RUN) missing

figures: $(READY)  ## rebuild the figures of the README and manual from real data
	@$(MAKE) --file $(firstword $(MAKEFILE_LIST)) DATA=sample \
		bias_walkthrough bias_fig1 bias_fig2 bias_x5_lineage kim_fig2 kim_fig5
	@$(BIN)/python -m analysis.replication --tier sample figures

counts: $(READY) $(KB_READY)  ## rebuild DATASET=NAME of the paper tier from its reads
	@PATH="$$PWD/.venv-kb/bin:$$PATH" $(BIN)/python -m analysis.replication \
		--tier '$(if $(filter demo,$(DATA)),paper,$(DATA))' counts -- "$$DATASET"

alleles: $(READY)  ## count the alleles of the hybrid cells DATASET=NAME from their reads, as Kim et al. did
	@$(BIN)/python -m analysis.datasets.hybrid_reads --accession="$$ACCESSION" -- "$$DATASET"

bench: $(READY) .venv-monod/.ready  ## time each method beside its reference, on the sample tier
	@$(BIN)/python -m analysis.replication --tier sample fetch
	@for script in $(filter-out benchmarks/monod% benchmarks/_%,$(sort $(wildcard benchmarks/*.py))); do \
		echo "== $$script"; $(BIN)/python $$script || exit; done

setup: $(READY)  ## only create the environment

pins: $(READY)  ## bring requirements/*.txt in line with pyproject.toml
	$(BIN)/uv pip compile $(PIN) pyproject.toml $(addprefix --extra ,cluster dev replication site) -o requirements/main.txt
	echo 'kb-python==0.30.2' | $(BIN)/uv pip compile $(PIN) - -o requirements/kb.txt
	printf '%s\n' monod==0.2.9.0 'numpy<2' 'scipy<1.14' numdifftools==0.9.41 | \
		$(BIN)/uv pip compile $(PIN) - -o requirements/monod.txt
PIN = --quiet --universal --python-version 3.11 --no-header --no-annotate

clean:  ## remove results/; downloads and environments stay
	rm -rf results

help:  ## show this list
	@sed -n 's/^\([a-z]*\):.*## /make \1|/p' Makefile | awk -F '|' '{printf "%-12s %s\n", $$1, $$2}'
	@echo "make NAME    run one notebook: $(NOTEBOOKS)" | fold -s -w 110
	@echo "DATA=demo|sample|paper chooses the data, and JOBS=$(JOBS) how many notebooks run at once."

$(NOTEBOOKS): %: $(call executed,%)

# A missing file stops nothing. The last step lists all such files and fails, but what it wrote stays.
.PRECIOUS: $(RESULTS)/claims.csv
$(RESULTS)/claims.csv: $(call executed,$(NOTEBOOKS)) $(wildcard notebooks/*/ analysis/replication/claims/*) | $(READY)
	@$(RUN) claims $(if $(filter site,$(GOALS)),--keep-going)

$(call executed,%): $(READY)
	@$(RUN) run $* $(if $(filter all site,$(GOALS)),--keep-going)

_fetch: $(READY)
	@$(RUN) fetch --keep-going

# File times cannot tell what a notebook read, so the runner names those that are out of date.
ifneq ($(filter all site $(NOTEBOOKS),$(GOALS)),)
STALE := $(shell $(RUN) stale 2>/dev/null || echo $(NOTEBOOKS))
$(call executed,$(STALE)): _fetch
endif

# $(call environment,FOLDER,what to install)
define environment
	@"$(PYTHON)" -c '$(call supported,$(NEWEST))' 2>/dev/null || { \
		echo "$1 needs Python 3.11 to 3.$(NEWEST), on Linux or Apple Silicon: name one with PYTHON=PATH." >&2; \
		echo "The pinned packages have no builds for other Pythons, or for Intel Macs." >&2; exit 1; }
	@test -x $1/bin/pip && $1/bin/python -c '$(call supported,$(NEWEST))' || "$(PYTHON)" -m venv --clear $1
	$1/bin/python -m pip install --quiet --disable-pip-version-check uv==$(UV_VERSION)
	$1/bin/uv pip install --quiet --python $1/bin/python --compile-bytecode $2
	@touch $@
endef

.venv/.ready: requirements/main.txt pyproject.toml
	$(call environment,.venv,--requirement $< --editable .)

# Monod needs NumPy 1, which has no build for Python 3.13.
.venv-monod/.ready: NEWEST = 12

.venv-%/.ready: requirements/%.txt
	$(call environment,.venv-$*,--requirement $<)
