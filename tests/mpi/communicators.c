/* Collectives on every kind of communicator, and beside the program's other traffic.
 *
 * usage: communicators [CASE...]      on three ranks or more */
#include "tests/support/trial.h"

#include <stdlib.h>

static int world_rank(void)
{
    return job_rank(MPI_COMM_WORLD);
}

static void exercise_and_free(MPI_Comm communicator)
{
    if (communicator == MPI_COMM_NULL)
        return;
    trial_exercise(communicator, 6);
    trial_exercise(communicator, 5000);
    MPI_Comm_free(&communicator);
}

static MPI_Comm split_world(int colour, int key)
{
    MPI_Comm part;
    MPI_Comm_split(MPI_COMM_WORLD, colour, key, &part);
    return part;
}

static MPI_Comm duplicate_world(void)
{
    MPI_Comm copy;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    return copy;
}

/* Freed handles come back at once, with other members in another order. */
static void split(void)
{
    exercise_and_free(split_world(world_rank() % 2, 0));
    exercise_and_free(split_world(0, -world_rank()));
    exercise_and_free(split_world(world_rank() == 1 ? MPI_UNDEFINED : 0, 0));
    exercise_and_free(split_world(0, (int)(job_hash(7, world_rank()) >> 40)));
    trial_exercise(MPI_COMM_SELF, 6);
}

static void derived(void)
{
    MPI_Comm parent = duplicate_world(), child;
    trial_exercise(parent, 6);
    MPI_Request request;
    MPI_Comm_idup(parent, &child, &request);
    trial_exercise(parent, 6);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_free(&parent);
    exercise_and_free(child);
    MPI_Cart_create(MPI_COMM_WORLD, 1, (int[]){job_size(MPI_COMM_WORLD)}, (int[]){1}, 1, &child);
    exercise_and_free(child);
}

static void intercommunicators(void)
{
    const int side = world_rank() % 2, ranks = job_size(MPI_COMM_WORLD);
    MPI_Comm local = split_world(side, 0), inter, merged;
    MPI_Intercomm_create(local, 0, MPI_COMM_WORLD, !side, 5, &inter);
    int *gathered = job_allocate(ranks, sizeof *gathered);
    for (int round = 0; round < 12; round++) {
        const int own = world_rank() + round;
        int sum, expected = 0, news = world_rank() == 0 ? round : -1;
        MPI_Barrier(inter);
        MPI_Allgather(&own, 1, MPI_INT, gathered, 1, MPI_INT, inter);
        MPI_Allreduce(&own, &sum, 1, MPI_INT, MPI_SUM, inter);
        MPI_Bcast(&news, 1, MPI_INT, side ? 0 : world_rank() == 0 ? MPI_ROOT : MPI_PROC_NULL, inter);
        for (int remote = !side; remote < ranks; remote += 2) {
            job_require(gathered[remote / 2] == remote + round, "allgather missed the remote group");
            expected += remote + round;
        }
        job_require(sum == expected, "allreduce gave %d, not the remote group's %d", sum, expected);
        job_require(news == (side || world_rank() == 0 ? round : -1), "bcast reached the wrong group");
    }
    free(gathered);
    MPI_Intercomm_merge(inter, !side, &merged);
    exercise_and_free(merged);
    exercise_and_free(local);
    MPI_Comm_free(&inter);
}

static void wildcard_receives(void)
{
    MPI_Comm watched[] = {duplicate_world(), MPI_COMM_WORLD};
    MPI_Request requests[LENGTH(watched)];
    int received[LENGTH(watched)], matched;
    for (size_t i = 0; i < LENGTH(watched); i++)
        MPI_Irecv(&received[i], 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, watched[i], &requests[i]);
    trial_exercise(watched[0], 1);
    trial_exercise(watched[0], 5000);
    for (size_t i = 0; i < LENGTH(watched); i++) {
        MPI_Test(&requests[i], &matched, MPI_STATUS_IGNORE);
        job_require(!matched, "a collective's message matched a wildcard receive");
        MPI_Cancel(&requests[i]);
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    }
    MPI_Comm_free(&watched[0]);
}

static void messages_in_flight(void)
{
    enum { TAGS = 16 };
    MPI_Comm communicator = duplicate_world();
    const int ranks = job_size(communicator), rank = world_rank();
    MPI_Request requests[TAGS];
    int sent[TAGS], received;
    for (int tag = 0; tag < TAGS; tag++) {
        sent[tag] = 1000 + tag;
        MPI_Isend(&sent[tag], 1, MPI_INT, (rank + 1) % ranks, tag, communicator, &requests[tag]);
    }
    trial_exercise(communicator, 1);
    for (int tag = 0; tag < TAGS; tag++) {
        MPI_Recv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, communicator, MPI_STATUS_IGNORE);
        job_require(received == sent[tag], "a collective took the program's message");
    }
    for (int tag = 0; tag < TAGS; tag++)
        MPI_Wait(&requests[tag], MPI_STATUS_IGNORE);
    MPI_Comm_free(&communicator);
}

