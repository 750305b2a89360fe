# The batch script and the scaling study, against a throw-away SLURM.
.PHONY: test-slurm
test-slurm: all
	TENFOLD=$(abspath $(BUILD))/tenfold tests/support/isolate \
	    $(PYTHON) -m pytest -q -p no:cacheprovider --tb=short tests/slurm
