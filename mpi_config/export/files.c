#include "mpi_config/export/files.h"

#include "base/file.h"
#include "mpi_config/env_script.h"
#include "mpi_config/export/guard.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum file { FILE_MPICH_GENERIC, FILE_MPICH_DEVICE, FILE_OPENMPI, FILE_SCRIPT, FILE_COUNT };

static const struct {
    const char *name, *variable;
} files[FILE_COUNT] = {
    [FILE_MPICH_GENERIC] = {"mpich.json", "MPIR_CVAR_COLL_SELECTION_TUNING_JSON_FILE"},
    [FILE_MPICH_DEVICE] = {"mpich-ch4.json", "MPIR_CVAR_CH4_COLL_SELECTION_TUNING_JSON_FILE"},
    [FILE_OPENMPI] = {"openmpi.rules", "OMPI_MCA_coll_tuned_dynamic_rules_filename"},
    [FILE_SCRIPT] = {"env.sh", NULL},
};

enum { ASSIGNMENT_CAPACITY = PATH_MAX + 128 };

struct output {
    const char *folder;
    char texts[FILE_COUNT][ASSIGNMENT_CAPACITY];
    const char *assignments[FILE_COUNT];
    size_t count;
    const char *paths[FILE_COUNT]; /* of the files written, ended by NULL */
    size_t path_count;
};

static const char *path_of(const char *folder, enum file file, char path[ASSIGNMENT_CAPACITY])
{
    snprintf(path, ASSIGNMENT_CAPACITY, "%s/%s", folder, files[file].name);
    return path;
}

static bool save_file(struct output *output, enum file file, file_writer *writer, const void *context,
                      struct error *error)
{
    char path[ASSIGNMENT_CAPACITY];
    snprintf(output->texts[file], ASSIGNMENT_CAPACITY, "%s=%s/%s", files[file].variable, output->folder,
             files[file].name);
    output->assignments[output->count++] = output->texts[file];
    output->paths[output->path_count++] = strchr(output->texts[file], '=') + 1;
    return file_replace(path_of(output->folder, file, path), writer, context, error);
}

static bool write_tree(FILE *stream, const void *tree, struct error *error)
{
    return (json_dumpf(tree, stream, JSON_INDENT(1)) == 0 && fputc('\n', stream) != EOF) ||
           error_set(error, "cannot write MPICH's selection tree");
}

static bool save_mpich(struct output *output, const struct ruleset *ruleset, struct error *error)
{
    if (!export_mpich_knows_algorithms(ruleset, error))
        return false;
    for (enum mpich_layer layer = 0; layer < MPICH_LAYER_COUNT; layer++) {
        json_t *tree = export_mpich_default_tree(layer);
        if (!tree && layer == MPICH_GENERIC)
            return error_set(error, "this MPI holds no selection tree to add rules to; MPICH 4 and later do");
        if (!tree) {
            output->assignments[output->count++] = "MPIR_CVAR_DEVICE_COLLECTIVES=none";
            continue;
        }
        const bool saved = export_mpich_splice(tree, layer, ruleset, error) &&
                           save_file(output, layer == MPICH_GENERIC ? FILE_MPICH_GENERIC : FILE_MPICH_DEVICE,
                                     write_tree, tree, error);
        json_decref(tree);
        if (!saved)
            return false;
    }
    return true;
}

static bool save_openmpi(struct output *output, const struct ruleset *ruleset, struct error *error)
{
    output->assignments[output->count++] = "OMPI_MCA_coll_tuned_use_dynamic_rules=1";
    return save_file(output, FILE_OPENMPI, export_write_openmpi, ruleset, error);
}

bool export_can_save(const struct ruleset *ruleset, const struct table_cluster *cluster, const char *folder,
                     struct error *error)
{
    char script[ASSIGNMENT_CAPACITY], path[ASSIGNMENT_CAPACITY];
    if (!env_script_can_save(path_of(folder, FILE_SCRIPT, script), "export", cluster->mpi, error))
        return false;
    for (enum file file = 0; !file_has_contents(script) && file < FILE_SCRIPT; file++)
        if ((file == FILE_OPENMPI) == (ruleset->library != &native_mpich) &&
            file_has_contents(path_of(folder, file, path)))
            return error_set(
                error, "%s: tutti export did not write this file; remove it, or choose another -o", path);
    return true;
}

bool export_save(const struct ruleset *ruleset, const struct table_cluster *cluster, const char *folder,
                 bool is_trial, struct error *error)
{
    struct output output = {.folder = folder};
    if (!(ruleset->library == &native_mpich ? save_mpich : save_openmpi)(&output, ruleset, error))
        return false;
    char comment[4 * TABLE_NAME_CAPACITY], path[ASSIGNMENT_CAPACITY];
    snprintf(comment, sizeof comment, "Collective algorithms for %s on cluster %s, with %s.", cluster->mpi,
             cluster->name, cluster->cpu);
    char *guard = guard_compose(output.paths, cluster->mpi, !is_trial, error);
    const struct env_script script = {"export", comment, output.assignments, output.count, guard};
    const bool saved = guard && env_script_save(path_of(folder, FILE_SCRIPT, path), &script, error);
    free(guard);
    return saved;
}

void export_remove(const char *folder)
{
    char path[ASSIGNMENT_CAPACITY];
    for (enum file file = 0; file < FILE_COUNT; file++)
        unlink(path_of(folder, file, path));
    rmdir(folder);
}
