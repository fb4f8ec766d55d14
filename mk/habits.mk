# `make bench-habits` times real programs' habits, and `make bench-applications` packaged programs, with and without the
# runtime. The second needs Open MPI, and the packages that the yardstick's `applications` script names.

$(BUILD)/bench/habits: $(BUILD)/objects/bench/habits.o $(BUILD)/objects/base/median.o
	@mkdir -p $(@D)
	$(MPICC) $(LINK_FLAGS) $^ -o $@

.PHONY: bench-habits bench-applications
bench-habits: all $(BUILD)/bench/habits
	@$(BENCH_ENVIRONMENT) bench/habits

bench-applications: all
	@$(BENCH_ENVIRONMENT) bench/applications $(APPLICATIONS)
