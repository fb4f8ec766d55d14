/* The worker's start: finds the subcommand and hands the arguments to it. */
#include "cli/common/command.h"
#include "cli/start/worker.h"
#include "job/job.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LAST_ORDER = 100 };

static void print_usage(FILE *stream)
{
    fputs("Usage: tutti COMMAND [OPTION...]\n"
          "Finds the fastest MPI collectives for this cluster, and runs unmodified programs on them.\n\n",
          stream);
    for (int order = 0; order <= LAST_ORDER; order++) {
        FOR_EACH_COMMAND(entry)
        {
            if ((*entry)->order == order)
                fprintf(stream, "  %-12s%s\n", (*entry)->name, (*entry)->summary);
        }
    }
    fputs("\nExamples:\n"
          "  tutti tune -o node.yaml\n"
          "  mpiexec -n 2 tutti run node.yaml -- ./program\n\n"
          "'tutti COMMAND --help' describes a command.\n",
          stream);
}

int tutti_worker_main(int argc, char **argv, const char *launcher)
{
    job_use_launcher(launcher);
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_MISUSE;
    }
    if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
        print_usage(stdout);
        return EXIT_SUCCESS;
    }
    const struct command *command = command_find(argv[1]);
    if (command)
        return command_execute(command, argc, argv);
    error_print("no command '%s'; 'tutti --help' lists them", argv[1]);
    return EXIT_MISUSE;
}
