# The benchmarks. BENCH_ARGS goes to scripts/dev/benchmark, or gives the kernels' THREADS and then a GROUP of shapes.
BENCH_PROCESSES ?= 1

BENCH_KERNEL_OBJECTS := $(BUILD)/tests/bench/contract.o \
    $(filter $(BUILD)/src/base/% $(BUILD)/src/kernels/%,$(LIBRARY_OBJECTS))

# The loop that measures the multiply-add limit must be fused and vectorised, as the kernels are.
$(BUILD)/tests/bench/contract.o: WARNINGS += $(TYPED_FLAGS)

$(BUILD)/bench-kernels: $(BENCH_KERNEL_OBJECTS)
	$(LINK) $^ $(PACKAGE_LIBS) $(LDLIBS) -o $@

.PHONY: bench bench-kernels
bench: $(BUILD)/tenfold
	$(PYTHON) scripts/dev/benchmark --tenfold $< $(BENCH_ARGS)

bench-kernels: $(BUILD)/bench-kernels
	scripts/dev/launch $(BENCH_PROCESSES) $< $(BENCH_ARGS)

-include $(BUILD)/tests/bench/contract.d
