/* A selection in each library's own words. */
#pragma once

#include "mpi_config/export/ruleset.h"

#include <jansson.h>

/* Writes the library's files into `folder`, an absolute path, and last the env.sh that switches them on. */
bool export_save(const struct ruleset *ruleset, const struct table_cluster *cluster, const char *folder,
                 struct error *error);

/* Removes such a folder, and what export_save put there. */
void export_remove(const char *folder);

/* A file_writer of Open MPI's rule file, whose context is the selection. */
bool export_write_openmpi(FILE *stream, const void *context, struct error *error);

/* MPICH decides twice: its device layer takes a call or hands it on, and the generic layer then picks an
 * algorithm. A file replaces a layer's whole tree. */
enum mpich_layer { MPICH_GENERIC, MPICH_DEVICE, MPICH_LAYER_COUNT };

/* The tree that is built into the loaded library, or NULL if it has none. The caller releases it. */
json_t *export_mpich_default_tree(enum mpich_layer layer);

/* Whether the loaded library's parser has every rule's algorithm. MPICH 5 takes a name that it lacks, and
 * then returns from the call with no result. */
bool export_mpich_knows_algorithms(const struct ruleset *ruleset, struct error *error);

/* Adds the rules to a layer's tree. Every call that they do not cover goes the way it went before. */
bool export_mpich_splice(json_t *tree, enum mpich_layer layer, const struct ruleset *ruleset,
                         struct error *error);
