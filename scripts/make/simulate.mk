# Scaling studies on SimGrid's simulated MPI. Debian's ScaLAPACK and parallel HDF5 crash under it, so they are left out.
SIMULATOR := tests/bench/simulated
SIMULATED_BUILD := $(BUILD)/$(if $(filter --timed,$(SIMULATE_ARGS)),simulated-timed,simulated)
SIMULATED := BUILD=$(SIMULATED_BUILD) CC=smpicc MPI_PACKAGE= LINALG_PACKAGES='lapacke openblas' HDF5_PACKAGE= \
    CPPFLAGS=-DSMPI_NO_OVERRIDE_MALLOC COUNTED=$(if $(filter --timed,$(SIMULATE_ARGS)),,yes)

# The passes are charged as wholes, so their inner loops need no counter.
ifdef COUNTED
UNCOUNTED := $(addprefix $(BUILD)/src/kernels/,tuned/along_% tuned/few_rows% double/panel%)
CHARGED := contract contract_paired thin_loops_of entries_contract row_sums_add_block grams_by_entries
$(filter-out $(UNCOUNTED),$(LIBRARY_OBJECTS)): COMPILE += -fsanitize-coverage=trace-pc
$(LIBRARY_OBJECTS) $(BUILD)/$(SIMULATOR)/simulate.o: COMPILE += -include $(SIMULATOR)/counted.h
$(BUILD)/simulate: $(BUILD)/$(SIMULATOR)/counted.o
$(BUILD)/simulate: LINK += $(CHARGED:%=-Xlinker --wrap=%)
endif

$(BUILD)/simulate: $(BUILD)/$(SIMULATOR)/simulate.o $(LIBRARY_OBJECTS)
	$(LINK) $^ $(PACKAGE_LIBS) $(LDLIBS) -o $@

# SimGrid looks the program's main up by name.
$(BUILD)/$(SIMULATOR)/simulate.o: COMPILE += -fvisibility=default

.PHONY: simulate
simulate:
	$(MAKE) $(SIMULATED) $(SIMULATED_BUILD)/simulate
	scripts/dev/simulate $(SIMULATED_BUILD)/simulate $(SIMULATED_BUILD) $(SIMULATE_ARGS)

-include $(wildcard $(BUILD)/$(SIMULATOR)/*.d)
