/* Programs that break a rule of MPI, in ways that some MPI library lets pass. They must keep running, with
 * the right data, and with an error where data was lost.
 *
 * usage: tolerated [CASE...] */
#include "tests/support/trial.h"

#include <string.h>

enum { ROOM_BYTES = 300000, MOST_RANKS = 5, UNTOUCHED = 77 };

static const int lengths[] = {1, 12, 300, 5000, 70000, ROOM_BYTES};
static char in[MOST_RANKS * ROOM_BYTES], out[(MOST_RANKS + 1) * ROOM_BYTES];

static char byte_of(int from, int to, int index)
{
    return (char)(1 + (from * 31 + to * 7 + index) % 71);
}

static void fill(char *block, int from, int to, int bytes)
{
    for (int index = 0; index < bytes; index++)
        block[index] = byte_of(from, to, index);
}

static void expect_block(const char *what, const char *block, int from, int to, int sent, int room)
{
    for (int index = 0; index < room; index++)
        job_require(block[index] == (index < sent ? byte_of(from, to, index) : UNTOUCHED),
                    "%s, %d bytes into room for %d: byte %d from rank %d is wrong", what, sent, room, index,
                    from);
}

static void expect_outcome(const char *what, int status, const char *end, int sent, int room)
{
    int class;
    MPI_Error_class(status, &class);
    job_require(class == (sent > room ? MPI_ERR_TRUNCATE : MPI_SUCCESS),
                "%s, %d bytes into room for %d: error class %d", what, sent, room, class);
    for (int index = 0; index < 64; index++)
        job_require(end[index] == UNTOUCHED, "%s, %d bytes into room for %d: wrote past the buffer", what,
                    sent, room);
}

static void clear_output(int blocks, int room)
{
    memset(out, UNTOUCHED, (size_t)blocks * (size_t)room + 64);
}

/* Odd ranks have the wrong count, so that some ranks follow the root and some need not. */
static void try_one_to_all(MPI_Comm communicator, int root, int sent, int wrong_room)
{
    const int rank = job_rank(communicator),
              room = rank % 2 || job_size(communicator) == 2 ? wrong_room : sent;
    clear_output(1, room);
    fill(in, root, 0, sent);
    int status = MPI_Bcast(rank == root ? in : out, rank == root ? sent : room, MPI_CHAR, root, communicator);
    if (rank != root) {
        expect_block("bcast", out, root, 0, sent, room);
        expect_outcome("bcast", status, out + room, sent, room);
    }
    clear_output(1, room);
    for (int to = 0; to < job_size(communicator); to++)
        fill(in + to * sent, root, to, sent);
    status = MPI_Scatter(in, sent, MPI_CHAR, out, room, MPI_CHAR, root, communicator);
    expect_block("scatter", out, root, rank, sent, room);
    expect_outcome("scatter", status, out + room, sent, room);
}

static void try_gather(MPI_Comm communicator, int root, int sent, int room, bool in_place)
{
    const int rank = job_rank(communicator), ranks = job_size(communicator);
    clear_output(ranks, room);
    fill(in, rank, 0, sent);
    const int status = MPI_Gather(in_place && rank == root ? MPI_IN_PLACE : in, sent, MPI_CHAR, out, room,
                                  MPI_CHAR, root, communicator);
    for (int from = 0; rank == root && from < ranks; from++)
        expect_block("gather", out + from * room, from, 0, in_place && from == root ? 0 : sent, room);
    expect_outcome("gather", status, out + ranks * room, rank == root ? sent : 0, room);
}

static void try_all_to_all(MPI_Comm communicator, int sent, int room)
{
    const int rank = job_rank(communicator), ranks = job_size(communicator);
    for (int to = 0; to < ranks; to++)
        fill(in + to * sent, rank, to, sent);
    for (int personal = 0; personal < 2; personal++) {
        const char *name = personal ? "alltoall" : "allgather";
        clear_output(ranks, room);
        const int status =
            (personal ? MPI_Alltoall : MPI_Allgather)(in, sent, MPI_CHAR, out, room, MPI_CHAR, communicator);
        for (int from = 0; from < ranks; from++)
            expect_block(name, out + from * room, from, personal ? rank : 0, sent, room);
        expect_outcome(name, status, out + ranks * room, sent, room);
    }
}

