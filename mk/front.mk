# The programs and modules with which tests/cli/runtime_reach.bats loads the runtime in every way. They are
# optimised, for their tail calls, and never sanitized. `make check-mpis MPI_PREFIXES='DIR...'` tries one installed
# tree under the MPIs in those folders.

FRONT_TESTS := $(BUILD)/tests/front
FRONT_TEST_FLAGS := -std=c11 -D_GNU_SOURCE -O2 -fPIC $(WARNINGS)

$(FRONT_TESTS)/host: tests/front/host.c
	@mkdir -p $(@D)
	$(CC) $(FRONT_TEST_FLAGS) $< -ldl -o $@

$(FRONT_TESTS)/stand_in.so: tests/front/stand_in.c
	@mkdir -p $(@D)
	$(CC) $(FRONT_TEST_FLAGS) -shared $< -o $@

$(FRONT_TESTS)/%.so: tests/front/%.c $(BUILD)/objects/configuration
	@mkdir -p $(@D)
	$(MPICC) $(FRONT_TEST_FLAGS) -shared $< -ldl -o $@

$(FRONT_TESTS)/fortran.so: tests/front/module.f90 $(BUILD)/objects/configuration
	@mkdir -p $(@D)
	$(MPIFORT) -shared -fPIC $< -o $@

$(FRONT_TESTS)/profiled: tests/front/profiled.c $(BUILD)/objects/configuration
	@mkdir -p $(@D)
	$(MPICC) $(FRONT_TEST_FLAGS) $< -o $@

test-programs: $(addprefix $(FRONT_TESTS)/,host profiled stand_in.so module.so profiler.so fortran.so)

.PHONY: check-mpis
check-mpis: all $(FRONT_TESTS)/host $(FRONT_TESTS)/stand_in.so
	$(if $(MPI_PREFIXES),,$(error name the MPIs' folders in MPI_PREFIXES))
	@$(TEST_ENVIRONMENT) MPI_PREFIXES='$(MPI_PREFIXES)' tests/run tests/slow/mpis.bats
