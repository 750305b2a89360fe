# The tests. The Check suites link the library's objects, so that they reach every layer.
PROCESS_COUNTS ?= 1 2 3 4 7
SANITIZE_COUNTS ?= 1 3

TEST_SOURCES := $(sort $(wildcard tests/support/*.c) $(shell find tests -name 'test_*.c' -not -path 'tests/gpu/*'))
TEST_OBJECTS := $(TEST_SOURCES:%.c=$(BUILD)/%.o)

$(TEST_OBJECTS): WARNINGS := -Wall -Wextra -Itests $(shell $(PKG_CONFIG) --cflags check 2>/dev/null)

$(BUILD)/check: $(TEST_OBJECTS) $(LIBRARY_OBJECTS)
	$(LINK) $^ $(PACKAGE_LIBS) $(shell $(PKG_CONFIG) --libs check) $(LDLIBS) -o $@

SANITIZED := BUILD=$(BUILD)/sanitize SANITIZE=1 CFLAGS='-Og -g1'
# GCC 12's leak checker guesses the bounds of loaded libraries' thread-local blocks, and crashes where it guesses wrong.
SUPPRESS_LEAKS := ASAN_OPTIONS=intercept_tls_get_addr=0 \
    LSAN_OPTIONS=suppressions=$(CURDIR)/tests/support/leaks.supp:print_suppressions=0

.PHONY: test test-check test-sanitize test-cli sanitized-check
# The suites take turns, since MPI jobs that share cores spend them on waiting.
test: all $(BUILD)/check $(BUILD)/fail-allocations sanitized-check
	$(MAKE) test-check
	$(MAKE) test-sanitize
	$(MAKE) test-cli
	$(MAKE) test-python

test-check: $(BUILD)/check
	for count in $(PROCESS_COUNTS); do scripts/launch $$count $(BUILD)/check || exit; done

sanitized-check:
	$(MAKE) $(SANITIZED) $(BUILD)/sanitize/check

test-sanitize:
	$(SUPPRESS_LEAKS) $(MAKE) $(SANITIZED) PROCESS_COUNTS='$(SANITIZE_COUNTS)' test-check

test-cli: all
	TENFOLD=$(abspath $(BUILD))/tenfold $(PYTHON) -m pytest -q -p no:cacheprovider --numprocesses 2 tests/cli

-include $(TEST_OBJECTS:.o=.d)
