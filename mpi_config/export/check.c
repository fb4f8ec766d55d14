#include "mpi_config/export/check.h"

#include "job/ranks.h"
#include "job/shape.h"
#include "mpi_config/native/control.h"
#include "mpi_config/native/family.h"

#include <stdlib.h>
#include <string.h>

/* An element is the map x -> a x + b, with a in its upper half. Composing those is not commutative. */
static uint64_t compose(uint64_t left, uint64_t right)
{
    const uint32_t a = (uint32_t)(left >> 32), b = (uint32_t)left;
    return (uint64_t)(a * (uint32_t)(right >> 32)) << 32 | (uint32_t)(a * (uint32_t)right + b);
}

static void compose_all(void *left, void *right, int *count, MPI_Datatype *type)
{
    (void)type;
    for (int index = 0; index < *count; index++)
        ((uint64_t *)right)[index] = compose(((uint64_t *)left)[index], ((uint64_t *)right)[index]);
}

static uint64_t element_of(int rank, size_t index)
{
    return (uint64_t)(2 * rank + 3) << 32 | (uint32_t)(index * 7 + (size_t)rank * rank + 1);
}

static bool keeps_rank_order(MPI_Comm communicator, enum collective collective, int count)
{
    const int rank = ranks_own(communicator), ranks = ranks_count(communicator), root = ranks - 1;
    const bool scatters = collective_traits[collective].input != BUFFER_ONE;
    const size_t total = (size_t)count * (scatters ? ranks : 1);
    uint64_t *input = ranks_allocate(total + count, sizeof *input), *output = input + total;
    int *counts = ranks_allocate((size_t)ranks, sizeof *counts);
    for (size_t index = 0; index < total; index++)
        input[index] = element_of(rank, index);
    for (int peer = 0; peer < ranks; peer++)
        counts[peer] = count;
    MPI_Op operation;
    MPI_Op_create(compose_all, false, &operation);
    if (collective == COLLECTIVE_REDUCE)
        PMPI_Reduce(input, output, count, MPI_UINT64_T, operation, root, communicator);
    else if (collective == COLLECTIVE_ALLREDUCE)
        PMPI_Allreduce(input, output, count, MPI_UINT64_T, operation, communicator);
    else if (collective == COLLECTIVE_REDUCE_SCATTER)
        PMPI_Reduce_scatter(input, output, counts, MPI_UINT64_T, operation, communicator);
    else
        PMPI_Reduce_scatter_block(input, output, count, MPI_UINT64_T, operation, communicator);
    MPI_Op_free(&operation);

    bool right = true;
    for (int index = 0; index < count && (collective != COLLECTIVE_REDUCE || rank == root); index++) {
        const size_t place = (size_t)index + (scatters ? (size_t)rank * count : 0);
        uint64_t expected = element_of(0, place);
        for (int peer = 1; peer < ranks; peer++)
            expected = compose(expected, element_of(peer, place));
        right &= output[index] == expected;
    }
    free(input);
    free(counts);
    return right;
}

static bool broadcasts_between_types(MPI_Comm communicator, int count)
{
    const bool is_root = ranks_own(communicator) == 0;
    uint64_t *data = ranks_allocate((size_t)count, sizeof *data);
    for (int index = 0; is_root && index < count; index++)
        data[index] = element_of(0, (size_t)index);
    MPI_Datatype whole;
    MPI_Type_contiguous(count, MPI_UINT64_T, &whole);
    MPI_Type_commit(&whole);
    PMPI_Bcast(data, is_root ? count : 1, is_root ? MPI_UINT64_T : whole, 0, communicator);
    MPI_Type_free(&whole);
    bool right = true;
    for (int index = 0; index < count; index++)
        right &= data[index] == element_of(0, (size_t)index);
    free(data);
    return right;
}

