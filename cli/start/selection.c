#include "cli/start/selection.h"

#include "cli/start/launchers.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* argp accepts any unambiguous abbreviation. */
static const char *named_launcher(char *const *arguments)
{
    const char *command = getenv("MPIEXEC");
    for (; *arguments && strcmp(*arguments, "--") != 0; arguments++) {
        const size_t length = strcspn(*arguments, "=");
        if (length >= strlen("--la") && strncmp(*arguments, "--launcher", length) == 0)
            command = (*arguments)[length] ? *arguments + length + 1 : arguments[1];
    }
    return command && *command ? command : NULL;
}

/* A package may hold back ends for MPIs that this machine lacks. */
static const struct installed_mpi *find_default(const struct installation *installation)
{
    for (int index = 0; index < installation->count; index++)
        if (access(installation->mpis[index].library, F_OK) == 0)
            return &installation->mpis[index];
    return installation->mpis;
}

static bool load(const struct installation *installation, const char *library, const char *launcher,
                 struct selection *selection, struct error *error)
{
    void *handle = dlopen(library, RTLD_LAZY | RTLD_GLOBAL);
    if (!handle)
        return error_set(error, "cannot load the MPI: %s; load its module, or name its library in TUTTI_MPI",
                         dlerror());
    const struct abi *abi = abi_of_library(handle);
    const struct installed_mpi *installed = abi ? installation_find(installation, abi) : NULL;
    if (!installed)
        return error_set(error, "%s is %s; 'tutti --version' lists the back ends", library,
                         abi ? "an MPI for which no back end is installed" : "not an MPI that Tutti knows");
    *selection = (struct selection){abi, launcher ? launcher : installed->launcher};
    return true;
}

bool selection_load(const struct installation *installation, char *const *arguments,
                    struct selection *selection, struct error *error)
{
    const char *wanted = getenv("TUTTI_MPI");
    if (wanted && strchr(wanted, '/'))
        return load(installation, wanted, NULL, selection, error);
    const bool is_named = wanted && *wanted;
    const struct installed_mpi *mpi =
        is_named ? installation_find(installation, abi_named(wanted)) : find_default(installation);
    if (!mpi)
        return error_set(error,
                         "TUTTI_MPI is '%s', which is neither a back end that 'tutti --version' lists "
                         "nor the path of an MPI library",
                         wanted);
    struct known_launcher launcher;
    const char *command = named_launcher(arguments), *usual = mpi->launcher;
    const bool is_given =
        launchers_find_ancestor(&launcher) || (command && launchers_recognise(command, &launcher));
    if (!is_given && !launchers_recognise(usual, &launcher))
        return load(installation, mpi->library, NULL, selection, error);
    if (!is_named && installation_find(installation, launcher.abi))
        mpi = installation_find(installation, launcher.abi);
    /* One back end serves every MPI of its ABI, so the launcher's own library is taken if it is another. */
    char library[PATH_MAX];
    const bool is_other = strcmp(launcher.folder, mpi->launcher_folder) != 0 &&
                          launchers_find_library(launcher.folder, mpi->abi, library);
    const char *own_launcher = is_other ? "mpiexec" : mpi->launcher;
    return load(installation, is_other ? library : mpi->library, is_given ? own_launcher : usual, selection,
                error);
}
