/* Every collective against a reference, with its buffers in every kind of memory. */
#include "tests/gpu/support/memory.h"
#include "tests/support/trial.h"

/* Several segments of the tests' tables, and a part of one. Even, as some layouts need. */
enum { LENGTH_ELEMENTS = 1502 };

/* Indexed by whether it is the input. */
static struct {
    enum memory memory;
    char *copy;
    MPI_Datatype type;
} buffers[2];

static void move_out(struct arena *arena, bool is_input)
{
    char *copy = buffers[is_input].copy = memory_allocate(buffers[is_input].memory, arena->memory_bytes);
    memory_copy(copy, arena->memory, arena->memory_bytes);
    buffers[is_input].type = arena->type;
    if (arena->layout == LAYOUT_BOTTOM) {
        const MPI_Aint distance = (MPI_Aint)((uintptr_t)copy - (uintptr_t)arena->memory);
        MPI_Type_create_hindexed_block(1, 1, &distance, buffers[is_input].type, &arena->type);
        MPI_Type_commit(&arena->type);
    } else {
        arena->address = copy + (arena->origin - arena->memory);
    }
}

static void relocate(struct arena *arena, bool is_input, bool back)
{
    if (buffers[is_input].memory == ON_HOST)
        return;
    if (!back) {
        move_out(arena, is_input);
        return;
    }
    memory_copy(arena->memory, buffers[is_input].copy, arena->memory_bytes);
    memory_free(buffers[is_input].memory, buffers[is_input].copy);
    if (arena->layout == LAYOUT_BOTTOM)
        MPI_Type_free(&arena->type);
    arena->type = buffers[is_input].type;
}

static struct trial trial_in(enum memory input, enum memory output)
{
    static int serial;
    buffers[true].memory = input;
    buffers[false].memory = output;
    serial++;
    return (struct trial){.communicator = MPI_COMM_WORLD,
                          .length = LENGTH_ELEMENTS,
                          .root = serial % job_size(MPI_COMM_WORLD),
                          .seed = (uint64_t)serial,
                          .scattered = serial % 3 == 0,
                          .entry = (serial + job_rank(MPI_COMM_WORLD)) % 3 ? ENTRY_PLAIN : ENTRY_LARGE_COUNT,
                          .relocate = relocate};
}

static void run_apart_and_in_place(enum memory input, enum memory output)
{
    trial_run_each(trial_in(input, output));
    struct trial trial = trial_in(input, output);
    trial.in_place = true;
    trial_run_each(trial);
}

/* Comes first, so that the other ranks have not started the driver, and rank 0 starts it late. */
static void one_rank_alone_has_cuda(void)
{
    trial_exercise(MPI_COMM_WORLD, 2);
    const enum memory memory = job_rank(MPI_COMM_WORLD) == 0 ? ON_DEVICE : ON_HOST;
    run_apart_and_in_place(memory, memory);
}

static void all_buffers_are_on_devices(void)
{
    run_apart_and_in_place(ON_DEVICE, ON_DEVICE);
    for (int length = 0; length <= 2; length += 2) {
        struct trial trial = trial_in(ON_DEVICE, ON_DEVICE);
        trial.length = length;
        trial_run_each(trial);
    }
}

static void every_form_takes_device_buffers(void)
{
    MPI_Comm graph = trial_complete_graph(MPI_COMM_WORLD);
    for (int round = 0; round < 3 * FORM_COUNT; round++) {
        struct trial trial = trial_in(round % 3 == 1 && job_rank(graph) ? ON_HOST : ON_DEVICE, ON_DEVICE);
        trial.communicator = graph;
        trial.form = round / 3;
        trial.in_place = round % 3 == 1;
        trial.length = round % 3 == 2 ? 26 : trial.length;
        trial.input_layout = trial.output_layout = round % 3 == 2 ? LAYOUT_STRIDED : LAYOUT_PLAIN;
        trial_run_each(trial);
    }
    MPI_Comm_free(&graph);
}

