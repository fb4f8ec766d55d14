#include "cli/start/installed.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool read_line(FILE *file, char line[PATH_MAX])
{
    if (!fgets(line, PATH_MAX, file))
        return false;
    line[strcspn(line, "\n")] = '\0';
    return true;
}

static void add_record(struct installation *installation, const char *name)
{
    char path[2 * PATH_MAX], abi_name[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s.mpi", installation->folder, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    struct installed_mpi mpi;
    const bool is_whole = read_line(file, abi_name) && read_line(file, mpi.library) &&
                          read_line(file, mpi.launcher) && read_line(file, mpi.launcher_folder);
    fclose(file);
    if (is_whole && (mpi.abi = abi_named(abi_name)) && !installation_find(installation, mpi.abi))
        installation->mpis[installation->count++] = mpi;
}

bool installation_read(struct installation *installation, struct error *error)
{
    char executable[PATH_MAX];
    if (!realpath("/proc/self/exe", executable))
        return error_set(error, "cannot find this executable through /proc/self/exe: %s", strerror(errno));
    snprintf(installation->folder, PATH_MAX, "%s/lib/tutti", dirname(dirname(executable)));
    installation->count = 0;
    add_record(installation, "default");
    for (const struct abi *abi = abis; abi < abis + ABI_COUNT; abi++)
        add_record(installation, abi->name);
    return installation->count > 0 ||
           error_set(error, "%s holds no back end; keep Tutti's bin and lib folders side by side",
                     installation->folder);
}

const struct installed_mpi *installation_find(const struct installation *installation, const struct abi *abi)
{
    for (int index = 0; index < installation->count; index++)
        if (installation->mpis[index].abi == abi)
            return &installation->mpis[index];
    return NULL;
}
