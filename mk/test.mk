# tests/unit/NAME.c is a cmocka program, tests/mpi/NAME.c a plain MPI program that knows nothing of Tutti,
# and tests/cli/NAME.bats drives the commands and real jobs. `make check ONLY=regex` runs some of them, and
# tests/runner/ says how they become jobs.

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))
MPI_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/mpi/*.c))
TEST_SUPPORT := $(BUILD)/objects/support.a
TEST_ENVIRONMENT = BUILD='$(abspath $(BUILD))' MPICC='$(MPICC)' MPIEXEC='$(MPIEXEC)' SANITIZE='$(SANITIZE)'

$(TEST_SUPPORT): $(call objects_of,$(wildcard tests/support/*.c))
	@mkdir -p $(@D)
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/tests/unit/%: $(BUILD)/objects/tests/unit/%.o $(TEST_SUPPORT) $(CORE)
	@mkdir -p $(@D)
	$(MPICC) $(LINK_FLAGS) $^ -lcmocka $(TOOL_LIBRARIES) -o $@

$(BUILD)/tests/mpi/%: $(BUILD)/objects/tests/mpi/%.o $(TEST_SUPPORT)
	@mkdir -p $(@D)
	$(MPICC) $(LINK_FLAGS) $^ -ldl -lm -o $@

$(BUILD)/tests/crowded.so: tests/beds/crowded.c
	@mkdir -p $(@D)
	$(CC) -O2 -shared -fPIC $< -o $@

# The long tests start first, so that short ones fill the end of the queue.
ALL_TESTS := $(sort $(wildcard tests/cli/*.bats)) $(UNIT_TESTS)
LONG_TESTS := tests/cli/runtime_% tests/cli/tune% %/generators
TESTS := $(filter $(LONG_TESTS),$(ALL_TESTS)) $(filter-out $(LONG_TESTS),$(ALL_TESTS))

.PHONY: test-programs check list-jobs check-slow
test-programs: all $(UNIT_TESTS) $(MPI_PROGRAMS) $(BUILD)/tests/crowded.so

check: test-programs
	@$(TEST_ENVIRONMENT) ONLY='$(ONLY)' EXCEPT='$(EXCEPT)' tests/run $(TESTS)

list-jobs:
	@$(TEST_ENVIRONMENT) tests/runner/list $(TESTS)

# What takes too long for CI. One at a time, since each may use the whole machine.
check-slow: test-programs
	@$(MAKE) --no-print-directory --keep-going -j1 $(SLOW_CHECKS)