static MPI_Comm returning_errors(void)
{
    MPI_Comm communicator;
    job_require(job_size(job_world) <= MOST_RANKS, "too many ranks");
    MPI_Comm_dup(job_world, &communicator);
    MPI_Comm_set_errhandler(communicator, MPI_ERRORS_RETURN);
    return communicator;
}

/* The senders stop short of the longest length, which the tests' table gives to the MPI. */
static void other_receive_counts(void)
{
    MPI_Comm communicator = returning_errors();
    int root = 0;
    for (size_t sent = 0; sent + 1 < LENGTH(lengths); sent++)
        for (size_t room = 0; room < LENGTH(lengths); room++) {
            root = (root + 1) % job_size(communicator);
            try_one_to_all(communicator, root, lengths[sent], lengths[room]);
            try_gather(communicator, root, lengths[sent], lengths[room], room % 2);
            try_all_to_all(communicator, lengths[sent], lengths[room]);
        }
    trial_exercise(communicator, 6);
    MPI_Comm_free(&communicator);
}

static void try_varying_counts(int longest_truncated)
{
    MPI_Comm communicator = returning_errors();
    const int rank = job_rank(communicator), ranks = job_size(communicator);
    int sends[MOST_RANKS], rooms[MOST_RANKS], from_places[MOST_RANKS], to_places[MOST_RANKS];
    for (size_t index = 0; index < 2 * (LENGTH(lengths) - 1); index++) {
        const int sent = lengths[index / 2 + index % 2], room = lengths[index / 2 + 1 - index % 2];
        if (sent > room && sent > longest_truncated)
            continue;
        for (int peer = 0; peer < ranks; peer++) {
            sends[peer] = sent, rooms[peer] = room, from_places[peer] = peer * sent,
            to_places[peer] = peer * room;
            fill(in + peer * sent, rank, peer, sent);
        }
        clear_output(ranks, room);
        int status = MPI_Gatherv(in, sent, MPI_CHAR, out, rooms, to_places, MPI_CHAR, 0, communicator);
        for (int from = 0; rank == 0 && sent < room && from < ranks; from++)
            expect_block("gatherv", out + from * room, from, 0, sent, room);
        expect_outcome("gatherv", status, out + ranks * room, rank == 0 ? sent : 0, room);
        clear_output(ranks, room);
        status = MPI_Scatterv(in, sends, from_places, MPI_CHAR, out, room, MPI_CHAR, 0, communicator);
        expect_block("scatterv", out, 0, rank, sent, sent < room ? room : 0);
        expect_outcome("scatterv", status, out + room, sent, room);
        clear_output(ranks, room);
        status =
            MPI_Alltoallv(in, sends, from_places, MPI_CHAR, out, rooms, to_places, MPI_CHAR, communicator);
        for (int from = 0; sent < room && from < ranks; from++)
            expect_block("alltoallv", out + from * room, from, rank, sent, room);
        expect_outcome("alltoallv", status, out + ranks * room, sent, room);
    }
    trial_exercise(communicator, 6);
    MPI_Comm_free(&communicator);
}

static void other_varying_counts(void)
{
    try_varying_counts(ROOM_BYTES);
}

/* MPICH raises a truncated message's error on the world, whatever its communicator. Open MPI 4.1 writes a
 * long one past its buffer. */
static void other_varying_counts_in_messages(void)
{
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
#ifdef OPEN_MPI
    try_varying_counts(300);
#else
    try_varying_counts(ROOM_BYTES);
#endif
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
}

static void skipped_empty_calls(void)
{
    MPI_Comm communicator = returning_errors();
    for (int round = 0; round < 20; round++) {
        if (job_rank(communicator) != 0) {
            MPI_Bcast(out, 0, MPI_INT, 0, communicator);
            MPI_Allreduce(in, out, 0, MPI_INT, MPI_SUM, communicator);
        }
        trial_run((struct trial){
            .collective = COLLECTIVE_ALLREDUCE, .communicator = communicator, .length = 1, .seed = round});
    }
    MPI_Comm_free(&communicator);
}

