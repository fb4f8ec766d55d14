/* The frame of a plain MPI test program. Its own communication goes through PMPI_*, so that only the calls
 * under test reach a preloaded library. */
#pragma once

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))

/* Ends the whole job, with the message, unless the condition holds. */
#define job_require(condition, ...) ((condition) ? (void)0 : job_fail(__VA_ARGS__))

__attribute__((noreturn, format(printf, 1, 2))) void job_fail(const char *format, ...);

int job_rank(MPI_Comm communicator);
int job_size(MPI_Comm communicator);

/* Zeroed, and never NULL. */
void *job_allocate(size_t count, size_t item_bytes);

/* A whole number from the command line, or `preset` if there are too few arguments. */
long job_argument(int argc, char **argv, int index, long preset);

/* Well-mixed bits that depend only on the arguments, so that ranks draw the same "random" numbers. */
static inline uint64_t job_hash(uint64_t seed, uint64_t index)
{
    uint64_t bits = (seed ^ (seed >> 29)) * 0xbf58476d1ce4e5b9U + (index + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 31)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 32);
}

/* What a program that runs in rounds uses in place of MPI_COMM_WORLD. */
extern MPI_Comm job_world;

/* Collective. Call it with 0, 1, 2... until it returns false. Under walk.so, each list of algorithms gets a
 * round, and `job_world` is a new duplicate of the world. Otherwise there is one round, on the world. */
bool job_start_round(int round);

struct job_case {
    const char *name;
    void (*run)(void);
};

/* A whole `main`. In each round, runs the cases named on the command line, or else all, and prints "ok NAME"
 * after each. */
int job_run_cases(int argc, char **argv, const struct job_case *cases, size_t case_count);
