/* Deliberately broken generators, one for each class of fault. They run on 3 ranks that share a node. */
#include "tests/support/topologies.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { RANKS = 3, ELEMENTS = 4, ELEMENT_BYTES = 4 };

#define GENERATOR(name) static void name(struct schedule *schedule, const struct problem *problem)
#define INPUT (problem->input.whole)
#define OUTPUT (problem->output.whole)
#define NEXT ((problem->rank + 1) % RANKS)
#define PREVIOUS ((problem->rank + RANKS - 1) % RANKS)

/* Every rank's input, in scratch, in rank order. */
static struct buffer collect(struct schedule *schedule, const struct problem *problem)
{
    const struct buffer all = buffer_of(schedule_scratch(schedule, RANKS * INPUT.bytes), INPUT.bytes);
    for (int peer = 0; peer < RANKS; peer++) {
        schedule_receive(schedule, peer, buffer_block(&all, peer));
        schedule_send(schedule, peer, INPUT);
    }
    schedule_wait(schedule);
    return all;
}

static void sum(struct schedule *schedule, const struct problem *problem, int first, int second, int third)
{
    const struct buffer all = collect(schedule, problem);
    schedule_reduce(schedule, OUTPUT, buffer_block(&all, first), buffer_block(&all, second));
    if (third >= 0)
        schedule_reduce(schedule, OUTPUT, OUTPUT, buffer_block(&all, third));
}

GENERATOR(sums_in_rank_order)
{
    sum(schedule, problem, 0, 1, 2);
}

GENERATOR(omits_a_contribution)
{
    sum(schedule, problem, 0, 1, -1);
}

GENERATOR(counts_a_contribution_twice)
{
    sum(schedule, problem, 0, 1, 2);
    schedule_reduce(schedule, OUTPUT, OUTPUT, INPUT);
}

GENERATOR(swaps_operands)
{
    sum(schedule, problem, 1, 0, 2);
}

GENERATOR(starts_with_its_own_operand)
{
    sum(schedule, problem, problem->rank, NEXT, PREVIOUS);
}

GENERATOR(sends_before_anyone_receives)
{
    schedule_send(schedule, NEXT, INPUT);
    schedule_wait(schedule);
    schedule_receive(schedule, PREVIOUS, OUTPUT);
    schedule_wait(schedule);
}

GENERATOR(receives_from_the_wrong_rank)
{
    schedule_exchange(schedule, NEXT, INPUT, NEXT, OUTPUT);
}

GENERATOR(sends_too_little)
{
    schedule_exchange(schedule, NEXT, span_slice(INPUT, 0, ELEMENT_BYTES), PREVIOUS, OUTPUT);
}

GENERATOR(addresses_a_missing_rank)
{
    schedule_send(schedule, RANKS, INPUT);
}

GENERATOR(never_waits)
{
    schedule_receive(schedule, PREVIOUS, OUTPUT);
    schedule_send(schedule, NEXT, INPUT);
}

GENERATOR(runs_past_the_output)
{
    schedule_copy(schedule, (struct span){AREA_OUTPUT, ELEMENT_BYTES, INPUT.bytes}, INPUT);
}

GENERATOR(uses_scratch_without_asking)
{
    schedule_copy(schedule, (struct span){AREA_SCRATCH, 0, INPUT.bytes}, INPUT);
}

GENERATOR(cuts_an_element)
{
    schedule_copy(schedule, span_slice(OUTPUT, 0, 2), span_slice(INPUT, 0, 2));
}

GENERATOR(reads_before_the_wait)
{
    schedule_receive(schedule, PREVIOUS, OUTPUT);
    schedule_reduce(schedule, schedule_scratch(schedule, INPUT.bytes), OUTPUT, INPUT);
}

/* Sound unless the output is the input. */
GENERATOR(receives_into_the_output_while_sending_the_input)
{
    schedule_exchange(schedule, NEXT, INPUT, PREVIOUS, OUTPUT);
    sum(schedule, problem, 0, 1, 2);
}

GENERATOR(overwrites_a_send)
{
    schedule_copy(schedule, OUTPUT, INPUT);
    schedule_send(schedule, NEXT, OUTPUT);
    schedule_reduce(schedule, OUTPUT, OUTPUT, INPUT);
}

GENERATOR(reads_fresh_scratch)
{
    schedule_copy(schedule, OUTPUT, schedule_scratch(schedule, OUTPUT.bytes));
}

GENERATOR(writes_the_input)
{
    schedule_reduce(schedule, INPUT, INPUT, INPUT);
}

GENERATOR(copies_over_its_source)
{
    schedule_copy(schedule, OUTPUT, INPUT);
    schedule_copy(schedule, span_slice(OUTPUT, ELEMENT_BYTES, 2 * ELEMENT_BYTES),
                  span_slice(OUTPUT, 0, 2 * ELEMENT_BYTES));
}

GENERATOR(does_nothing)
{
    (void)schedule, (void)problem;
}

GENERATOR(misplaces_blocks)
{
    const struct buffer all = collect(schedule, problem);
    for (int peer = 0; peer < RANKS; peer++)
        schedule_copy(schedule, buffer_block(&problem->output, peer), buffer_block(&all, RANKS - 1 - peer));
}

GENERATOR(writes_between_varying_blocks)
{
    if (INPUT.bytes)
        schedule_copy(schedule, span_slice(OUTPUT, 0, 1), span_slice(INPUT, 0, 1));
}

