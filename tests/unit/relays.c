/* The algorithms that relay blocks, on real bytes. Each rank is a coroutine, and no send is buffered. */
#include "algos/registry.h"
#include "tests/support/topologies.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#include <cmocka.h>

enum {
    MOST_RANKS = 70,
    MOST_FLIGHTS = 256,
    LONGEST_BYTES = 40,
    SLOT_BYTES = 48,
    STACK_BYTES = 64 * KIB,
    UNTOUCHED = 0xee
};

struct rank {
    struct schedule schedule;
    struct problem problem;
    struct block blocks[2][MOST_RANKS];
    char *areas[AREA_COUNT];
    size_t scratch_bytes, flight_count, off_node_sends;
    struct step flights[MOST_FLIGHTS]; /* unmatched, oldest first */
    bool is_done;
    ucontext_t context;
    char stack[STACK_BYTES], input[MOST_RANKS * SLOT_BYTES], output[MOST_RANKS * SLOT_BYTES];
};

static struct {
    struct rank ranks[MOST_RANKS], *running;
    const struct algorithm *algorithm;
    size_t sent[MOST_RANKS][MOST_RANKS], room[MOST_RANKS][MOST_RANKS]; /* by sender, then by receiver */
    size_t progress;
    ucontext_t scheduler;
} job;

static unsigned seed = 1;

static size_t random_below(size_t limit)
{
    return (size_t)rand_r(&seed) % limit;
}

static char *address_of(const struct rank *rank, struct span span)
{
    assert_true(span.area != AREA_SCRATCH || span.offset + span.bytes <= rank->scratch_bytes);
    return rank->areas[span.area] + span.offset;
}

static void start_message(struct rank *own, const struct step *step)
{
    struct rank *peer = &job.ranks[step->peer];
    const struct placement *placement = own->problem.placement;
    own->off_node_sends += step->kind == STEP_SEND && placement_node_of(placement, step->peer) !=
                                                          placement_node_of(placement, own->problem.rank);
    for (struct step *other = peer->flights; other < peer->flights + peer->flight_count; other++) {
        if (other->peer != own->problem.rank || other->kind == step->kind)
            continue;
        const bool sends = step->kind == STEP_SEND;
        const struct span source = sends ? step->source : other->source,
                          target = sends ? other->target : step->target;
        struct rank *receiver = sends ? peer : own;
        receiver->schedule.truncated |= source.bytes > target.bytes;
        assert_true(source.bytes <= target.bytes || target.area == AREA_OUTPUT);
        memcpy(address_of(receiver, target), address_of(sends ? own : peer, source),
               least_of(source.bytes, target.bytes));
        memmove(other, other + 1, (size_t)(peer->flights + --peer->flight_count - other) * sizeof *other);
        return;
    }
    assert_true(own->flight_count < MOST_FLIGHTS);
    own->flights[own->flight_count++] = *step;
}

static void take(struct schedule *schedule, const struct step *step)
{
    struct rank *own = (struct rank *)schedule;
    job.progress++;
    if (step->kind == STEP_COPY)
        memcpy(address_of(own, step->target), address_of(own, step->source),
               least_of(step->target.bytes, step->source.bytes));
    else if (step->kind != STEP_WAIT)
        start_message(own, step);
    while (step->kind == STEP_WAIT && own->flight_count && own->flights->ticket < step->ticket)
        swapcontext(&own->context, &job.scheduler);
}

static void act(void)
{
    struct rank *own = job.running;
    job.algorithm->generate(&own->schedule, &own->problem);
    own->is_done = true;
    job.progress++;
}

static char content(int from, int to, size_t index)
{
    return (char)((from * 31 + to * 7 + (int)index) % 199);
}

static void prepare(const struct method *method, const struct placement *placement, int rank, int root)
{
    struct rank *own = &job.ranks[rank];
    const struct collective_traits *traits = &collective_traits[method->algorithm->collective];
    const bool has_lists = rank == root || !collective_is_rooted(method->algorithm->collective);
    memset(own->output, UNTOUCHED, sizeof own->output);
    for (int peer = 0; peer < placement->ranks; peer++) {
        own->blocks[0][peer] =
            (struct block){traits->input == BUFFER_ONE ? 0 : (size_t)peer * SLOT_BYTES, job.sent[rank][peer]};
        own->blocks[1][peer] = (struct block){traits->output == BUFFER_ONE ? 0 : (size_t)peer * SLOT_BYTES,
                                              job.room[peer][rank]};
        for (size_t index = 0; index < job.sent[rank][peer]; index++)
            own->input[own->blocks[0][peer].offset + index] = content(rank, peer, index);
    }
    const struct call call = {.bytes =
                                  traits->input == BUFFER_ONE ? job.sent[rank][root] : job.room[root][rank],
                              root,
                              has_lists ? own->blocks[0] : NULL,
                              has_lists ? own->blocks[1] : NULL};
    own->problem = problem_of_call(method, &call, placement, rank);
    own->scratch_bytes = schedule_measure_scratch(method->algorithm->generate, &own->problem);
    free(own->areas[AREA_SCRATCH]);
    own->areas[AREA_INPUT] = own->input;
    own->areas[AREA_OUTPUT] = own->output;
    own->areas[AREA_SCRATCH] = memset(malloc(own->scratch_bytes), UNTOUCHED, own->scratch_bytes);
    own->schedule = (struct schedule){take, .scratch = own->areas[AREA_SCRATCH]};
    own->is_done = false;
    own->flight_count = own->off_node_sends = 0;
    getcontext(&own->context);
    own->context.uc_stack = (stack_t){.ss_sp = own->stack, .ss_size = sizeof own->stack};
    own->context.uc_link = &job.scheduler;
    makecontext(&own->context, act, 0);
}

