/* The verifier of posts. All ranks live in one thread, so a test says exactly who enters Tutti and when.
 *
 * The rule: once a rank has started a call, no other may depend on its entering Tutti again. So all ranks
 * start, and then each must finish alone, while those after it have done nothing more. The stand-in for the
 * MPI buffers nothing, and moves a message once both ends have started it. */
#include "algos/post/post.h"
#include "algos/registry.h"
#include "algos/shm/channel.h"
#include "algos/shm/pool.h"
#include "base/budget.h"
#include "tests/support/fixed_sum.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include <cmocka.h>

enum { MOST_RANKS = 130, MOST_MESSAGES = 1 << 16, MOST_CALLS = 3 * MAILBOX_SLOTS, DEGREE = 3 };

static struct member {
    struct post_network network;
    struct arena *arena;
    struct shm *channel;
} members[MOST_RANKS];
static int ranks;
static uint16_t in_order[MOST_RANKS];
static struct arena_plan plan;
static char *segments;
static unsigned seed = 1;

static struct message {
    struct post_transfer transfer;
    int rank;
    bool is_matched;
} messages[MOST_MESSAGES];
static size_t message_count, first_open, overflows;

static int rank_of(const struct post_network *network)
{
    return (int)((const struct member *)network - members);
}

static struct message *find_open(int rank, bool receives, int peer, int tag)
{
    while (first_open < message_count && messages[first_open].is_matched)
        first_open++;
    for (struct message *message = messages + first_open; message < messages + message_count; message++)
        if (!message->is_matched && message->rank == rank && message->transfer.receives == receives &&
            message->transfer.peer == peer && message->transfer.tag == tag)
            return message;
    return NULL;
}

static void start_message(struct post_network *network, const struct post_transfer *transfer,
                          struct post_message *started)
{
    assert_true(message_count < MOST_MESSAGES);
    struct message *other = find_open(transfer->peer, !transfer->receives, rank_of(network), transfer->tag);
    messages[message_count] = (struct message){*transfer, rank_of(network), other != NULL};
    *started = (struct post_message){message_count++, .in_flight = true};
    overflows += transfer->tag == POST_OVERFLOW_TAG;
    if (!other)
        return;
    other->is_matched = true;
    assert_int_equal(transfer->bytes, other->transfer.bytes);
    memcpy((transfer->receives ? transfer : &other->transfer)->data,
           (transfer->receives ? &other->transfer : transfer)->data, transfer->bytes);
}

static void test_message(struct post_network *network, struct post_message *message)
{
    (void)network;
    message->in_flight = !messages[message->handle].is_matched;
}

static size_t probe(struct post_network *network, int peer, int tag)
{
    const struct message *sent = find_open(peer, false, rank_of(network), tag);
    return sent ? sent->transfer.bytes : 0;
}

static void make_no_progress(void *context)
{
    (void)context;
}

static void stop(void *context, const char *message)
{
    (void)context;
    fail_msg("%s", message);
}

/* Rank r sends to itself, and twice to the next rank. */
static struct neighbours *make_neighbours(int rank)
{
    struct neighbours *neighbours = malloc(sizeof *neighbours + sizeof(struct edge[2 * DEGREE]));
    struct edge *edges = neighbours->storage;
    for (int block = 0; block < DEGREE; block++) {
        edges[block] = (struct edge){block ? (rank + 1) % ranks : rank, block, block == 2};
        edges[DEGREE + block] = (struct edge){block ? (rank + ranks - 1) % ranks : rank, block, block == 2};
    }
    *neighbours =
        (struct neighbours){DEGREE, DEGREE, {.count = DEGREE, edges}, {.count = DEGREE, edges + DEGREE}};
    return neighbours;
}

