# Other compilers, MPIs, libraries and processors: see docs/building.md. They take turns, as the suites do.
PORTS ?= quick mpich openmpi arm

.PHONY: test-ports
test-ports:
	scripts/bootstrap $(if $(filter arm,$(PORTS)),ports,develop)
	for port in $(PORTS); do $(foreach name,BUILD PYTHON PORTS_DIR CONDA DEBIAN_MIRROR,$(call if_set,$(name))) \
	    scripts/dev/ports/run $$port || exit; done
