# `make` builds the libraries and the program in build/. Settings go on the command line or in config.mk.
-include config.mk

PREFIX ?= /usr/local
BUILD ?= build
CFLAGS ?= -O2 -g
OBJCOPY ?= objcopy
PKG_CONFIG ?= pkg-config
PYTHON ?= /usr/bin/python3

# pkg-config's names, which are Debian's.
MPI_PACKAGE ?= ompi-c
LINALG_PACKAGES ?= scalapack-openmpi lapacke openblas
# These two are used where they are found. `make HDF5_PACKAGE= MATIO_PACKAGE=` leaves them out.
first_found = $(firstword $(foreach package,$(1),$(shell $(PKG_CONFIG) --exists $(package) && echo $(package))))
HDF5_PACKAGE ?= $(call first_found,hdf5-openmpi hdf5)
MATIO_PACKAGE ?= $(call first_found,matio)
FORMAT_FLAGS := $(if $(HDF5_PACKAGE),-DHAVE_HDF5) $(if $(MATIO_PACKAGE),-DHAVE_MATIO)
LEFT_OUT := $(if $(HDF5_PACKAGE),,src/io/hdf5/%) $(if $(MATIO_PACKAGE),,src/io/matio/%)
# HDF5 comes before matio, which names a serial one.
PACKAGES := $(MPI_PACKAGE) $(LINALG_PACKAGES) libzip jansson $(HDF5_PACKAGE) $(if $(MATIO_PACKAGE),$(MATIO_PACKAGE) zlib)
ifeq ($(filter clean dist uninstall,$(MAKECMDGOALS)),)
UNKNOWN := $(strip $(foreach package,$(PACKAGES) popt,$(if $(call first_found,$(package)),,$(package))))
$(if $(UNKNOWN),$(error pkg-config does not find $(UNKNOWN); see docs/building.md, or run scripts/bootstrap demo))
endif

VERSION := $(shell sed -n 's/^.define TENFOLD_VERSION "\(.*\)"/\1/p' include/tenfold.h)
SONAME := libtenfold.so.$(firstword $(subst ., ,$(VERSION)))

WARNINGS := -Wall -Wextra -Wconversion -Wvla -Wstrict-prototypes -Wmissing-prototypes
PACKAGE_CFLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(PACKAGES) popt))
PACKAGE_LIBS := $(shell $(PKG_CONFIG) --libs $(PACKAGES)) -lm
LANGUAGE := -std=c11 -D_GNU_SOURCE -fopenmp -Iinclude -Isrc $(FORMAT_FLAGS) $(PACKAGE_CFLAGS) $(CPPFLAGS)
ifdef SANITIZE
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
endif
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) -fPIC -fvisibility=hidden -MMD -MP $(CFLAGS) $(SANITIZERS)
LINK = $(CC) -fopenmp $(CFLAGS) $(SANITIZERS) $(LDFLAGS)

# A file in typed/ is compiled once for each scalar type, and one in tuned/ for each instruction set as well.
TYPES := float32 float64 complex64 complex128
ISAS := baseline $(if $(filter x86_64%,$(shell $(CC) -dumpmachine)),avx2 avx512)
ISA_FLAGS_avx2 := -mavx2 -mfma
ISA_FLAGS_avx512 := -mavx512f -mavx512dq -mavx512vl -mfma
# Complex products need not recover infinities, since tensors that hold one are refused.
TYPED_FLAGS := -ffp-contract=fast -fcx-limited-range -ftree-vectorize

SOURCES := $(filter-out $(LEFT_OUT),$(sort $(shell find src -name '*.c')))
TYPED_SOURCES := $(foreach file,$(SOURCES),$(if $(findstring /typed/,$(file)),$(file)))
TUNED_SOURCES := $(filter src/kernels/tuned/%,$(SOURCES))
CLI_SOURCES := $(filter src/cli/%,$(SOURCES))
PLAIN_SOURCES := $(filter-out $(TYPED_SOURCES) $(TUNED_SOURCES) $(CLI_SOURCES),$(SOURCES))

LIBRARY_OBJECTS := $(PLAIN_SOURCES:%.c=$(BUILD)/%.o) \
    $(foreach type,$(TYPES),$(TYPED_SOURCES:%.c=$(BUILD)/%.$(type).o) \
        $(foreach isa,$(ISAS),$(TUNED_SOURCES:%.c=$(BUILD)/%.$(type).$(isa).o)))
CLI_OBJECTS := $(CLI_SOURCES:%.c=$(BUILD)/%.o)

.PHONY: all clean
all: $(BUILD)/tenfold $(BUILD)/libtenfold.a $(BUILD)/libtenfold.so

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

# Its name changes with the formats, so that a library that comes or goes is noticed.
FORMAT_STAMP := $(BUILD)/formats$(subst $() ,,$(FORMAT_FLAGS)).stamp
$(BUILD)/src/io/formats.o: $(FORMAT_STAMP)
$(FORMAT_STAMP):
	@mkdir -p $(@D)
	@$(RM) $(BUILD)/formats*.stamp
	@touch $@

define variant_rule # suffix, flags
$$(BUILD)/%.$(1).o: %.c
	@mkdir -p $$(@D)
	$$(COMPILE) $$(TYPED_FLAGS) $(2) -c $$< -o $$@
endef
$(foreach type,$(TYPES),$(eval $(call variant_rule,$(type),-DSCALAR_$(type))) \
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
	$(LINK) $^ $(PACKAGE_LIBS) $(shell $(PKG_CONFIG) --libs popt) $(LDLIBS) -o $@

clean:
	$(RM) -r $(BUILD)

include $(sort $(wildcard scripts/make/*.mk))
-include $(LIBRARY_OBJECTS:.o=.d) $(CLI_OBJECTS:.o=.d)
