# Device buffers need only the CUDA toolkit's header: the driver is opened at run time. REQUIRE_CUDA=1 makes a
# missing toolkit an error. `make test-gpu` runs the device tests and a benchmark on this machine's GPUs.

CUDA_PLACES := $(or $(CUDA_HOME),$(patsubst %/bin/nvcc,%,$(realpath $(shell command -v nvcc))) /usr/local/cuda /usr)
CUDA_HEADER := $(shell grep -ls cuCtxGetId $(CUDA_PLACES:%=%/include/cuda.h) | head -n 1)
CUDA_SOURCES := $(wildcard gpu/cuda/*.c) probe/node/cuda.c
NO_CUDA_SOURCES := gpu/absent.c probe/node/cuda_absent.c
NO_CUDA := found no cuda.h from CUDA 12 or later (set CUDA_HOME), so device buffers are left out

ifeq ($(CUDA_HEADER),)
$(if $(REQUIRE_CUDA),$(error $(NO_CUDA)))
CORE_SOURCES := $(filter-out $(CUDA_SOURCES),$(CORE_SOURCES))
.PHONY: say-no-cuda test-gpu
all: say-no-cuda
say-no-cuda:
	@echo "tutti: $(NO_CUDA)" >&2
test-gpu: say-no-cuda
	@false
else
CORE_SOURCES := $(filter-out $(NO_CUDA_SOURCES),$(CORE_SOURCES))
DEFINES += -idirafter $(dir $(CUDA_HEADER))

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

.PHONY: gpu-test-programs test-gpu
gpu-test-programs: $(GPU_DOUBLE) $(GPU_PROGRAMS) $(BUILD)/tests/crowded.so
test-programs: gpu-test-programs

# The benchmark runs even after a test has failed, so that one visit to a GPU tells everything.
test-gpu: all gpu-test-programs $(BUILD)/bench/host_calls
	@export $(TEST_ENVIRONMENT); REAL_GPU=1 tests/run tests/cli/gpu.bats; status=$$?; tests/gpu/bench && exit $$status
endif
