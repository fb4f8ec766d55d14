# REUSE=FOLDER names an up-to-date build with the same flags for another MPI. Its objects are copied instead of
# compiled, unless they include mpi.h or name the launcher.

ifneq ($(and $(REUSE),$(filter-out list-jobs,$(or $(MAKECMDGOALS),all))),)
REUSE_DEPENDENCIES := $(shell find $(REUSE)/objects -name '*.d')
ifeq ($(shell grep -l '/mpi\.h' /dev/null $(REUSE_DEPENDENCIES)),)
$(error cannot tell which objects in $(REUSE) use the MPI; build it first, or leave REUSE out)
endif

REUSED_OBJECTS := $(filter-out $(call objects_of,$(shell grep -l TUTTI_MPIEXEC $(call sources_in,$(LAYERS)))), \
	$(patsubst $(REUSE)/%.d,$(BUILD)/%.o,$(shell grep -L '/mpi\.h' $(REUSE_DEPENDENCIES))))

$(REUSED_OBJECTS): $(BUILD)/%.o: $(REUSE)/%.o
	@mkdir -p $(@D)
	@sed 's|$(REUSE)/|$(BUILD)/|g' $(<:.o=.d) >$(@:.o=.d)
	cp $< $@
endif
