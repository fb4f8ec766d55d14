# `make bench-tuner` measures the tuner's own quality; docs/performance.md has the figures.

BENCH_TOOLS := $(addprefix $(BUILD)/bench/,regret host_calls scale smpi/cases smpi/project)
$(BENCH_TOOLS): $(BUILD)/bench/%: $(BUILD)/objects/bench/%.o $(CORE)
	@mkdir -p $(@D)
	$(MPICC) $(LINK_FLAGS) $^ $(TOOL_LIBRARIES) -o $@

.PHONY: bench-tuner
bench-tuner: all $(BUILD)/bench/regret
	BUILD='$(abspath $(BUILD))' MPIEXEC='$(MPIEXEC)' bench/tuner

$(BUILD)/tests/saboteur.so: tests/tools/saboteur.c
	@mkdir -p $(@D)
	$(CC) -O2 -shared -fPIC -D_GNU_SOURCE $< -o $@

test-programs: $(BUILD)/tests/saboteur.so $(BENCH_TOOLS)

# `tutti status` goes through the ABIs.
CLI_SOURCES += front/abi.c
