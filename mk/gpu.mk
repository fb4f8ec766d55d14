# Device buffers need only the CUDA toolkit's header: the driver is opened at run time. REQUIRE_CUDA=1 makes a
# missing toolkit an error. `make test-gpu` runs the device tests and a benchmark on this machine's GPUs, and
# `make gpu-bundle` packs them for a host that has nothing else.

CUDA_PLACES := $(or $(CUDA_HOME),$(patsubst %/bin/nvcc,%,$(realpath $(shell command -v nvcc))) /usr/local/cuda /usr)
CUDA_HEADER := $(shell grep -ls cuCtxGetId $(CUDA_PLACES:%=%/include/cuda.h) | head -n 1)
CUDA_SOURCES := $(wildcard gpu/cuda/*.c) probe/node/cuda.c
NO_CUDA_SOURCES := gpu/absent.c probe/node/cuda_absent.c
NO_CUDA := found no cuda.h from CUDA 12 or later (set CUDA_HOME), so device buffers are left out

ifeq ($(CUDA_HEADER),)
$(if $(REQUIRE_CUDA),$(error $(NO_CUDA)))
CORE_SOURCES := $(filter-out $(CUDA_SOURCES),$(CORE_SOURCES))
.PHONY: say-no-cuda test-gpu gpu-bundle
all: say-no-cuda
say-no-cuda:
	@echo "tutti: $(NO_CUDA)" >&2
test-gpu gpu-bundle: say-no-cuda
	@false
else
MODULE_SOURCES := gpu/cuda/pointer.c gpu/cuda/queue.c
CORE_SOURCES := $(filter-out $(NO_CUDA_SOURCES) $(MODULE_SOURCES),$(CORE_SOURCES))
DEFINES += -idirafter $(dir $(CUDA_HEADER))

GPU_MODULE := $(BUILD)/lib/tutti/cuda.so
$(GPU_MODULE): $(call objects_of,$(MODULE_SOURCES) gpu/cuda/driver.c base/error.c)
	@mkdir -p $(@D)
	$(CC) -shared $(LINK_FLAGS) $^ -ldl -o $@
$(BACK_END) $(WORKER): | $(GPU_MODULE)

# A program that has the runtime linked in finds the module beside itself.
$(BUILD)/bench/cuda.so: $(GPU_MODULE)
	@mkdir -p $(@D)
	ln -sf ../lib/tutti/cuda.so $@
$(BUILD)/bench/host_calls: | $(BUILD)/bench/cuda.so

GPU_DOUBLE := $(BUILD)/tests/gpu/double/libcuda.so.1
GPU_SUPPORT := $(call objects_of,$(wildcard tests/gpu/support/*.c))
GPU_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/gpu/*.c))

$(GPU_DOUBLE): $(call objects_of,$(wildcard tests/gpu/double/*.c))
	@mkdir -p $(@D)
	$(CC) -shared $(LINK_FLAGS) -Wl,-soname,libcuda.so.1 $^ -o $@

# These link to the runtime, as a program that calls tutti_send does.
$(GPU_PROGRAMS): $(BUILD)/%: $(BUILD)/objects/%.o $(GPU_SUPPORT) $(BUILD)/objects/support.a $(RUNTIME) $(CORE)
	@mkdir -p $(@D)
	$(MPICC) $(LINK_FLAGS) -rdynamic -Wl,-rpath,'$$ORIGIN/../../lib' $^ -ldl -lm -o $@

.PHONY: gpu-test-programs test-gpu gpu-bundle
gpu-test-programs: $(GPU_DOUBLE) $(GPU_PROGRAMS) $(BUILD)/tests/crowded.so
test-programs: gpu-test-programs

# The benchmark runs even after a test has failed, so that one visit to a GPU tells everything.
test-gpu: all gpu-test-programs
	@export $(TEST_ENVIRONMENT); REAL_GPU=1 tests/run tests/cli/gpu.bats; status=$$?; \
		REAL_GPU=1 RESULTS=$(BUILD)/bench-gpu tests/gpu/bench && exit $$status

gpu-bundle: all gpu-test-programs $(BUILD)/bench/host_calls $(BUILD)/bench/collbench
	@$(TEST_ENVIRONMENT) tests/gpu/bundle/pack $(BUILD)/tutti-gpu.tar.gz
endif
