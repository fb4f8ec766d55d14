#include "job/shape.h"

#include "algos/shm/place.h"
#include "job/ranks.h"

#include <stdlib.h>
#include <string.h>

struct line_up {
    const struct place *places;
    uint64_t *order;
};

static const struct place *place_in_line(const void *context, int position)
{
    const struct line_up *line = context;
    return &line->places[line->order[position]];
}

/* Returns this rank's turn, and how many of the first ranks are spread. */
static int line_up(MPI_Comm node, const struct place *places, bool spreads, int *spread_count)
{
    const int count = ranks_count(node), own = ranks_own(node);
    const struct line_up line = {places, ranks_allocate((size_t)count, sizeof *line.order)};
    places_order(places, count, spreads, line.order);
    for (*spread_count = 1;
         *spread_count < count && places_are_spread(place_in_line, &line, *spread_count + 1);)
        ++*spread_count;
    int turn = 0;
    while (line.order[turn] != (uint64_t)own)
        turn++;
    free(line.order);
    return turn;
}

static void find_turns(struct job_shape *job, MPI_Comm node)
{
    const struct place own = place_of_process(ranks_own(node), &(struct error){""});
    struct place *places = ranks_allocate((size_t)ranks_count(node), sizeof own);
    PMPI_Allgather(&own, sizeof own, MPI_BYTE, places, sizeof own, MPI_BYTE, node);
    job->packed_index = line_up(node, places, false, &(int){0});
    job->spread_index = line_up(node, places, true, &job->most_spread_ppn);
    PMPI_Bcast(&job->most_spread_ppn, 1, MPI_INT, 0, job->world);
    free(places);
}

struct job_shape job_shape_create(MPI_Comm world)
{
    struct job_shape job = {.world = world, .rank = ranks_own(world), .ranks = ranks_count(world)};
    MPI_Comm node;
    PMPI_Comm_split_type(world, MPI_COMM_TYPE_SHARED, job.rank, MPI_INFO_NULL, &node);
    find_turns(&job, node);
    const int leads = ranks_own(node) == 0;
    PMPI_Scan(&leads, &job.node, 1, MPI_INT, MPI_SUM, world);
    job.node--;
    PMPI_Bcast(&job.node, 1, MPI_INT, 0, node);
    PMPI_Comm_free(&node);

    PMPI_Allreduce(&leads, &job.shape.nodes, 1, MPI_INT, MPI_SUM, world);
    job.ranks_on = ranks_allocate((size_t)job.shape.nodes, sizeof *job.ranks_on);
    job.ranks_on[job.node] = 1;
    PMPI_Allreduce(MPI_IN_PLACE, job.ranks_on, job.shape.nodes, MPI_INT, MPI_SUM, world);
    job.shape = job_shape_clamp(&job, (struct shape){job.shape.nodes, job.ranks});
    return job;
}

struct job_shape job_shape_for_planning(struct shape shape)
{
    struct job_shape job = {.world = MPI_COMM_NULL,
                            .ranks = shape.nodes * shape.ppn,
                            .shape = shape,
                            .ranks_on = ranks_allocate((size_t)shape.nodes, sizeof(int))};
    for (int node = 0; node < shape.nodes; node++)
        job.ranks_on[node] = shape.ppn;
    return job;
}

void job_shape_destroy(struct job_shape *job)
{
    free(job->ranks_on);
}

struct shape job_shape_clamp(const struct job_shape *job, struct shape shape)
{
    struct shape held = {shape.nodes < job->shape.nodes ? shape.nodes : job->shape.nodes, 1};
    for (int node = 0; node < held.nodes; node++)
        if (job->ranks_on[node] > held.ppn)
            held.ppn = job->ranks_on[node] < shape.ppn ? job->ranks_on[node] : shape.ppn;
    return held;
}

MPI_Comm job_shape_select(const struct job_shape *job, struct shape shape, bool spreads)
{
    MPI_Comm selected;
    const bool inside =
        job->node < shape.nodes && (spreads ? job->spread_index : job->packed_index) < shape.ppn;
    PMPI_Comm_split(job->world, inside ? 0 : MPI_UNDEFINED, job->rank, &selected);
    return selected;
}

void job_shape_share_text(const struct job_shape *job, char **text)
{
    int bytes = job->rank == 0 && *text ? (int)strlen(*text) + 1 : 0;
    PMPI_Bcast(&bytes, 1, MPI_INT, 0, job->world);
    if (job->rank != 0)
        *text = bytes ? ranks_allocate((size_t)bytes, 1) : NULL;
    if (bytes)
        PMPI_Bcast(*text, bytes, MPI_CHAR, 0, job->world);
}

bool job_shape_share_fabric(const struct job_shape *job, char **text, const char *name,
                            struct fabric **fabric, struct error *error)
{
    job_shape_share_text(job, text);
    return !*text || ranks_agree(job->world, fabric_parse(*text, strlen(*text), name, fabric, error), error);
}