static void floating_point_sums_start_early(void)
{
    for (enum form form = FORM_NONBLOCKING; form < FORM_COUNT; form++) {
        struct trial trial = trial_in(ON_DEVICE, ON_HOST);
        trial.collective = COLLECTIVE_ALLREDUCE;
        trial.form = form;
        trial.element = operand_type_of(MPI_DOUBLE);
        trial.operation = OPERATION_SUM;
        trial_run(trial);
    }
}

static void one_buffer_is_on_a_device(void)
{
    const bool odd = job_rank(MPI_COMM_WORLD) % 2;
    trial_run_each(trial_in(odd ? ON_DEVICE : ON_HOST, odd ? ON_HOST : ON_DEVICE));
    trial_run_each(trial_in(odd ? ON_HOST : ON_DEVICE, odd ? ON_DEVICE : ON_HOST));
}

static void memory_is_managed_or_from_a_pool(void)
{
    trial_run_each(trial_in(MANAGED, FROM_POOL));
    trial_run_each(trial_in(FROM_POOL, MANAGED));
}

static void ranks_mix_derived_types(void)
{
    const int rank = job_rank(MPI_COMM_WORLD);
    for (int round = 0; round < LAYOUT_COUNT; round++) {
        struct trial trial = trial_in(ON_DEVICE, ON_DEVICE);
        trial.length = 26;
        trial.in_place = round % 4 == 3;
        trial.input_layout = (round + rank) % LAYOUT_COUNT;
        trial.output_layout = (round + 2 * rank) % LAYOUT_COUNT;
        trial_run_each(trial);
    }
}

static void any_operation_reduces(void)
{
    const struct {
        MPI_Datatype type;
        enum operation operation;
        enum layout layout;
    } kinds[] = {
        {MPI_C_LONG_DOUBLE_COMPLEX, OPERATION_SUM, LAYOUT_PLAIN},
        {MPI_SHORT_INT, OPERATION_MINLOC, LAYOUT_PLAIN},
        {MPI_UNSIGNED, OPERATION_USER_COMPOSE, LAYOUT_PLAIN},
        {MPI_UNSIGNED, OPERATION_USER_SUM, LAYOUT_PADDED},
    };
    for (size_t kind = 0; kind < LENGTH(kinds); kind++)
        for (enum collective collective = 0; collective < TRIAL_COLLECTIVE_COUNT; collective++) {
            struct trial trial = trial_in(ON_DEVICE, ON_DEVICE);
            trial.collective = collective;
            trial.length = 301;
            trial.element = operand_type_of(kinds[kind].type);
            trial.operation = kinds[kind].operation;
            trial.input_layout = kinds[kind].layout;
            if (collective_traits[collective].reduces)
                trial_run(trial);
        }
}

/* One rank's host calls take the quick path, and the others' the careful one. Both must skip the same votes.
 */
static void host_calls_thin_the_votes_out_alike(void)
{
    memory_open_gpu();
    for (int round = 0; round < 60; round++) {
        struct trial trial = trial_in(ON_HOST, ON_HOST);
        trial.length = round % 2 ? 2 : 300;
        trial.input_layout = trial.output_layout =
            round % 3 == job_rank(MPI_COMM_WORLD) ? LAYOUT_STRIDED : LAYOUT_PLAIN;
        trial_run_each(trial);
    }
    for (int round = 0; round < 6; round++)
        trial_run_each(trial_in(job_rank(MPI_COMM_WORLD) == 1 ? ON_DEVICE : ON_HOST, ON_HOST));
}

int main(int argc, char **argv)
{
    static const struct job_case cases[] = {
        {"one_rank_alone_has_cuda", one_rank_alone_has_cuda},
        {"all_buffers_are_on_devices", all_buffers_are_on_devices},
        {"every_form_takes_device_buffers", every_form_takes_device_buffers},
        {"floating_point_sums_start_early", floating_point_sums_start_early},
        {"one_buffer_is_on_a_device", one_buffer_is_on_a_device},
        {"memory_is_managed_or_from_a_pool", memory_is_managed_or_from_a_pool},
        {"ranks_mix_derived_types", ranks_mix_derived_types},
        {"any_operation_reduces", any_operation_reduces},
        {"host_calls_thin_the_votes_out_alike", host_calls_thin_the_votes_out_alike},
    };
    return job_run_cases(argc, argv, cases, LENGTH(cases));
}
