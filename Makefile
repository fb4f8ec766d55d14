# make [MPICC=mpicc.mpich] [BUILD=build] builds $(BUILD)/bin/tutti and $(BUILD)/lib/libtutti.so.
# Their parts for that MPI go to $(BUILD)/lib/tutti. Each file in mk/ adds one topic's flags and targets.

VERSION := 0.1.0
BUILD ?= build
MPICC ?= $(or $(if $(filter-out file,$(origin MPICCS)),$(firstword $(MPICCS))),$(if $(shell command -v mpicc.mpich),mpicc.mpich,mpicc))
launcher_of = $(subst mpicc,mpiexec,$(subst mpicc_abi,mpicc,$(subst mpiicc,mpicc,$(subst mpiicx,mpicc,$1))))
MPIEXEC ?= $(call launcher_of,$(MPICC))
ABI := $(shell packaging/mpi-abi $(MPICC))
CFLAGS ?= -O2 -g

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wundef -Wvla \
	-Wpointer-arith -Wwrite-strings $(if $(WERROR),-Werror)
SANITIZERS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer)
DEFINES := -I. -I$(BUILD)/generated -D_GNU_SOURCE -DTUTTI_VERSION='"$(VERSION)"' -DTUTTI_MPIEXEC='"$(MPIEXEC)"'
COMPILE_FLAGS = -std=c11 -fPIC -fvisibility=hidden -pthread $(WARNINGS) $(SANITIZERS) $(DEFINES) $(CPPFLAGS) $(CFLAGS)
LINK_FLAGS = -pthread -Wl,--as-needed $(SANITIZERS) $(CFLAGS) $(LDFLAGS)
RUNTIME_LIBRARIES := -lyaml -ldl
TOOL_LIBRARIES := -lsqlite3 -lhwloc -ljansson -lm $(RUNTIME_LIBRARIES)

sources_in = $(sort $(wildcard $(addsuffix /*.c,$1) $(addsuffix /*/*.c,$1)))
objects_of = $(patsubst %.c,$(BUILD)/objects/%.o,$1)

# The source folders, from the bottom layer up. Each may include only those before it.
LAYERS := base table fabric inventory algos mpi engine gpu runtime front profiler job probe db tuner mpi_config report cli

# The command and the preloaded library are the same for every MPI. Each opens a part that is built for one ABI:
# the command its worker, and the library its back end. Those two share everything else through one archive.
FRONT_SOURCES := $(call sources_in,front)
EXPORT_SOURCES := $(call sources_in,runtime/exports)
CORE_SOURCES := $(filter-out $(EXPORT_SOURCES),$(call sources_in,$(filter-out cli front profiler,$(LAYERS))))
START_SOURCES := $(call sources_in,cli/start)
CLI_SOURCES := $(filter-out $(START_SOURCES),$(call sources_in,cli))
CORE := $(BUILD)/objects/core.a
TOOL := $(BUILD)/bin/tutti
RUNTIME := $(BUILD)/lib/libtutti.so
BACK_END := $(BUILD)/lib/tutti/libtutti-$(ABI).so
PROFILER := $(BUILD)/lib/tutti/profiler-$(ABI).so
WORKER := $(BUILD)/lib/tutti/worker-$(ABI).so
MPI_RECORD := $(BUILD)/lib/tutti/$(ABI).mpi
DEFAULT_RECORD := $(BUILD)/lib/tutti/default.mpi

.PHONY: all clean
.DELETE_ON_ERROR:
.SECONDARY:
all: $(TOOL) $(RUNTIME)

include $(sort $(wildcard mk/*.mk))

# Objects built for one MPI, or with other flags, must not end up in a build for another.
CONFIGURATION := $(BUILD)/objects/configuration
$(CONFIGURATION): export SETTINGS = $(MPICC) $(CFLAGS) $(CPPFLAGS) $(SANITIZERS) $(CONFIGURED_DEFINES)
$(CONFIGURATION): FORCE
	@mkdir -p $(@D)
	@echo "$$SETTINGS" | cmp -s - $@ || echo "$$SETTINGS" >$@
CONFIGURED_DEFINES := $(filter-out -I$(BUILD)/generated,$(DEFINES))
.PHONY: FORCE

$(BUILD)/objects/%.o: %.c $(CONFIGURATION)
	@mkdir -p $(@D)
	$(MPICC) $(COMPILE_FLAGS) -MMD -MP -MT '$$(BUILD)/objects/$*.o' -c $< -o $@

$(CORE): $(call objects_of,$(CORE_SOURCES))
	@rm -f $@
	@$(AR) qcs $@ $^

$(TOOL): $(call objects_of,$(START_SOURCES) cli/run.c cli/profile.c cli/common/command.c cli/common/preload.c \
	front/abi.c) $(CORE) | $(DEFAULT_RECORD)
	@mkdir -p $(@D)
	$(CC) $(LINK_FLAGS) $^ -ldl -o $@

# It links to no MPI, since the command first loads the one that belongs to the launcher.
$(WORKER): $(call objects_of,$(CLI_SOURCES)) $(CORE)
	@mkdir -p $(@D)
	$(CC) -shared $(LINK_FLAGS) $^ $(TOOL_LIBRARIES) -o $@

$(MPI_RECORD): $(call objects_of,$(CLI_SOURCES)) $(CORE) packaging/mpi-record | $(WORKER)
	packaging/mpi-record '$(ABI)' '$(MPIEXEC)' $(MPICC) -shared $(LINK_FLAGS) $(if $(SANITIZE),,-z defs) \
		$(filter %.o %.a,$^) $(TOOL_LIBRARIES) >$@

$(DEFAULT_RECORD): $(MPI_RECORD)
	cp $< $@

# The front runs before a sanitizer has started.
$(BUILD)/objects/front/%.o: private override CFLAGS += -fno-sanitize=all
$(BUILD)/objects/base/error.o: private override CFLAGS += -fno-sanitize=all
$(RUNTIME): $(call objects_of,$(FRONT_SOURCES) base/error.c) | $(BACK_END)
	$(CC) -shared $(LINK_FLAGS) -Wl,-soname,libtutti.so -Wl,-z,nodelete $^ -ldl -o $@

$(BACK_END): $(call objects_of,$(EXPORT_SOURCES)) $(CORE)
	@mkdir -p $(@D)
	$(MPICC) -shared $(LINK_FLAGS) $^ $(RUNTIME_LIBRARIES) -o $@

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/objects -name '*.d' 2>/dev/null)
