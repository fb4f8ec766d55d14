# The libraries of `tutti profile`: front/ built with the profiler's entries, and a back end for this ABI.

PROFILER_FRONT := $(BUILD)/lib/libtutti-profile.so
all install: $(PROFILER_FRONT)
INSTALLED_PROGRAMS += $(PROFILER_FRONT):lib/libtutti-profile.so

$(BUILD)/objects/profiler/front/%.o: front/%.c $(BUILD)/objects/configuration
	@mkdir -p $(@D)
	$(CC) $(COMPILE_FLAGS) -fno-sanitize=all -include profiler/entries.h -MMD -MP -c $< -o $@

$(PROFILER_FRONT): $(call objects_of,$(addprefix profiler/,$(filter-out %/transfers.c,$(FRONT_SOURCES))) base/error.c) | $(PROFILER)
	$(CC) -shared $(LINK_FLAGS) -Wl,-z,nodelete $^ -ldl -o $@

$(PROFILER): $(call objects_of,$(call sources_in,profiler)) $(CORE)
	@mkdir -p $(@D)
	$(MPICC) -shared $(LINK_FLAGS) $^ $(RUNTIME_LIBRARIES) -lm -o $@
