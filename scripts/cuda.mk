# `make CUDA=1` adds --device gpu. CUDA's runtime is linked statically, and cuBLAS is loaded when it is first needed.
NVCC ?= nvcc
CUDA_ARCH ?= all-major

override CUDA := $(filter-out 0,$(CUDA))
ifneq ($(CUDA),)
# nvcc's dry run tells where its toolkit is.
nvcc_folders = $(abspath $(patsubst $(1)%,%,$(filter $(1)%,$(subst ",,$(subst =, ,$(shell \
    $(NVCC) --dryrun -x cu /dev/null 2>&1 | grep -E '^.. (INCLUDES|LIBRARIES)='))))))
CUDA_LIBRARY_FOLDERS ?= $(filter-out %/stubs,$(call nvcc_folders,-L))
CUDA_CFLAGS ?= $(addprefix -isystem ,$(call nvcc_folders,-I))
CUDA_COMPILE ?= $(if $(shell command -v $(firstword $(NVCC))),,$(error CUDA=1 needs $(NVCC); set NVCC)) \
    $(NVCC) -std=c++17 -O2 -arch=$(CUDA_ARCH) -Xcompiler -fPIC,-fvisibility=hidden,-fno-exceptions,-fno-threadsafe-statics
CUDA_LIBS ?= $(foreach folder,$(CUDA_LIBRARY_FOLDERS),-L$(folder) -Wl,-rpath,$(folder)) -lcudart_static -lstdc++ -ldl -lrt -lpthread
CUDA_OBJECTS := $(BUILD)/src/gpu/cuda/loops.o
endif
