# The fabric's readers and the planner: their libraries, fuzzers, checks against real sites, and benchmark.

TOOL_LIBRARIES += -libnetdisc -libmad -libumad

FABRIC_READERS := $(patsubst %,$(BUILD)/objects/fuzz/probe/formats/%.o,cabling fabric_source iblinkinfo ibnetdiscover \
	ibroute load slurm slurm_tree slurm_yaml)
$(addprefix $(BUILD)/fuzz/,iblinkinfo ibnetdiscover ibroute slurm): $(FABRIC_READERS)

$(BUILD)/tests/unit/fabric_memory: private LINK_FLAGS += $(foreach name,malloc calloc reallocarray strdup,-Wl,--wrap=$(name))

test-programs: $(BUILD)/tests/unprivileged.so $(BUILD)/tests/no_locks.so
$(BUILD)/tests/unprivileged.so $(BUILD)/tests/no_locks.so: $(BUILD)/tests/%.so: tests/beds/%.c
	@mkdir -p $(@D)
	$(CC) -std=c11 -D_GNU_SOURCE -O2 $(WARNINGS) -shared -fPIC $< -o $@

.PHONY: check-shared-fabric check-shared-plan bench-fabric
check-shared-fabric check-shared-plan: check-shared-%: all
	@$(TEST_ENVIRONMENT) tests/run tests/shared/$*.bats

bench-fabric: all
	bench/fabric $(TOOL)
