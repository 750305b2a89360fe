# The Python package's tests and its wheel. pip itself builds through scripts/make/install/hatch_build.py.
PYTHON_TOOLS := $(BUILD)/python-tools
WHEEL_BUILD := $(BUILD)/wheel

$(PYTHON_TOOLS)/bin/auditwheel:
	$(PYTHON) -m venv $(PYTHON_TOOLS)
	$(PYTHON_TOOLS)/bin/pip install --quiet 'auditwheel>=6.3' patchelf

.PHONY: wheel test-python test-wheel
# For one process, with no MPI. auditwheel adds every library that it needs but the C library.
wheel: $(PYTHON_TOOLS)/bin/auditwheel
	$(MAKE) BUILD=$(WHEEL_BUILD) MPI_PACKAGE=none CFLAGS=$(call for_shell,$(filter-out -g,$(CFLAGS))) \
	    $(WHEEL_BUILD)/libtenfold.so $(WHEEL_BUILD)/tenfold
	$(RM) -r $(WHEEL_BUILD)/*.whl $(BUILD)/dist
	TENFOLD_LIBRARY=$(abspath $(WHEEL_BUILD))/libtenfold.so $(PYTHON_TOOLS)/bin/pip wheel --quiet --no-deps -w $(WHEEL_BUILD) .
	PATH=$(abspath $(PYTHON_TOOLS))/bin:$$PATH auditwheel repair -w $(BUILD)/dist $(WHEEL_BUILD)/*.whl 2>$(WHEEL_BUILD)/log || \
	    { cat $(WHEEL_BUILD)/log >&2; exit 1; }
	@ls $(BUILD)/dist/*.whl

# Installs the checkout with pip, in an environment of its own.
test-python: all
	$(PYTHON) -m venv $(BUILD)/python-tests
	$(BUILD)/python-tests/bin/pip install --quiet -r tests/python/requirements.txt
	TENFOLD_LIBRARY=$(if $(filter build,$(BUILD)),,$(abspath $(BUILD))/libtenfold.so) $(BUILD)/python-tests/bin/pip install --quiet .
	TENFOLD=$(abspath $(BUILD))/tenfold $(BUILD)/python-tests/bin/python -m pytest -q -p no:cacheprovider --numprocesses 2 tests/python

test-wheel: wheel
	PYTHON=$(PYTHON) tests/python/in-bare-root $(BUILD)/dist/*.whl
