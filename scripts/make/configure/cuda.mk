# `make CUDA=1` adds --device gpu. CUDA's runtime is linked statically, and cuBLAS is loaded when it is first needed.
NVCC ?= nvcc
CUDA_ARCH ?= all-major
override CUDA := $(filter-out 0,$(CUDA))

HAS_NVCC = $(shell command -v $(firstword $(NVCC)))
$(if $(CUDA),$(if $(HAS_NVCC),,$(error CUDA=1 needs $(NVCC); set NVCC)))

# nvcc's dry run tells where its toolkit is.
toolkit_folders = $(abspath $(patsubst $(1)%,%,$(filter $(1)%,$(subst ",,$(subst =, ,$(shell \
    $(NVCC) --dryrun -x cu /dev/null 2>&1 | grep -E '^.. (INCLUDES|LIBRARIES)='))))))
TOOLKIT_CFLAGS = $(addprefix -isystem ,$(call toolkit_folders,-I))
TOOLKIT_LIBS = $(foreach folder,$(filter-out %/stubs,$(call toolkit_folders,-L)),-L$(folder) -Wl,-rpath,$(folder)) \
    -lcudart_static -lstdc++ -ldl -lrt -lpthread
NVCC_COMPILE = $(NVCC) -std=c++17 -O2 -arch=$(CUDA_ARCH) -Isrc -MMD -MP \
    -Xcompiler -fPIC,-fvisibility=hidden,-fno-exceptions,-fno-threadsafe-statics
