#include "job/site.h"

#include "table/identity.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* "node017.example.org" and "node3" are both "node", so that their runs add up. */
static void name_after_host(char name[TABLE_NAME_CAPACITY])
{
    gethostname(name, TABLE_NAME_CAPACITY - 1);
    size_t length = strcspn(name, ".");
    while (length > 1 && strchr("0123456789-_", name[length - 1]))
        length--;
    name[length] = '\0';
}

void site_describe(const char *name, struct table_cluster *cluster)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    int length;
    PMPI_Get_library_version(version, &length);
    *cluster = (struct table_cluster){0};
    identity_describe(version, cluster);

    if (!name)
        name = getenv("SLURM_CLUSTER_NAME");
    if (name && *name)
        snprintf(cluster->name, sizeof cluster->name, "%s", name);
    else
        name_after_host(cluster->name);

    const time_t now = time(NULL);
    strftime(cluster->tuned, sizeof cluster->tuned, "%F", gmtime_r(&now, &(struct tm){0}));
}
