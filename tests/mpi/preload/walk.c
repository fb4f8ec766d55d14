/* Linked with the runtime's objects into walk.so, a runtime whose TUTTI_FORCE can change within a job. WALK
 * holds the values, separated by blanks, and job_start_round steps through them. */
#include "runtime/communicator.h"
#include "runtime/environment.h"

#include <stdlib.h>
#include <string.h>

/* The runtime sets up only what is forced from the start. This needs the most. */
__attribute__((constructor)) static void start(void)
{
    setenv("TUTTI_FORCE", "barrier:hierarchical_native", 1);
}

/* Forces the round's list on communicators made from now on. Returns false after the last list. */
__attribute__((visibility("default"))) bool walk_force(int round);

bool walk_force(int round)
{
    const char *walk = getenv("WALK");
    char *lists = strdup(walk ? walk : ""), *rest;
    if (!lists)
        abort();
    const char *list = strtok_r(lists, " ", &rest);
    for (; list && round > 0; round--)
        list = strtok_r(NULL, " ", &rest);
    const bool found = list != NULL;
    if (found) {
        setenv("TUTTI_FORCE", list, 1);
        memset(environment.forced, 0, sizeof environment.forced);
        environment_read();
        /* The world keeps its rules, so they are only put out of sight. */
        const struct communicator *world = communicator_find(mpi.COMM_WORLD);
        for (struct rule_set *set = world->context->rule_sets; set; set = set->next)
            set->shape.nodes = 0;
    }
    free(lists);
    return found;
}
