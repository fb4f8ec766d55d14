# The two goals that set a machine up first. Each builds in a second make, which sees the MPI just installed.

SETUP = $(if $(filter file,$(origin MPICC)),,MPICC='$(MPICC)') packaging/setup
IN_PARALLEL = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
EXAMPLE := $(BUILD)/examples/collectives

$(EXAMPLE): $(BUILD)/objects/examples/collectives.o
	@mkdir -p $(@D)
	$(MPICC) $(LINK_FLAGS) $^ -o $@

.PHONY: test demo run-demo
test:
	@$(SETUP) build test
	@echo "Building Tutti and its tests in $(BUILD)/"
	@$(MAKE) -s $(IN_PARALLEL) test-programs
	@$(MAKE) --no-print-directory check

demo:
	@$(SETUP) build
	@echo "Building Tutti in $(BUILD)/"
	@$(MAKE) -s $(IN_PARALLEL) run-demo

run-demo: all $(EXAMPLE)
	@MPIEXEC='$(MPIEXEC)' examples/demo $(TOOL) $(EXAMPLE) $(BUILD)/demo

test-programs: $(EXAMPLE)
