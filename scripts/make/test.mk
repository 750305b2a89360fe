# The tests. The Check suites link the library's objects, so that they reach every layer.
# Four processes cut two modes at once, and three and seven leave uneven and empty blocks.
PROCESS_COUNTS ?= 1 4
OTHER_COUNTS := 2 3 7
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

# The folders whose tests need only the program. The others have targets of their own.
PROGRAM_TESTS := $(addprefix tests/,dist description io archive data solve study job cli fortran plot docs faults)
PYTEST = TENFOLD=$(abspath $(BUILD))/tenfold $(PYTHON) -m pytest -q -p no:cacheprovider

.PHONY: test test-more test-check test-sanitize test-program test-slow test-races test-hosts coverage
# The suites take turns, since MPI jobs that share cores spend them on waiting.
test: all $(BUILD)/check
	$(MAKE) test-check
	$(MAKE) test-program
	$(MAKE) test-python

# Those that leave a core idle come first, for CI's linters. SLURM's tests mostly sleep, so they run beside the install's.
test-more: all
	for target in sanitize gpu races; do $(MAKE) test-$$target || exit; done
	$(MAKE) test-install test-slurm
	$(MAKE) test-check PROCESS_COUNTS='$(OTHER_COUNTS)'
	for target in slow hosts; do $(MAKE) test-$$target || exit; done

test-check: $(BUILD)/check
	for count in $(PROCESS_COUNTS); do scripts/dev/launch $$count $(BUILD)/check || exit; done

test-sanitize:
	$(SUPPRESS_LEAKS) $(MAKE) $(SANITIZED) PROCESS_COUNTS='$(SANITIZE_COUNTS)' test-check

test-program: all
	$(PYTEST) --numprocesses 2 -m 'not slow' $(PROGRAM_TESTS)

# The runs with failing allocations send so many messages that they take several times as long on shared cores.
test-slow: all
	$(PYTEST) --numprocesses 2 -m slow -k 'not each_allocation' $(PROGRAM_TESTS)
	$(PYTEST) -k each_allocation tests/faults

# tests/dist/test_messages.py preloads it into the program.
$(BUILD)/count-messages.so: tests/dist/count_messages.c $(RECORD)
	$(CC) -shared -fPIC $(MPI_CFLAGS) $< $(MPI_LIBS) -o $@
test-program test-slow: $(BUILD)/count-messages.so

# ThreadSanitizer cannot see how MPI's own threads agree, and GCC 12's needs addresses that are not shuffled.
test-races:
	$(MAKE) BUILD=$(BUILD)/races CFLAGS='-Og -g1 -fsanitize=thread' $(BUILD)/races/tenfold
	TSAN_OPTIONS=halt_on_error=1:detect_deadlocks=0:suppressions=$(CURDIR)/tests/races/mpi.supp \
	    TENFOLD=$(abspath $(BUILD))/races/tenfold setarch --addr-no-randomize \
	    $(PYTHON) -m pytest -q -p no:cacheprovider --numprocesses 2 tests/races

test-hosts: all
	tests/support/isolate env $(PYTEST) tests/hosts

# The lines of src that the Check suites and the program's tests reach.
coverage:
	$(MAKE) BUILD=$(BUILD)/coverage CFLAGS='-Og -g1 --coverage' all $(BUILD)/coverage/check
	find $(BUILD)/coverage -name '*.gcda' -delete
	for target in check program; do $(MAKE) BUILD=$(BUILD)/coverage CFLAGS='-Og -g1 --coverage' test-$$target || exit; done
	gcovr --filter src/ --gcov-ignore-parse-errors --print-summary --html-details $(BUILD)/coverage/index.html $(BUILD)/coverage

-include $(TEST_OBJECTS:.o=.d)
