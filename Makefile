# `make` builds the libraries and the program in build/. Settings go on the command line or in config.mk.
CONFIG ?= config.mk
-include $(CONFIG)

PREFIX ?= /usr/local
BUILD ?= build
CFLAGS ?= -O2 -g
OBJCOPY ?= objcopy
PKG_CONFIG ?= pkg-config
PYTHON ?= /usr/bin/python3

for_shell = '$(subst ','\'',$(1))'
if_set = $(if $(filter undefined,$(origin $(1))),,$(1)=$(call for_shell,$($(1))))

# The settings that name libraries have no default here: what is not set is looked for.
FINDER_SETTINGS := $(foreach name,CC CPPFLAGS LDFLAGS LDLIBS PKG_CONFIG,$(name)=$(call for_shell,$($(name)))) \
    $(foreach name,MPI_PACKAGE LINALG_PACKAGES HDF5_PACKAGE NETCDF_PACKAGE UDUNITS_PACKAGE UTF8PROC_PACKAGE CSV_LIBS,$(call if_set,$(name)))
ifneq ($(filter-out clean dist uninstall test-ports,$(or $(MAKECMDGOALS),all)),)
$(if $(shell $(FINDER_SETTINGS) scripts/make/configure/find-libraries $(BUILD)/libraries.mk && echo found),,$(error a library is amiss))
include $(BUILD)/libraries.mk
endif
include scripts/make/configure/cuda.mk
FEATURES := $(if $(WITH_HDF5),-DHAVE_HDF5) $(if $(WITH_NETCDF),-DHAVE_NETCDF) $(if $(WITH_CSV),-DHAVE_CSV) \
    $(if $(WITH_UDUNITS),-DHAVE_UDUNITS) $(if $(WITH_UTF8PROC),-DHAVE_UTF8PROC) $(if $(WITH_SCALAPACK),,-DWITHOUT_SCALAPACK)