/* The send count and type are ignored in place, so they hold what an unset variable might. */
static bool exchanges_in_place(MPI_Comm communicator, int count)
{
    const int rank = ranks_own(communicator), ranks = ranks_count(communicator);
    const size_t total = (size_t)count * ranks;
    uint64_t *data = ranks_allocate(total, sizeof *data);
    for (size_t index = 0; index < total; index++)
        data[index] = element_of(rank, index);
    MPI_Datatype unset;
    memset(&unset, 0xcc, sizeof(MPI_Datatype));
    PMPI_Alltoall(MPI_IN_PLACE, rank, unset, data, count, MPI_UINT64_T, communicator);
    bool right = true;
    for (size_t index = 0; index < total; index++)
        right &= data[index] == element_of((int)(index / count), (size_t)rank * count + index % count);
    free(data);
    return right;
}

static bool survives_awkward_call(MPI_Comm communicator, const struct export_rule *rule)
{
    const int count = (int)(rule->measured_bytes / sizeof(uint64_t));
    if (collective_traits[rule->collective].reduces)
        return keeps_rank_order(communicator, rule->collective, count);
    if (rule->collective == COLLECTIVE_ALLTOALL)
        return exchanges_in_place(communicator, count);
    return rule->collective != COLLECTIVE_BCAST || broadcasts_between_types(communicator, count);
}

static bool check_calls(struct native_switch *switching, struct workload *workload,
                        const struct export_rule *rule, struct error *error)
{
    const MPI_Comm communicator = switching->ranks;
    error_format(error, "there is no memory for its buffers");
    if (!ranks_agree(communicator, workload_set(workload, rule->collective, rule->measured_bytes), error))
        return false;
    workload_write(workload);
    workload_call(workload, communicator, 0);
    const bool plain = workload_check(workload, 0), awkward = survives_awkward_call(communicator, rule);
    if (!native_runs(switching, &(struct traced_call){rule->collective, workload}, rule->variant, false))
        return error_set(error, "the library ran another algorithm; is one forced, or another component in "
                                "charge, in this environment?");
    return (plain && awkward) || error_set(error, "the result was wrong");
}

static bool check_rule(MPI_Comm communicator, const struct export_rule *rule, struct error *error)
{
    struct native_switch *switching = ranks_allocate(1, sizeof *switching);
    switching->ranks = communicator;
    struct workload *workload = workload_create(&native_family, NULL, ranks_own(communicator),
                                                ranks_count(communicator), (struct shape){0});
    const bool passed = check_calls(switching, workload, rule, error);
    workload_destroy(workload);
    native_switch_end(switching);
    free(switching);
    if (passed)
        return true;
    char choice[CHOICE_TEXT_CAPACITY];
    const struct native_variant variant =
        native_variant_at(native_library_in_use(), rule->collective, rule->variant);
    return error_prefix(error, "%s %s, at %zu bytes on %d ranks", collective_name(rule->collective),
                        native_variant_format(&variant, choice), rule->measured_bytes, ruleset_ranks(rule));
}

bool export_check(MPI_Comm world, const struct ruleset *ruleset, size_t *checked, struct error *error)
{
    uint64_t count = ruleset->count;
    PMPI_Bcast(&count, 1, MPI_UINT64_T, 0, world);
    struct job_shape job = job_shape_create(world);
    control_open();
    bool passed = true;
    *checked = 0;
    for (size_t index = 0; passed && index < count; index++) {
        struct export_rule rule = job.rank == 0 ? ruleset->rules[index] : (struct export_rule){0};
        PMPI_Bcast(&rule, sizeof rule, MPI_BYTE, 0, world);
        const struct shape held = job_shape_clamp(&job, rule.shape);
        if (held.nodes != rule.shape.nodes || held.ppn != rule.shape.ppn)
            continue;
        MPI_Comm communicator = job_shape_select(&job, rule.shape, false);
        if (communicator != MPI_COMM_NULL) {
            passed = check_rule(communicator, &rule, error);
            PMPI_Comm_free(&communicator);
        }
        passed = ranks_agree(world, passed, error);
        ++*checked;
    }
    control_close();
    job_shape_destroy(&job);
    return passed;
}
