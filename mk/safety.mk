# What the runtime's safety tests need besides the C programs. docs/testing.md describes them.

MPIFORT ?= $(subst mpicc,mpif90,$(MPICC))
FORTRAN_PROGRAMS := $(addprefix $(BUILD)/tests/mpi/fortran_,77 90 2008)
TEST_PRELOADS := $(BUILD)/tests/faults.so $(BUILD)/tests/nodes.so

# Buffers of any type are passed to one external procedure, which gfortran can only be told to accept wholesale.
$(FORTRAN_PROGRAMS): $(BUILD)/tests/mpi/fortran_%: tests/mpi/fortran.F90 $(BUILD)/objects/configuration
	@mkdir -p $@.modules
	$(MPIFORT) -DBINDING=$* -J $@.modules -fallow-argument-mismatch -w $(SANITIZERS) $< -o $@

$(TEST_PRELOADS): $(BUILD)/tests/%.so: tests/mpi/preload/%.c $(BUILD)/objects/configuration
	@mkdir -p $(@D)
	$(MPICC) -std=c11 -D_GNU_SOURCE -O2 $(WARNINGS) -shared -fPIC -Wl,--as-needed $< -o $@

# A variant of the runtime, with its back end linked in.
WHOLE_RUNTIME := tests/mpi/preload/linked_back_end.c $(EXPORT_SOURCES) \
	$(filter-out front/back_end.c front/transfers.c,$(FRONT_SOURCES))
$(BUILD)/tests/walk.so: $(call objects_of,tests/mpi/preload/walk.c $(WHOLE_RUNTIME)) $(CORE)
	@mkdir -p $(@D)
	$(MPICC) -shared $(LINK_FLAGS) $^ $(RUNTIME_LIBRARIES) -o $@

test-programs: $(FORTRAN_PROGRAMS) $(TEST_PRELOADS) $(BUILD)/tests/walk.so

.PHONY: check-thorough
SLOW_CHECKS += check-thorough
check-thorough: export THOROUGH = 1
check-thorough: export JOB_SECONDS = 7200
check-thorough: ONLY = cli/runtime_
check-thorough: check
