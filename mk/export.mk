# A stand-in for `tutti tune --native`, with which tests choose the rules that are exported.

$(BUILD)/tests/export/decide: $(BUILD)/objects/tests/export/decide.o $(CORE)
	@mkdir -p $(@D)
	$(MPICC) $(LINK_FLAGS) $^ $(TOOL_LIBRARIES) -o $@

test-programs: $(BUILD)/tests/export/decide

# Tunes this machine, exports, and times the rules against the default on fresh launches.
.PHONY: bench-export
bench-export: all
	@mkdir -p $(BUILD)/bench-export
	$(MPICC) -O2 ../shared/yardstick/collbench.c -lm -o $(BUILD)/bench-export/collbench
	cd $(BUILD)/bench-export && rm -f tutti.db && ../bin/tutti tune --native && ../bin/tutti export -o . \
		--format $$($(MPIEXEC) --version 2>&1 | grep -Eq 'Open ?(MPI|RTE)' && echo openmpi || echo mpich)
	MPIEXEC='$(MPIEXEC)' tests/export/compare $(abspath $(BUILD))/bench-export/env.sh 9 \
		$(BUILD)/bench-export/collbench all 8 2097152 0.005
