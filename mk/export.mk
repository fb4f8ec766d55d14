# A stand-in for `tutti tune --native`, with which tests choose the rules that are exported.

$(BUILD)/tests/export/decide: $(BUILD)/objects/tests/export/decide.o $(CORE)
	@mkdir -p $(@D)
	$(MPICC) $(LINK_FLAGS) $^ $(TOOL_LIBRARIES) -o $@

test-programs: $(BUILD)/tests/export/decide
