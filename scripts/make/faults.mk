# The program that fails the library's allocations in turn, for tests/faults/test_faults.py.
$(BUILD)/fail-allocations: $(BUILD)/tests/faults/allocations.o $(LIBRARY_OBJECTS)
	$(LINK) -Wl,--wrap=posix_memalign,--wrap=free,--wrap=json_loads,--wrap=json_loadb $^ $(PACKAGE_LIBS) $(LDLIBS) -o $@

test-slow: $(BUILD)/fail-allocations

-include $(BUILD)/tests/faults/allocations.d
