#include "job/shape.h"

#include "job/ranks.h"

#include <stdlib.h>
#include <string.h>

struct job_shape job_shape_create(MPI_Comm world)
{
    struct job_shape job = {.world = world, .rank = ranks_own(world), .ranks = ranks_count(world)};
    MPI_Comm node;
    PMPI_Comm_split_type(world, MPI_COMM_TYPE_SHARED, job.rank, MPI_INFO_NULL, &node);
    job.local_index = ranks_own(node);
    const int leads = job.local_index == 0;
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

MPI_Comm job_shape_select(const struct job_shape *job, struct shape shape)
{
    MPI_Comm selected;
    const bool inside = job->node < shape.nodes && job->local_index < shape.ppn;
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
