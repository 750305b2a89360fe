# `make fuzz` runs libFuzzer on each parser under the sanitizers; `make fuzz-text` on one. It needs Clang and all the libraries.
# What it has learned stays in $(FUZZ), and an input that fails is saved there too.
FUZZ_SECONDS ?= 180
FUZZ_CC ?= clang

FUZZ := $(BUILD)/fuzz
FUZZ_TARGETS := fuzz-npy fuzz-npz fuzz-text fuzz-mat fuzz-table fuzz-netcdf fuzz-packed fuzz-tile fuzz-archive
FUZZ_FLAGS := -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
FUZZ_SOURCES := $(filter src/io/% src/coding/% src/description/% src/archive/summary.c src/model/packed.c src/base/text.c,$(PLAIN_SOURCES))
FUZZ_OBJECTS := $(patsubst %.c,$(FUZZ)/%.o,$(FUZZ_SOURCES) tests/fuzz/parsers.c)

$(FUZZ_OBJECTS): $(FUZZ)/%.o: %.c $(RECORD)
	@mkdir -p $(@D)
	$(FUZZ_CC) $(filter-out -fopenmp,$(LANGUAGE)) $(FUZZ_FLAGS) -MMD -MP -c $< -o $@

# The other layers are linked as GCC built them.
$(FUZZ)/parsers: $(FUZZ_OBJECTS) $(filter-out $(FUZZ_SOURCES:%.c=$(BUILD)/%.o),$(LIBRARY_OBJECTS))
	$(FUZZ_CC) $(FUZZ_FLAGS) $(LDFLAGS) $^ $(PACKAGE_LIBS) -lgomp $(LDLIBS) -o $@

$(FUZZ)/corpus: tests/fuzz/seeds.py
	PYTHONPATH=tests/support $(PYTHON) $< $@
	touch $@

.PHONY: fuzz $(FUZZ_TARGETS)
fuzz: $(FUZZ_TARGETS)
$(FUZZ_TARGETS): fuzz-%: $(FUZZ)/parsers $(FUZZ)/corpus
	FUZZ_PARSER=$* FUZZ_FOLDER=$(FUZZ) $< $(FUZZ)/corpus/$* -max_total_time=$(FUZZ_SECONDS) -max_len=$(if $(filter archive,$*),20000,5000) -timeout=10 \
	    -artifact_prefix=$(FUZZ)/$*- -verbosity=0 -print_funcs=0 -print_final_stats=1

-include $(FUZZ_OBJECTS:.o=.d)