/* One rank cannot enter the collective until another, which waits inside it, has answered its message. */
static void progress(void)
{
    enum { MESSAGE_BYTES = 1 << 20 };
    char *message = job_allocate(MESSAGE_BYTES, 1);
    trial_exercise(MPI_COMM_WORLD, 6);
    for (int step = 0; step < 2 * TRIAL_COLLECTIVE_COUNT; step++) {
        const int late = step % 2;
        MPI_Request request = MPI_REQUEST_NULL;
        if (world_rank() == !late)
            MPI_Irecv(message, MESSAGE_BYTES, MPI_BYTE, late, 0, MPI_COMM_WORLD, &request);
        PMPI_Barrier(MPI_COMM_WORLD);
        if (world_rank() == late)
            MPI_Ssend(message, MESSAGE_BYTES, MPI_BYTE, !late, 0, MPI_COMM_WORLD);
        trial_run((struct trial){.collective = step / 2, .communicator = MPI_COMM_WORLD, .length = 6});
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    free(message);
}

/* The first call on a communicator, with any set-up, falls among unfinished non-blocking collectives. */
static void nonblocking_collectives(void)
{
    MPI_Comm communicator = duplicate_world();
    int one = 1, sums[2];
    MPI_Request requests[2];
    MPI_Iallreduce(&one, &sums[0], 1, MPI_INT, MPI_SUM, communicator, &requests[0]);
    MPI_Iallreduce(&one, &sums[1], 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &requests[1]);
    trial_exercise(communicator, 6);
    for (int i = 0; i < 2; i++) {
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
        job_require(sums[i] == job_size(communicator), "a non-blocking allreduce gave %d", sums[i]);
    }
    MPI_Comm_free(&communicator);
}

static int count_copy(MPI_Comm communicator, int key, void *copies, void *value, void *copy, int *keep)
{
    (void)communicator, (void)key, (void)value, (void)copy;
    ++*(int *)copies;
    *keep = 0;
    return MPI_SUCCESS;
}

static int exercise_at_deletion(MPI_Comm communicator, int key, void *value, void *state)
{
    (void)key, (void)value, (void)state;
    trial_exercise(communicator, 6);
    return MPI_SUCCESS;
}

/* Libraries hang their clean-up on attributes, set before or after the first collective. */
static void attributes(void)
{
    int copies = 0, key;
    MPI_Comm_create_keyval(count_copy, exercise_at_deletion, &key, &copies);
    for (int calls_first = 0; calls_first < 2; calls_first++) {
        MPI_Comm communicator = duplicate_world();
        if (calls_first)
            trial_exercise(communicator, 6);
        MPI_Comm_set_attr(communicator, key, NULL);
        exercise_and_free(communicator);
    }
    MPI_Comm_free_keyval(&key);
    job_require(copies == 0, "a hidden duplicate ran the program's copy callback");
    /* The callback's calls must leave nothing behind for the next owner of the handle. */
    exercise_and_free(split_world(world_rank() > 0, -world_rank()));
}

/* Here the program's attribute is older than any that the first collective adds, and is deleted after it. */
static void attribute_outlives_state(void)
{
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, exercise_at_deletion, &key, NULL);
    for (int calls_first = 0; calls_first < 2; calls_first++) {
        MPI_Comm communicator = split_world(0, world_rank());
        MPI_Comm_set_attr(communicator, key, NULL);
        if (calls_first)
            trial_exercise(communicator, 6);
        MPI_Comm_free(&communicator);
        exercise_and_free(split_world(world_rank() > 0, -world_rank()));
    }
    MPI_Comm_free_keyval(&key);
}

/* Only the members take part, and Open MPI copies the parent's attributes to them. */
static void subgroup(void)
{
    trial_exercise(MPI_COMM_WORLD, 6);
    MPI_Group world, pair;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 2, (int[]){1, 0}, &pair);
    if (world_rank() < 2) {
        MPI_Comm communicator;
        MPI_Comm_create_group(MPI_COMM_WORLD, pair, 0, &communicator);
        exercise_and_free(communicator);
    }
    MPI_Group_free(&pair);
    MPI_Group_free(&world);
    exercise_and_free(duplicate_world());
}

/* Ranks that only send can be many calls ahead of the slowest. */
static void running_ahead(void)
{
    for (int step = 0; step < 8 * 40; step++) {
        static const enum collective rooted[] = {COLLECTIVE_BCAST, COLLECTIVE_REDUCE, COLLECTIVE_GATHER,
                                                 COLLECTIVE_SCATTER};
        trial_run((struct trial){.collective = rooted[step < 160 ? step / 40 : (int)(job_hash(1, step) % 4)],
                                 .communicator = MPI_COMM_WORLD,
                                 .length = 1 + step % 7 * 50,
                                 .root = step < 160 ? 0 : step % job_size(MPI_COMM_WORLD),
                                 .seed = step});
    }
}

int main(int argc, char **argv)
{
    static const struct job_case cases[] = {
        {"split", split},
        {"derived", derived},
        {"intercommunicators", intercommunicators},
        {"wildcard_receives", wildcard_receives},
        {"messages_in_flight", messages_in_flight},
        {"progress", progress},
        {"nonblocking_collectives", nonblocking_collectives},
        {"attributes", attributes},
        {"attribute_outlives_state", attribute_outlives_state},
        {"subgroup", subgroup},
        {"running_ahead", running_ahead},
    };
    return job_run_cases(argc, argv, cases, LENGTH(cases));
}