static void open_job(int count, size_t cap_bytes)
{
    ranks = count;
    plan = arena_plan(ranks, cap_bytes, SIZE_MAX, false);
    plan.cap_bytes *= (size_t)ranks; /* the ranks have one budget between them */
    segments = mmap(NULL, plan.segment_bytes * (size_t)ranks, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    assert_ptr_not_equal(segments, MAP_FAILED);
    overflows = 0;
    for (int rank = 0; rank < ranks; rank++) {
        in_order[rank] = (uint16_t)rank;
        struct arena *arena = arena_attach(segments, rank, ranks, &plan, (struct place){0});
        arena->hooks = (struct arena_hooks){make_no_progress, stop, NULL};
        members[rank] = (struct member){
            {start_message, test_message, NULL, probe, true, .lock = PTHREAD_MUTEX_INITIALIZER},
            arena,
            channel_open(arena, 0, &(struct shm_members){rank, ranks, in_order, NULL, NULL})};
    }
    for (int rank = 0; rank < ranks; rank++) {
        assert_true(channel_join(members[rank].channel));
        mailbox_of(members[rank].channel)->neighbours = make_neighbours(rank);
    }
}

static void close_job(void)
{
    for (int rank = 0; rank < ranks; rank++)
        channel_close(members[rank].channel);
    for (int rank = 0; rank < ranks; rank++) {
        channel_forget_closed(members[rank].arena);
        arena_detach(members[rank].arena);
    }
    munmap(segments, plan.segment_bytes * (size_t)ranks);
}

struct rank_call {
    struct post_call call;
    struct post post;
    struct block blocks[2][MOST_RANKS];
    double *input, *output;
};

struct job_call {
    struct method method;
    const struct collective_traits *traits;
    size_t elements;
    int root;
    struct rank_call of[];
};

static int blocks_of(const struct job_call *job, enum buffer_form form)
{
    return form <= BUFFER_ONE ? (int)form : job->traits->among_neighbours ? DEGREE : ranks;
}

/* The elements in a rank's input block. Varying ones depend only on what MPI lets them depend on. */
static size_t length_of(const struct job_call *job, int from, int block)
{
    const int by_sender = job->traits->output == BUFFER_VARYING ? from : 0,
              by_receiver = job->traits->input == BUFFER_VARYING ? block : 0;
    const bool varies = job->traits->input == BUFFER_VARYING || job->traits->output == BUFFER_VARYING;
    return varies ? job->elements * (size_t)((by_sender + by_receiver + 2) % 3) / 2 : job->elements;
}

static double value(const struct job_call *job, int from, int block, size_t index)
{
    return fixed_sum_operand(from, (size_t)block * job->elements + index);
}

/* Whose input, and which block of it, belongs in one block of a rank's output. */
static struct edge origin_of(const struct job_call *job, int rank, int block)
{
    const bool is_one = job->traits->input == BUFFER_ONE;
    if (job->traits->among_neighbours)
        return (struct edge){block ? (rank + ranks - 1) % ranks : rank, .block = is_one ? 0 : block};
    return (struct edge){job->traits->output == BUFFER_ONE ? job->root : block, .block = is_one ? 0 : rank};
}

static struct post_side side_of(const struct job_call *job, enum buffer_form form, double *base,
                                const struct block *blocks)
{
    const size_t stride_bytes = form == BUFFER_ONE ? 0 : job->elements * sizeof *base;
    return (struct post_side){(char *)base, form == BUFFER_VARYING ? blocks : NULL, blocks->bytes,
                              stride_bytes};
}

static void prepare(struct job_call *job, int rank)
{
    const struct collective_traits *traits = job->traits;
    struct rank_call *own = &job->of[rank];
    const size_t block_bytes = job->elements * sizeof(double);
    own->input = calloc((size_t)blocks_of(job, traits->input) + 1, block_bytes);
    own->output = calloc((size_t)blocks_of(job, traits->output) + 1, block_bytes);
    for (int block = 0; block < blocks_of(job, traits->input); block++) {
        own->blocks[0][block] =
            (struct block){(size_t)block * block_bytes, length_of(job, rank, block) * sizeof(double)};
        for (size_t index = 0; index < job->elements; index++)
            own->input[(size_t)block * job->elements + index] = value(job, rank, block, index);
    }
    for (int block = 0; block < blocks_of(job, traits->output); block++) {
        const struct edge origin = origin_of(job, rank, block);
        own->blocks[1][block] = (struct block){(size_t)block * block_bytes,
                                               length_of(job, origin.peer, origin.block) * sizeof(double)};
    }
    own->call = (struct post_call){
        job->method.algorithm->collective,
        job->root,
        traits->sized ? block_bytes : 0,
        side_of(job, traits->input, own->input, own->blocks[0]),
        side_of(job, traits->output, own->output, own->blocks[1]),
        .reduction = traits->reduces ? reduction_find(REDUCTION_SUM, ELEMENT_DOUBLE) : NULL};
}

static struct job_call *make_call(const struct algorithm *algorithm, size_t elements)
{
    struct job_call *job = calloc(1, sizeof *job + (size_t)ranks * sizeof *job->of);
    *job = (struct job_call){method_preset(algorithm->collective, algorithm->name),
                             &collective_traits[algorithm->collective], elements,
                             collective_is_rooted(algorithm->collective) ? rand_r(&seed) % ranks : 0};
    if (job->method.parameters.value[PARAMETER_CHUNK])
        job->method.parameters.value[PARAMETER_CHUNK] = 64 + (size_t)rand_r(&seed) % 1000;
    if (job->method.parameters.value[PARAMETER_EAGER])
        job->method.parameters.value[PARAMETER_EAGER] = 1 << 10;
    for (int rank = 0; rank < ranks; rank++)
        prepare(job, rank);
    return job;
}

static void start(struct job_call *job, int rank)
{
    post_start(&job->of[rank].post, &job->of[rank].call, &job->method, members[rank].channel->mailbox,
               &members[rank].network);
}

/* It then spoils its input, as a program may. */
static void finish_alone(struct job_call *job, int rank)
{
    const struct collective_traits *traits = job->traits;
    struct rank_call *own = &job->of[rank];
    if (!post_advance(&own->post))
        fail_msg("%s on %d ranks: rank %d depends on rank %d entering Tutti again", traits->name, ranks, rank,
                 own->post.awaited);
    memset(own->input, 0xff, (size_t)blocks_of(job, traits->input) * job->elements * sizeof(double));
    const int operands = traits->prefix ? rank + (traits->prefix == PREFIX_INCLUSIVE) : ranks;
    const bool receives = operands && (!traits->output_at_root_only || rank == job->root);
    for (int block = 0; receives && block < blocks_of(job, traits->output); block++) {
        const struct edge origin = origin_of(job, rank, block);
        for (size_t index = 0; index < job->elements; index++) {
            const double expected = index >= length_of(job, origin.peer, origin.block) ? 0
                                    : traits->reduces
                                        ? fixed_sum(0, operands, (size_t)origin.block * job->elements + index)
                                        : value(job, origin.peer, origin.block, index);
            if (own->output[(size_t)block * job->elements + index] != expected)
                fail_msg("%s on %d ranks: rank %d has the wrong result", traits->name, ranks, rank);
        }
    }
}

static void free_call(struct job_call *job)
{
    for (int rank = 0; rank < ranks; rank++) {
        free(job->of[rank].input);
        free(job->of[rank].output);
    }
    free(job);
}

static void assert_no_message_is_left(void)
{
    for (int rank = 0; rank < ranks; rank++) {
        assert_true(overflow_reap(&members[rank].network));
        assert_null(members[rank].network.received.first);
    }
    for (size_t index = 0; index < message_count; index++)
        assert_true(messages[index].is_matched);
    message_count = first_open = 0;
}

/* Each rank starts all the calls before the next starts any, and finishes them last first. */
static void run_calls(const struct algorithm *algorithm, int count, size_t elements)
{
    struct job_call *jobs[MOST_CALLS];
    for (int call = 0; call < count; call++)
        jobs[call] = make_call(algorithm, elements);
    for (int turn = 0, first = rand_r(&seed) % ranks; turn < ranks; turn++)
        for (int call = 0; call < count; call++)
            start(jobs[call], (first + turn) % ranks);
    for (int turn = 0, first = rand_r(&seed) % ranks; turn < ranks; turn++)
        for (int call = count - 1; call >= 0; call--)
            finish_alone(jobs[call], (first + turn) % ranks);
    for (int call = 0; call < count; call++)
        free_call(jobs[call]);
    assert_no_message_is_left();
}

static void run_each(int count, size_t elements)
{
    for (size_t index = 0; index < registry_count(); index++)
        if (registry_at(index)->traits & TRAIT_POSTS)
            run_calls(registry_at(index), count, elements);
}

static void every_rank_can_finish_alone_and_sums_by_the_fixed_tree(void **state)
{
    (void)state;
    static const int counts[] = {2, 3, 5, 8, 13};
    for (size_t index = 0; index < sizeof counts / sizeof *counts; index++) {
        open_job(counts[index], TABLE_DEFAULT_MEMORY_BYTES);
        run_each(1, 2);
        run_each(3, 37);
        run_each(2, 2500);
        assert_int_equal(overflows, 0);
        close_job();
    }
}

static void every_rank_can_finish_alone_on_130_ranks(void **state)
{
    (void)state;
    open_job(130, 4 << 20);
    run_each(1, 2);
    close_job();
}

static void every_rank_can_finish_alone_when_its_slots_are_full(void **state)
{
    (void)state;
    open_job(4, TABLE_DEFAULT_MEMORY_BYTES);
    run_each(MOST_CALLS, 2);
    run_each(MOST_CALLS, 200);
    assert_true(overflows > 0);
    close_job();
}

static void every_rank_can_finish_alone_when_its_pool_is_full(void **state)
{
    (void)state;
    open_job(3, 256 << 10);
    run_each(MAILBOX_SLOTS / 2, pool_limit_bytes(&plan) / sizeof(double));
    assert_true(overflows > 0);
    close_job();
}

static void the_pool_grows_only_within_the_budget(void **state)
{
    (void)state;
    open_job(2, TABLE_DEFAULT_MEMORY_BYTES);
    const size_t taken_bytes = plan.cap_bytes / 2;
    assert_true(budget_take(taken_bytes, plan.cap_bytes));
    run_calls(registry_find(COLLECTIVE_IALLREDUCE, "shm_posted"), 8, (1 << 20) / sizeof(double));
    assert_true(overflows > 0);
    assert_true(taken_bytes + members[0].arena->charged_bytes + members[1].arena->charged_bytes <=
                plan.cap_bytes);
    budget_return(taken_bytes);
    close_job();
}

static void only_posts_serve_the_calls_that_return_early(void **state)
{
    (void)state;
    for (size_t index = 0; index < registry_count(); index++) {
        const struct algorithm *algorithm = registry_at(index);
        if (!collective_is_blocking(algorithm->collective))
            assert_true(algorithm_is_native(algorithm) || algorithm->traits & TRAIT_POSTS ||
                        algorithm->needs == NEED_DEVICE_MEMORY);
    }
}

static void a_barrier_ends_only_after_all_have_started(void **state)
{
    (void)state;
    open_job(5, TABLE_DEFAULT_MEMORY_BYTES);
    struct job_call *job = make_call(registry_find(COLLECTIVE_IBARRIER, "shm_posted"), 1);
    for (int rank = 0; rank < ranks; rank++) {
        for (int earlier = 0; earlier < rank; earlier++)
            assert_false(post_advance(&job->of[earlier].post));
        start(job, rank);
    }
    for (int rank = 0; rank < ranks; rank++)
        finish_alone(job, rank);
    free_call(job);
    close_job();
}

static void a_rank_needs_only_its_neighbours_to_have_started(void **state)
{
    (void)state;
    open_job(6, TABLE_DEFAULT_MEMORY_BYTES);
    struct job_call *job = make_call(registry_find(COLLECTIVE_NEIGHBOR_ALLTOALLV, "shm_posted"), 500);
    for (int rank = 0; rank < ranks; rank++) {
        start(job, rank);
        if (rank >= 2)
            finish_alone(job, rank - 1);
    }
    finish_alone(job, 0);
    finish_alone(job, ranks - 1);
    free_call(job);
    assert_no_message_is_left();
    close_job();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_rank_can_finish_alone_and_sums_by_the_fixed_tree),
        cmocka_unit_test(every_rank_can_finish_alone_on_130_ranks),
        cmocka_unit_test(every_rank_can_finish_alone_when_its_slots_are_full),
        cmocka_unit_test(every_rank_can_finish_alone_when_its_pool_is_full),
        cmocka_unit_test(the_pool_grows_only_within_the_budget),
        cmocka_unit_test(only_posts_serve_the_calls_that_return_early),
        cmocka_unit_test(a_barrier_ends_only_after_all_have_started),
        cmocka_unit_test(a_rank_needs_only_its_neighbours_to_have_started),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
