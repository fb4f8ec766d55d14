#include "profiler/cells.h"

#include "mpi/api.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

static void *tree;
static size_t cell_count;

void *profiler_require(void *allocated)
{
    if (allocated)
        return allocated;
    error_print("the profiler is out of memory");
    mpi_api_abort();
}

static int compare_keys(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct cell_key));
}

struct cell *cells_find(const struct cell_key *key)
{
    struct cell **found = tfind(key, &tree, compare_keys);
    if (found)
        return *found;
    struct cell *cell = profiler_require(malloc(sizeof *cell));
    *cell = (struct cell){.key = *key};
    profiler_require(tsearch(cell, &tree, compare_keys));
    cell_count++;
    return cell;
}

void cells_add(const struct cell *other)
{
    struct cell *cell = cells_find(&other->key);
    cell->calls += other->calls;
    cell->rank_calls += other->rank_calls;
    cell->bytes += other->bytes;
    cell->seconds += other->seconds;
    cell->compared_seconds += other->compared_seconds;
    cell->waiting_seconds += other->waiting_seconds;
}

static struct cell *next_copy;

static void copy_cell(const void *node, VISIT visit, int depth)
{
    (void)depth;
    if (visit == postorder || visit == leaf)
        *next_copy++ = **(struct cell *const *)node;
}

struct cell *cells_list(size_t *count)
{
    struct cell *list = next_copy = profiler_require(calloc(cell_count + 1, sizeof *list));
    twalk(tree, copy_cell);
    *count = cell_count;
    return list;
}
