# The linters, on all code, and the type checks, on the source. `make lint FILES="..."` looks at those files alone.
FILES ?= $(shell find src include tests scripts docs .ci -type f -not -path '*/__pycache__/*')
RUFF ?= $(BUILD)/venv/bin/ruff
RUFF_VERSION := 0.6.9

with_first_line = $(shell grep -l '^\#!.*$(1)' $(filter-out %.c %.h %.cu %.md %.png,$(FILES)) /dev/null)
C_FILES = $(filter %.c %.h %.cu,$(FILES))
SHELL_FILES = $(call with_first_line,bash)
PYTHON_FILES = $(sort $(filter %.py,$(FILES)) $(call with_first_line,python))
PYTHON_SOURCES = $(sort $(patsubst src/python/tenfold/%,src/python/tenfold,$(filter-out tests/%,$(PYTHON_FILES))))

# One type and one instruction set stand for all in the files that are compiled for each.
TIDY_FLAGS = $(LANGUAGE) $(MPI_CFLAGS) -Itests -isystem tests/gpu/doubles -DSCALAR_complex64 -DISA_baseline
tidy/src/kernels/double/%: TIDY_FLAGS += -USCALAR_complex64 -DSCALAR_float64
# The analyser's usual budget of states for each function would take most of the time that CI has.
TIDY_FLAGS += -Xclang -analyzer-config -Xclang max-nodes=20000

.PHONY: lint lint-layers lint-format lint-tidy lint-scripts lint-types
lint: lint-layers lint-format lint-tidy lint-scripts lint-types

lint-layers:
	$(PYTHON) scripts/dev/check-layers
	$(PYTHON) scripts/dev/generate-bindings --check

lint-format:
	$(if $(C_FILES),clang-format --dry-run --Werror $(C_FILES))

lint-tidy: $(addprefix tidy/,$(filter %.c,$(FILES)))
tidy/%.c:
	@clang-tidy --quiet $*.c -- $(TIDY_FLAGS) 2>/dev/null

lint-scripts: $(RUFF)
	$(if $(SHELL_FILES),shellcheck -x $(SHELL_FILES))
	$(if $(PYTHON_FILES),$(RUFF) check --quiet $(PYTHON_FILES) && $(RUFF) format --quiet --diff $(PYTHON_FILES))

lint-types:
	$(MAKE) BUILD=$(BUILD)/strict CFLAGS='-O0 -Wshadow=local -Werror' $(BUILD)/strict/tenfold
	for script in $(PYTHON_SOURCES); do \
	    mypy --strict --ignore-missing-imports --cache-dir $(BUILD)/mypy-cache $$script || exit; done

$(BUILD)/venv/bin/ruff:
	$(PYTHON) -m venv $(BUILD)/venv
	$(BUILD)/venv/bin/pip install --quiet ruff==$(RUFF_VERSION)
