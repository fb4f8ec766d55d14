/* Writes a ruleset in each MPI library's own file format. */
#pragma once

#include "mpi_config/export/ruleset.h"

#include <jansson.h>

/* Fails if export_save would replace a file in `folder` that an export for this make of MPI did not write. */
bool export_can_save(const struct ruleset *ruleset, const struct table_cluster *cluster, const char *folder,
                     struct error *error);

/* Writes the library's files into `folder`, an absolute path, and then the env.sh that checks and enables
 * them. A trial's script is for a job of Tutti's own, whose MPI need not be the one on the PATH. */
bool export_save(const struct ruleset *ruleset, const struct table_cluster *cluster, const char *folder,
                 bool is_trial, struct error *error);

/* Removes the files that export_save wrote, and the folder. */
void export_remove(const char *folder);

/* A file_writer for Open MPI's rule file. `context` is the ruleset. */
bool export_write_openmpi(FILE *stream, const void *context, struct error *error);

/* MPICH selects in two layers: the device layer handles a call or passes it on, and the generic layer then
 * selects an algorithm. A selection file replaces one layer's whole tree. */
enum mpich_layer { MPICH_GENERIC, MPICH_DEVICE, MPICH_LAYER_COUNT };

/* Returns the tree that is built into the loaded library, or NULL if it has none. The caller releases it with
 * json_decref. */
json_t *export_mpich_default_tree(enum mpich_layer layer);

/* Fails unless the loaded library knows every rule's algorithm. MPICH 5 accepts an unknown name, and then
 * returns from the collective without a result. */
bool export_mpich_knows_algorithms(const struct ruleset *ruleset, struct error *error);

/* Adds the rules to a layer's tree. Calls that no rule covers keep their previous selection. */
bool export_mpich_splice(json_t *tree, enum mpich_layer layer, const struct ruleset *ruleset,
                         struct error *error);
