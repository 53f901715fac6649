# make test-mpi    trains with real ranks on this host; part of test-examples
# make bench-mpi   the speed-up of two ranks, and what they exchange

.PHONY: test-mpi bench-mpi

FLAGS_tests/mpi = $(PUBLIC_FLAGS) -Iexamples/mpi
MPI_TEST_FILES := $(BUILD)/tests/mpi/host $(BUILD)/tests/mpi/plugin.so $(BUILD)/e2c

$(BUILD)/tests/mpi/host: $(call objects,tests/mpi/*.c) $(BUILD)/libe2c-mpi.so
	@: $(call require_program,mpirun,openmpi-bin)
	@mkdir -p $(@D)
	$(LINK) $(filter %.o,$^) $(call link_shared,../..) -le2c-mpi -o $@

$(BUILD)/tests/mpi/plugin.so: $(BUILD)/obj/tests/mpi/plugin.o $(BUILD)/libe2c.so
	@mkdir -p $(@D)
	$(LINK) -shared $< $(call link_shared,../..) -o $@

test-mpi: $(MPI_TEST_FILES) examples-python
	E2C_BUILD='$(abspath $(BUILD))' $(EXAMPLES_PYTHON) -B -m pytest -q -p no:cacheprovider tests/mpi

bench-mpi: $(MPI_TEST_FILES)
	E2C_BUILD='$(abspath $(BUILD))' $(PYTHON) -B tests/mpi/bench.py