GENERATOR(sends_the_data_back_to_the_root)
{
    if (problem->rank == problem->root)
        schedule_receive(schedule, NEXT, OUTPUT);
}

GENERATOR(hears_only_one_neighbour)
{
    schedule_expect_signal(schedule, PREVIOUS);
    schedule_signal(schedule, NEXT);
    schedule_wait(schedule);
}

GENERATOR(names_different_node_roots)
{
    schedule_node_phase(schedule, COLLECTIVE_REDUCE, problem->rank, OUTPUT, INPUT);
}

GENERATOR(leaves_a_rank_out_of_a_node_phase)
{
    if (problem->rank > 0)
        schedule_node_phase(schedule, COLLECTIVE_REDUCE, 1, OUTPUT, INPUT);
}

struct example {
    const char *name;
    enum collective collective;
    generator *generate;
    unsigned traits;
    const char *complaint; /* NULL if it is sound */
};

#define CATCHES(collective, generate, traits, complaint)                                                     \
    {                                                                                                        \
        "catches_a_generator_that_" #generate, COLLECTIVE_##collective, generate, traits, complaint          \
    }
#define ACCEPTS(collective, generate, traits)                                                                \
    {                                                                                                        \
        "accepts_a_generator_that_" #generate, COLLECTIVE_##collective, generate, traits, NULL               \
    }

static struct example examples[] = {
    ACCEPTS(ALLREDUCE, sums_in_rank_order, TRAIT_RANK_ORDER | TRAIT_IN_PLACE),
    ACCEPTS(ALLREDUCE, swaps_operands, 0),
    ACCEPTS(ALLREDUCE, receives_into_the_output_while_sending_the_input, 0),
    CATCHES(ALLREDUCE, swaps_operands, TRAIT_RANK_ORDER, "not combined in rank order"),
    CATCHES(ALLREDUCE, receives_into_the_output_while_sending_the_input, TRAIT_IN_PLACE,
            "read while in flight"),
    CATCHES(ALLREDUCE, omits_a_contribution, 0, "exactly once"),
    CATCHES(ALLREDUCE, counts_a_contribution_twice, 0, "exactly once"),
    CATCHES(ALLREDUCE, starts_with_its_own_operand, 0, "combined differently"),
    CATCHES(ALLREDUCE, sends_before_anyone_receives, 0, "deadlock: rank 0 waits to send to rank 1"),
    CATCHES(ALLREDUCE, receives_from_the_wrong_rank, 0, "deadlock: rank 0 waits to receive from rank 1"),
    CATCHES(ALLREDUCE, sends_too_little, 0, "sends 4 bytes where"),
    CATCHES(ALLREDUCE, addresses_a_missing_rank, 0, "does not exist"),
    CATCHES(ALLREDUCE, never_waits, 0, "never waits"),
    CATCHES(ALLREDUCE, runs_past_the_output, 0, "output are out of bounds"),
    CATCHES(ALLREDUCE, uses_scratch_without_asking, 0, "scratch are out of bounds"),
    CATCHES(ALLREDUCE, cuts_an_element, 0, "split an element"),
    CATCHES(ALLREDUCE, reads_before_the_wait, 0, "read while in flight"),
    CATCHES(ALLREDUCE, overwrites_a_send, 0, "written while in flight"),
    CATCHES(ALLREDUCE, reads_fresh_scratch, 0, "read before being written"),
    CATCHES(ALLREDUCE, writes_the_input, 0, "input must not be written"),
    CATCHES(ALLREDUCE, copies_over_its_source, 0, "partly overlap"),
    CATCHES(ALLREDUCE, does_nothing, 0, "never written"),
    CATCHES(ALLGATHER, misplaces_blocks, 0, "wrong data"),
    CATCHES(ALLGATHERV, writes_between_varying_blocks, 0, "output must not be written"),
    CATCHES(BCAST, sends_the_data_back_to_the_root, 0, "output must not be written"),
    CATCHES(BARRIER, hears_only_one_neighbour, 0, "rank 0 can leave before rank 1 enters"),
    CATCHES(ALLREDUCE, names_different_node_roots, 0, "valid node phase"),
    CATCHES(ALLREDUCE, leaves_a_rank_out_of_a_node_phase, 0, "waits for its node"),
};

static void judge(void **state)
{
    const struct example *example = *state;
    const struct algorithm algorithm = {
        .collective = example->collective, .traits = example->traits, .generate = example->generate};
    struct made_up_job job = job_make_up((struct job_shape){RANKS, RANKS, 1, 0});
    const struct verifier_case test = {
        &(struct method){.algorithm = &algorithm}, job.topology, 0, ELEMENTS, ELEMENT_BYTES, true};
    struct error error = {""};
    const bool passed = verifier_check(&test, &error);
    job_discard(&job);
    if (example->complaint && !strstr(error.message, example->complaint))
        fail_msg("expected '%s' in '%s'", example->complaint, error.message);
    assert_int_equal(passed, !example->complaint);
}

int main(void)
{
    struct CMUnitTest tests[sizeof examples / sizeof *examples];
    for (size_t index = 0; index < sizeof tests / sizeof *tests; index++)
        tests[index] = (struct CMUnitTest){
            .name = examples[index].name, .test_func = judge, .initial_state = &examples[index]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
