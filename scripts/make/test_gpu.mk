# The GPU's tests and benchmark: see docs/gpu.md. Each links the build's own objects with another src/gpu/cuda, which is
# compiled on NVIDIA's toolkit or on the test doubles.
ON_CUDA := $(BUILD)/on-cuda
ON_DOUBLES := $(BUILD)/on-doubles
DOUBLES := tests/gpu/doubles
HAS_GPU = $(shell nvidia-smi --list-gpus 2>/dev/null | grep ^GPU)

HOST_OBJECTS := $(filter-out $(BUILD)/src/gpu/absent.o $(BUILD)/src/gpu/cuda/%,$(LIBRARY_OBJECTS))
GPU_TEST_OBJECTS := $(filter $(BUILD)/tests/support/% $(BUILD)/tests/data/%,$(TEST_OBJECTS)) $(BUILD)/tests/gpu/test_device.o
backend_objects = $(addprefix $(1)/,runtime.o cublas.o loops.o)

$(BUILD)/tests/gpu/%.o: WARNINGS := -Wall -Wextra -Itests

$(ON_CUDA)/%.o: src/gpu/cuda/%.c $(RECORD)
	@mkdir -p $(@D)
	$(COMPILE) $(TOOLKIT_CFLAGS) -c $< -o $@
$(ON_CUDA)/%.o: src/gpu/cuda/%.cu $(RECORD)
	@mkdir -p $(@D)
	$(NVCC_COMPILE) --Werror all-warnings -c $< -o $@
$(ON_CUDA)/tenfold $(ON_CUDA)/check: $(HOST_OBJECTS) $(call backend_objects,$(ON_CUDA))
$(ON_CUDA)/%: BACKEND_LIBS = $(TOOLKIT_LIBS)

$(ON_DOUBLES)/%.o: src/gpu/cuda/%.c $(RECORD)
	@mkdir -p $(@D)
	$(COMPILE) -I$(DOUBLES) -c $< -o $@
$(ON_DOUBLES)/%.o: src/gpu/cuda/%.cu $(RECORD)
	@mkdir -p $(@D)
	$(CXX) -x c++ -std=c++17 -fno-exceptions -O2 -g1 -Wall -Wextra -Wconversion -Werror $(SANITIZERS) \
	    -Isrc -I$(DOUBLES) -MMD -MP -c $< -o $@
$(ON_DOUBLES)/libcublas.so.0: $(DOUBLES)/runtime.c $(DOUBLES)/cublas.c $(wildcard $(DOUBLES)/*.h)
	@mkdir -p $(@D)
	$(CC) -std=c11 -D_GNU_SOURCE -O2 -g1 -Wall -Wextra $(LIMITED_RANGE) $(SANITIZERS) -fPIC -shared -Wl,-soname,$(@F) \
	    $(filter %.c,$^) -o $@
$(ON_DOUBLES)/tenfold $(ON_DOUBLES)/check: $(HOST_OBJECTS) $(call backend_objects,$(ON_DOUBLES)) $(ON_DOUBLES)/libcublas.so.0
$(ON_DOUBLES)/check: $(BUILD)/$(DOUBLES)/test_faults.o
$(ON_DOUBLES)/%: BACKEND_LIBS = -Wl,-rpath,$(abspath $(ON_DOUBLES))

$(ON_CUDA)/tenfold $(ON_DOUBLES)/tenfold: $(CLI_OBJECTS)
	$(LINK) $^ $(PACKAGE_LIBS) $(POPT_LIBS) $(BACKEND_LIBS) $(LDLIBS) -o $@
$(ON_CUDA)/check $(ON_DOUBLES)/check: $(GPU_TEST_OBJECTS)
	$(LINK) $^ $(PACKAGE_LIBS) $(shell $(PKG_CONFIG) --libs check) $(BACKEND_LIBS) $(LDLIBS) -o $@

# The suites of tests/data take the GPU's storage in the place of the dense one. Leaks are looked for there, since
# at the program's end MPI's own cannot be told from them.
define run_gpu_tests # folder, pytest's arguments
for count in $(SANITIZE_COUNTS); do TEST_ON_GPU=1 scripts/dev/launch $$count $(1)/check || exit; done
ASAN_OPTIONS=detect_leaks=0 TENFOLD=$(abspath $(1))/tenfold \
    $(PYTHON) -m pytest -q -p no:cacheprovider --numprocesses 2 tests/gpu $(2)
endef

.PHONY: test-gpu test-real-gpu test-doubles test-without-gpu bench-gpu gpu-bundle
test-gpu:
	$(if $(HAS_GPU),$(MAKE) test-real-gpu,$(if $(HAS_NVCC),$(MAKE) test-without-gpu))
	$(if $(HAS_GPU),,$(SUPPRESS_LEAKS) $(MAKE) $(SANITIZED) test-doubles)

test-real-gpu: $(ON_CUDA)/tenfold $(ON_CUDA)/check
	$(call run_gpu_tests,$(ON_CUDA),--ignore $(DOUBLES))

test-doubles: $(ON_DOUBLES)/tenfold $(ON_DOUBLES)/check
	$(call run_gpu_tests,$(ON_DOUBLES))

# NVIDIA's own runtime must let the program start, and must refuse a GPU.
test-without-gpu: $(ON_CUDA)/tenfold
	$< bench cp --shape 4x4x4 --rank 1 --quiet >/dev/null
	$< bench cp --shape 4x4x4 --rank 1 --device gpu 2>&1 | grep -E 'no (NVIDIA driver|GPU)'

$(ON_CUDA)/bandwidth: tests/bench/bandwidth.cu
	@mkdir -p $(@D)
	$(NVCC) -O2 $< -o $@

bench-gpu: $(ON_CUDA)/tenfold $(ON_CUDA)/bandwidth
	scripts/dev/gpu/benchmark $(ON_CUDA) $(BENCH_ARGS)

gpu-bundle: $(ON_CUDA)/tenfold $(ON_CUDA)/bandwidth
	scripts/dev/gpu/bundle $(ON_CUDA) $(BUILD)/tenfold-gpu-bench.tar.gz

-include $(wildcard $(ON_CUDA)/*.d $(ON_DOUBLES)/*.d $(BUILD)/tests/gpu/*.d $(BUILD)/$(DOUBLES)/*.d)