static void run(const struct method *method, const struct placement *placement, int root)
{
    job.algorithm = method->algorithm;
    for (int rank = 0; rank < placement->ranks; rank++)
        prepare(method, placement, rank, root);
    for (size_t before = job.progress - 1; before != job.progress;) {
        before = job.progress;
        for (job.running = job.ranks; job.running < job.ranks + placement->ranks; job.running++)
            if (!job.running->is_done)
                swapcontext(&job.scheduler, &job.running->context);
    }
    for (int rank = 0; rank < placement->ranks; rank++)
        if (!job.ranks[rank].is_done || job.ranks[rank].flight_count)
            fail_msg("%s %s: rank %d of %d is stuck", collective_name(job.algorithm->collective),
                     job.algorithm->name, rank, placement->ranks);
}

/* One pair in `sparseness` has a block. */
static void draw_counts(enum collective collective, int ranks, int root, size_t sparseness,
                        size_t longest_bytes)
{
    for (int from = 0; from < ranks; from++)
        for (int to = 0; to < ranks; to++) {
            const bool may_send =
                collective == COLLECTIVE_ALLTOALLV || (collective == COLLECTIVE_GATHERV ? to : from) == root;
            job.sent[from][to] = !may_send || random_below(sparseness) ? 0
                                 : random_below(2)                     ? longest_bytes
                                                                       : 1 + random_below(longest_bytes);
            job.room[from][to] =
                job.sent[from][to] ? job.sent[from][to] + random_below(2) * random_below(8) : 0;
        }
}

static void assert_delivered(int ranks)
{
    for (int to = 0; to < ranks; to++) {
        const struct rank *own = &job.ranks[to];
        char expected[sizeof own->output];
        memset(expected, UNTOUCHED, sizeof expected);
        for (int from = 0; from < ranks; from++)
            for (size_t index = 0; index < job.sent[from][to]; index++)
                expected[own->blocks[1][from].offset + index] = content(from, to, index);
        assert_memory_equal(own->output, expected, sizeof expected);
        assert_false(own->schedule.truncated);
    }
}

static struct method random_method(const struct algorithm *algorithm)
{
    struct method method = method_preset(algorithm->collective, algorithm->name);
    size_t *value = method.parameters.value;
    value[PARAMETER_RADIX] = random_below(8) ? 2 + random_below(5) : RADIX_LIMIT;
    value[PARAMETER_LEADERS] = value[PARAMETER_LEADERS] ? 1 + random_below(4) : 0;
    value[PARAMETER_EAGER] = random_below(2) ? LONGEST_BYTES : 1 + random_below(LONGEST_BYTES);
    method.scratch_limit_bytes = random_below(2) ? 0 : (size_t)1 << random_below(17);
    return method;
}

static void every_block_arrives_whatever_the_counts_the_placement_and_the_limit(void **state)
{
    (void)state;
    for (int ranks = 1; ranks <= MOST_RANKS; ranks += 1 + ranks / 12)
        for (unsigned uneven = 0; uneven < 2; uneven++) {
            struct made_up_job made =
                job_make_up((struct job_shape){ranks, 1 + (int)random_below(6), 3, uneven * (unsigned)ranks});
            for (size_t index = 0; index < 4 * registry_count(); index++) {
                const struct algorithm *algorithm = registry_at(index / 4);
                if (!(algorithm->traits & TRAIT_RELAYS))
                    continue;
                const struct method method = random_method(algorithm);
                const int root =
                    collective_is_rooted(algorithm->collective) ? (int)random_below((size_t)ranks) : 0;
                draw_counts(algorithm->collective, ranks, root, index % 2 ? 1 : 5, LONGEST_BYTES);
                run(&method, made.topology->placement, root);
                assert_delivered(ranks);
            }
            job_discard(&made);
        }
}

static void a_block_without_room_is_reported_and_overwrites_nothing(void **state)
{
    (void)state;
    struct placement *placement = placement_create_regular(8, 2);
    const struct method method = method_named(COLLECTIVE_ALLTOALLV, "hierarchical");
    draw_counts(COLLECTIVE_ALLTOALLV, 8, 0, 1, LONGEST_BYTES);
    job.sent[1][6] = 9, job.room[1][6] = 8;
    run(&method, placement, 0);
    for (int rank = 0; rank < 8; rank++)
        assert_int_equal(job.ranks[rank].schedule.truncated, rank == 6);
    assert_int_equal((unsigned char)job.ranks[6].output[SLOT_BYTES + 8], UNTOUCHED);
    placement_destroy(placement);
}

static void short_blocks_of_a_node_share_a_few_network_messages(void **state)
{
    (void)state;
    struct placement *placement = placement_create_regular(64, 4);
    const struct method method = method_named(COLLECTIVE_ALLTOALLV, "hierarchical:radix=2");
    draw_counts(COLLECTIVE_ALLTOALLV, 64, 0, 1, LONGEST_BYTES);
    run(&method, placement, 0);
    for (int rank = 0; rank < 64; rank++)
        assert_int_equal(job.ranks[rank].off_node_sends, rank % 4 ? 0 : 4);
    placement_destroy(placement);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_block_arrives_whatever_the_counts_the_placement_and_the_limit),
        cmocka_unit_test(a_block_without_room_is_reported_and_overwrites_nothing),
        cmocka_unit_test(short_blocks_of_a_node_share_a_few_network_messages),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
