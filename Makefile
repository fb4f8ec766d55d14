# make [MPICC=mpicc.mpich] [BUILD=build] builds $(BUILD)/bin/tutti and $(BUILD)/lib/libtutti.so.
# Each file in mk/ adds one topic's flags and targets.

VERSION := 0.1.0
BUILD ?= build
MPICC ?= $(if $(shell command -v mpicc.mpich),mpicc.mpich,mpicc)
MPIEXEC ?= $(subst mpicc,mpiexec,$(MPICC))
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
LAYERS := base table fabric inventory algos mpi engine gpu runtime job probe db tuner mpi_config report cli

# Only the preloaded library defines MPI's own names; everything else is shared through one archive.
EXPORT_SOURCES := $(call sources_in,runtime/exports)
CORE_SOURCES := $(filter-out $(EXPORT_SOURCES),$(call sources_in,$(filter-out cli,$(LAYERS))))
CLI_SOURCES := $(call sources_in,cli)
CORE := $(BUILD)/objects/core.a
TOOL := $(BUILD)/bin/tutti
RUNTIME := $(BUILD)/lib/libtutti.so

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
CONFIGURED_DEFINES := $(DEFINES)
.PHONY: FORCE

$(BUILD)/objects/%.o: %.c $(CONFIGURATION)
	@mkdir -p $(@D)
	$(MPICC) $(COMPILE_FLAGS) -MMD -MP -c $< -o $@

$(CORE): $(call objects_of,$(CORE_SOURCES))
	@rm -f $@
	@$(AR) qcs $@ $^

$(TOOL): $(call objects_of,$(CLI_SOURCES)) $(CORE)
	@mkdir -p $(@D)
	$(MPICC) $(LINK_FLAGS) $^ $(TOOL_LIBRARIES) -o $@

$(RUNTIME): $(call objects_of,$(EXPORT_SOURCES)) $(CORE)
	@mkdir -p $(@D)
	$(MPICC) -shared $(LINK_FLAGS) -Wl,-soname,libtutti.so -Wl,-z,nodelete $^ $(RUNTIME_LIBRARIES) -o $@

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/objects -name '*.d' 2>/dev/null)