LEFT_OUT := $(if $(WITH_HDF5),,src/io/hdf5/%) $(if $(WITH_CSV),,src/io/table/%) \
    $(if $(WITH_NETCDF),src/io/netcdf/absent.c,$(filter-out %/absent.c,$(wildcard src/io/netcdf/*.c))) \
    $(if $(CUDA),src/gpu/absent.c,src/gpu/cuda/%)

VERSION := $(shell sed -n 's/^.define TENFOLD_VERSION "\(.*\)"/\1/p' include/tenfold.h)
SONAME := libtenfold.so.$(firstword $(subst ., ,$(VERSION)))

# Clang would report each wish to unroll or vectorise that it does not grant.
WARNINGS := -Wall -Wextra -Wconversion -Wvla -Wstrict-prototypes -Wmissing-prototypes -Wno-pass-failed
PACKAGE_CFLAGS := $(patsubst -I%,-isystem %,$(FOUND_CFLAGS))
LIBRARY_RPATHS ?= $(FOUND_RPATHS)
PACKAGE_LIBS := $(FOUND_LIBS) -lm $(LIBRARY_RPATHS) $(if $(CUDA),$(TOOLKIT_LIBS))
LANGUAGE := -std=c11 -D_GNU_SOURCE -fopenmp -Iinclude -Isrc $(FEATURES) $(PACKAGE_CFLAGS) $(CPPFLAGS)
ifdef SANITIZE
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
endif
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) -fPIC -fvisibility=hidden -MMD -MP $(CFLAGS) $(SANITIZERS)
LINK = $(CC) -fopenmp $(CFLAGS) $(SANITIZERS) $(LDFLAGS)

# A file in tuned/ is compiled for each scalar type and instruction set. One in double/ is compiled for each instruction
# set, in double precision alone.
TYPES := float32 float64 complex64 complex128
ISAS := baseline $(if $(filter x86_64%,$(shell $(CC) -dumpmachine)),avx2 avx512)
ISA_FLAGS_avx2 := -mavx2 -mfma
ISA_FLAGS_avx512 := -mavx512f -mavx512dq -mavx512vl -mfma
# Complex products need not recover infinities, since tensors that hold one are refused.
TYPED_FLAGS := -ffp-contract=fast $(LIMITED_RANGE) -ftree-vectorize

SOURCES := $(filter-out $(LEFT_OUT),$(sort $(shell find src -name '*.c')))
TUNED_SOURCES := $(filter src/kernels/tuned/%,$(SOURCES))
DOUBLE_SOURCES := $(filter src/kernels/double/%,$(SOURCES))
CLI_SOURCES := $(filter src/cli/%,$(SOURCES))
PLAIN_SOURCES := $(filter-out $(TUNED_SOURCES) $(DOUBLE_SOURCES) $(CLI_SOURCES),$(SOURCES))

LIBRARY_OBJECTS := $(PLAIN_SOURCES:%.c=$(BUILD)/%.o) $(if $(CUDA),$(BUILD)/src/gpu/cuda/loops.o) \
    $(foreach isa,$(ISAS),$(DOUBLE_SOURCES:%.c=$(BUILD)/%.float64.$(isa).o)) \
    $(foreach type,$(TYPES),$(foreach isa,$(ISAS),$(TUNED_SOURCES:%.c=$(BUILD)/%.$(type).$(isa).o)))
CLI_OBJECTS := $(CLI_SOURCES:%.c=$(BUILD)/%.o)

.PHONY: all clean
all: $(BUILD)/tenfold $(BUILD)/libtenfold.a $(BUILD)/libtenfold.so

# Every object depends on this record, which is rewritten when the compiler, a flag or a library changes.
RECORD := $(BUILD)/flags
RECORDED := $(strip $(COMPILER_VERSION) $(COMPILE) $(TYPED_FLAGS) $(foreach isa,$(ISAS),$(ISA_FLAGS_$(isa))) \
    $(LINK) $(PACKAGE_LIBS) $(POPT_LIBS) $(LDLIBS) $(MPI_LIBRARY) $(if $(CUDA),$(NVCC_COMPILE)))
ifneq ($(RECORDED),$(strip $(file <$(RECORD))))
.PHONY: $(RECORD)
endif
$(RECORD):
	@mkdir -p $(@D)
	@printf '%s\n' $(call for_shell,$(RECORDED)) >$@
	@echo $(call for_shell,Building $(BUILD) with $(strip $(MPI_LIBRARY) $(WITH_LINALG) $(WITH_HDF5) $(WITH_NETCDF)))$(if \
	    $(WITH_SCALAPACK),,'; no ScaLAPACK')$(if $(WITH_HDF5),,'; no HDF5')$(if $(WITH_NETCDF),,'; no NetCDF')$(if \
	    $(WITH_CSV),,'; no libcsv')$(if $(WITH_UDUNITS),,'; no UDUNITS')$(if $(WITH_UTF8PROC),,'; no utf8proc')$(if \
	    $(CUDA),'; CUDA')

$(BUILD)/%.o: %.c $(RECORD)
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

$(BUILD)/%.o: %.cu $(RECORD)
	@mkdir -p $(@D)
	$(NVCC_COMPILE) -c $< -o $@
$(BUILD)/src/gpu/cuda/%.o: COMPILE += $(TOOLKIT_CFLAGS)

define variant_rule # suffix, flags
$$(BUILD)/%.$(1).o: %.c $$(RECORD)
	@mkdir -p $$(@D)
	$$(COMPILE) $$(TYPED_FLAGS) $(2) -c $$< -o $$@
endef
$(foreach type,$(TYPES),\
    $(foreach isa,$(ISAS),$(eval $(call variant_rule,$(type).$(isa),-DSCALAR_$(type) -DISA_$(isa) $(ISA_FLAGS_$(isa))))))

# One object with the internal names made local, so that the archive exports what the shared library does.
$(BUILD)/libtenfold.a: $(LIBRARY_OBJECTS)
	$(LD) -r $^ -o $(BUILD)/libtenfold.o
	$(OBJCOPY) --localize-hidden $(BUILD)/libtenfold.o
	$(RM) $@
	$(AR) rcs $@ $(BUILD)/libtenfold.o

$(BUILD)/libtenfold.so: $(LIBRARY_OBJECTS)
	$(LINK) -shared -Wl,-soname,$(SONAME) $^ $(PACKAGE_LIBS) $(LDLIBS) -o $@
	ln -sf libtenfold.so $(BUILD)/$(SONAME)

$(BUILD)/tenfold: $(CLI_OBJECTS) $(BUILD)/libtenfold.a
	$(LINK) $^ $(PACKAGE_LIBS) $(POPT_LIBS) $(LDLIBS) -o $@

clean:
	$(RM) -r $(BUILD)

include $(sort $(wildcard scripts/make/*.mk))
-include $(LIBRARY_OBJECTS:.o=.d) $(CLI_OBJECTS:.o=.d)
