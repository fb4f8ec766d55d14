# `make bench [MPI_PREFIXES='DIR...']` reproduces docs/performance.md for every installed MPI. bench-node,
# bench-wide, bench-start, bench-host-calls, bench-network, bench-larger-job, bench-exchanges, bench-fft, bench-osu
# (with OSU=FOLDER) and bench-openfoam (with OPENFOAM=PREFIX) each run one part, for this build's MPI.

YARDSTICK ?= ../shared/yardstick
BENCH_ENVIRONMENT = BUILD='$(abspath $(BUILD))' MPIEXEC='$(MPIEXEC)' YARDSTICK='$(abspath $(YARDSTICK))'

$(YARDSTICK)/collbench.c $(YARDSTICK)/widebench.c:
	$(error $@ is missing; set YARDSTICK to the folder that holds it (see docs/performance.md))

$(BUILD)/bench/collbench $(BUILD)/bench/widebench: $(BUILD)/bench/%: $(YARDSTICK)/%.c $(BUILD)/objects/configuration
	@mkdir -p $(@D)
	$(MPICC) -O2 $< -lm -o $@

$(BUILD)/bench/limits $(BUILD)/bench/start: $(BUILD)/bench/%: $(BUILD)/objects/bench/%.o
	@mkdir -p $(@D)
	$(MPICC) $(LINK_FLAGS) $^ -o $@

$(BUILD)/bench/exchanges: $(call objects_of,bench/exchanges.c base/median.c)
	@mkdir -p $(@D)
	$(MPICC) $(LINK_FLAGS) $^ -lm -o $@
test-programs: $(BUILD)/bench/exchanges

$(BUILD)/examples/fft: $(BUILD)/objects/examples/fft.o
	@mkdir -p $(@D) $(BUILD)/bench
	$(MPICC) $(LINK_FLAGS) $^ -lfftw3 -lm -o $@
test-programs: $(BUILD)/examples/fft

.PHONY: bench bench-node bench-wide bench-start bench-host-calls bench-network bench-larger-job bench-exchanges \
	bench-openfoam bench-fft bench-osu
bench:
	@$(BENCH_ENVIRONMENT) bench/mpis $(MPI_PREFIXES)
	@$(MAKE) -s -j1 bench-wide bench-start bench-host-calls bench-tuner bench-network bench-larger-job bench-exchanges \
		bench-scale $(if $(shell command -v smpicc),bench-projection) bench-fft

bench-node: all $(BUILD)/bench/collbench $(BUILD)/bench/limits
	@$(BENCH_ENVIRONMENT) bench/node

bench-wide: all $(BUILD)/bench/widebench
	@$(BENCH_ENVIRONMENT) bench/wide

bench-start: all $(BUILD)/bench/start
	@$(BENCH_ENVIRONMENT) bench/start

bench-host-calls: all $(BUILD)/bench/host_calls $(BUILD)/tests/gpu/double/libcuda.so.1
	@$(BENCH_ENVIRONMENT) bench/host-calls

bench-network: all $(BUILD)/bench/collbench $(BUILD)/tests/crowded.so
	@$(BENCH_ENVIRONMENT) bench/network

bench-larger-job: all $(BUILD)/bench/collbench $(BUILD)/tests/crowded.so
	@$(BENCH_ENVIRONMENT) bench/larger-job

bench-exchanges: all $(BUILD)/bench/exchanges $(BUILD)/tests/crowded.so
	@$(BENCH_ENVIRONMENT) bench/exchanges

bench-openfoam: all $(BUILD)/tests/crowded.so
	@$(BENCH_ENVIRONMENT) bench/openfoam '$(OPENFOAM)'

bench-fft: all $(BUILD)/examples/fft $(BUILD)/tests/crowded.so
	@$(BENCH_ENVIRONMENT) bench/fft

bench-osu: all $(BUILD)/bench/limits
	@$(BENCH_ENVIRONMENT) bench/osu '$(OSU)'
