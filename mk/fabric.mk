# The fabric's readers and the planner: their libraries, fuzzers, checks against real sites, and benchmark.

TOOL_LIBRARIES += -libnetdisc -libmad -libumad

FABRIC_READERS := $(addprefix $(BUILD)/objects/fuzz/probe/,cabling.o fabric_source.o ibnetdiscover.o ibroute.o slurm.o)
$(addprefix $(BUILD)/fuzz/,ibnetdiscover ibroute slurm): $(FABRIC_READERS)

FABRIC_DUMP := $(BUILD)/tests/tools/fabric_dump
$(FABRIC_DUMP): $(BUILD)/objects/tests/tools/fabric_dump.o $(CORE)
	@mkdir -p $(@D)
	$(MPICC) $(LINK_FLAGS) $^ $(TOOL_LIBRARIES) -o $@
test-programs: $(FABRIC_DUMP)
