# `make check-scale` runs the verifier at 4,096 ranks. It waits mostly for memory, so huge pages help.
# `make bench-smpi` runs the generators under SimGrid (Debian's libsimgrid-dev); see bench/smpi/run.
# `make bench-projection` judges projected rules there, and `make bench-scale` times one rank of a very large job.

.PHONY: check-scale bench-smpi bench-projection bench-scale
SLOW_CHECKS += check-scale
check-scale: $(BUILD)/tests/unit/generators
	GLIBC_TUNABLES=glibc.malloc.hugetlb=1 $< 4096

SMPI_OBJECTS := $(patsubst %.c,$(BUILD)/smpi/%.o,$(call sources_in,base table fabric algos) mpi/range_type.c \
	$(addprefix engine/,executor.c group.c messenger.c native_phase.c routes.c team.c))

$(BUILD)/smpi/%.o: %.c $(filter %.h,$(wildcard $(LAYERS:%=%/*) $(LAYERS:%=%/*/*)))
	@mkdir -p $(@D)
	smpicc -std=gnu11 -O2 -DSMPI_NO_OVERRIDE_MALLOC $(DEFINES) -c $< -o $@

$(BUILD)/smpi/simulated: $(BUILD)/smpi/bench/smpi/simulated.o $(SMPI_OBJECTS)
	smpicc $^ $(RUNTIME_LIBRARIES) -o $@

bench-smpi: $(BUILD)/smpi/simulated
	bench/smpi/run $< $(HOSTS)

bench-projection: $(BUILD)/smpi/simulated $(BUILD)/bench/smpi/cases $(BUILD)/bench/smpi/project
	@bench/smpi/projection $(BUILD)

bench-scale: $(BUILD)/bench/scale
	@$<

# `make bench-manycore [MACHINES=...]` models the shared-memory algorithms on nodes of 64 and 128 cores. It needs Open MPI.
.PHONY: bench-manycore
bench-manycore:
	@$(BENCH_ENVIRONMENT) bench/manycore/run $(MACHINES)