/* The root makes all its calls, on many new communicators, before the others make any. They go in reverse. */
static void short_bcasts_before_their_receivers(void)
{
    enum { COMMUNICATORS = 100, CALLS = 3, CALLS_ON_FIRST = 200 };
    MPI_Comm communicators[COMMUNICATORS];
    const int rank = job_rank(job_world);
    for (int index = 0; index < COMMUNICATORS; index++)
        MPI_Comm_dup(job_world, &communicators[index]);
    if (rank != 0)
        PMPI_Barrier(job_world);
    for (int step = 0; step < COMMUNICATORS; step++) {
        const int index = rank == 0 ? step : COMMUNICATORS - 1 - step;
        for (int call = 0; call < (index ? CALLS : CALLS_ON_FIRST); call++) {
            int value = rank == 0 ? index * 1000 + call : -1;
            MPI_Bcast(&value, 1, MPI_INT, 0, communicators[index]);
            job_require(value == index * 1000 + call, "bcast %d on communicator %d gave %d", call, index,
                        value);
        }
    }
    if (rank == 0)
        PMPI_Barrier(job_world);
    for (int index = 0; index < COMMUNICATORS; index++)
        MPI_Comm_free(&communicators[index]);
}

/* MPICH needs MPIR_CVAR_COLL_ALIAS_CHECK=0. */
static void one_buffer_on_both_sides(void)
{
    const int rank = job_rank(job_world), ranks = job_size(job_world);
    for (size_t index = 0; index + 1 < LENGTH(lengths); index++) {
        const int bytes = lengths[index], root = (int)index % ranks;
        fill(out, rank, 0, bytes);
        MPI_Allgather(out, bytes, MPI_CHAR, out, bytes, MPI_CHAR, job_world);
        for (int from = 0; from < ranks; from++)
            expect_block("allgather", out + from * bytes, from, 0, bytes, bytes);
        clear_output(ranks, bytes);
        fill(out, rank, 0, bytes);
        MPI_Gather(out, bytes, MPI_CHAR, out, bytes, MPI_CHAR, root, job_world);
        for (int from = 0; rank == root && from < ranks; from++)
            expect_block("gather", out + from * bytes, from, 0, bytes, bytes);
        for (int to = 0; to < ranks; to++)
            fill(out + to * bytes, rank, to, bytes);
        MPI_Scatter(out, bytes, MPI_CHAR, out, bytes, MPI_CHAR, root, job_world);
        expect_block("scatter", out, root, rank, bytes, bytes);
    }
}

/* Open MPI refuses this. */
static void no_type_for_no_data(void)
{
#ifndef OPEN_MPI
    const int rank = job_rank(job_world), counts[MOST_RANKS] = {4}, places[MOST_RANKS] = {0};
    fill(in, 0, 0, 4);
    MPI_Gatherv(in, rank ? 0 : 4, rank ? MPI_DATATYPE_NULL : MPI_CHAR, out, counts, places, MPI_CHAR, 0,
                job_world);
    expect_block("gatherv", out, 0, 0, 4, rank ? 0 : 4);
    MPI_Allgatherv(in, rank ? 0 : 4, rank ? MPI_DATATYPE_NULL : MPI_CHAR, out, counts, places, MPI_CHAR,
                   job_world);
    expect_block("allgatherv", out, 0, 0, 4, 4);
#endif
}

int main(int argc, char **argv)
{
    static const struct job_case cases[] = {
        {"other_receive_counts", other_receive_counts},
        {"other_varying_counts", other_varying_counts},
        {"other_varying_counts_in_messages", other_varying_counts_in_messages},
        {"skipped_empty_calls", skipped_empty_calls},
        {"short_bcasts_before_their_receivers", short_bcasts_before_their_receivers},
        {"one_buffer_on_both_sides", one_buffer_on_both_sides},
        {"no_type_for_no_data", no_type_for_no_data},
    };
    return job_run_cases(argc, argv, cases, LENGTH(cases));
}
