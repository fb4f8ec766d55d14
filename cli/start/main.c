/* The `tutti` executable, which links no MPI. It has the commands that must work without one, and hands the
 * others to the worker for the MPI in use. */
#include "cli/common/command.h"
#include "cli/start/selection.h"
#include "cli/start/worker.h"
#include "front/hooks.h"

#include <argp.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void print_version(const struct installation *installation)
{
    puts("tutti " TUTTI_VERSION);
    for (const struct installed_mpi *mpi = installation->mpis; mpi < installation->mpis + installation->count;
         mpi++)
        printf("back end %s, for %s: built with %s%s\n", mpi->abi->name, mpi->abi->title, mpi->library,
               mpi == installation->mpis ? " (the default)" : "");
}

/* A site's module preloads the runtime under this command too, which must measure the MPI as it is. */
static void disable_preloaded_runtime(void)
{
    __typeof__(tutti_front_disable) *disable = dlsym(RTLD_DEFAULT, "tutti_front_disable");
    if (disable)
        disable();
}

static int run_worker(const struct installation *installation, int argc, char **argv)
{
    disable_preloaded_runtime();
    struct selection selection;
    struct error error;
    if (!selection_load(installation, argv, &selection, &error))
        return command_fail(&error);
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/worker-%s.so", installation->folder, selection.abi->name);
    void *worker = dlopen(path, RTLD_LAZY);
    __typeof__(tutti_worker_main) *work = worker ? dlsym(worker, "tutti_worker_main") : NULL;
    if (work)
        return work(argc, argv, selection.launcher);
    error_print("%s", dlerror());
    return EXIT_FAILURE;
}

static int run(int argc, char **argv)
{
    /* "tutti help tune" and "tutti tune -h" both mean "tutti tune --help". */
    static char help_option[] = "--help";
    if (argc == 3 && (!strcmp(argv[1], "help") || !strcmp(argv[2], "-h"))) {
        argv[1] = strcmp(argv[1], "help") == 0 ? argv[2] : argv[1];
        argv[2] = help_option;
    }
    const struct command *command = argc > 1 ? command_find(argv[1]) : NULL;
    if (command)
        return command_execute(command, argc, argv);
    static struct installation installation;
    struct error error;
    if (!installation_read(&installation, &error))
        return command_fail(&error);
    if (argc < 2 || strcmp(argv[1], "--version") != 0)
        return run_worker(&installation, argc, argv);
    print_version(&installation);
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    argp_err_exit_status = EXIT_MISUSE;
    const int status = run(argc, argv);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    error_print("cannot write the output: %s", strerror(errno));
    return EXIT_FAILURE;
}
