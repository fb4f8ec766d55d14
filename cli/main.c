/* Finds the subcommand and hands the arguments to it. */
#include "cli/common/command.h"

#include <argp.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern const struct command *const __start_tutti_commands[] __attribute__((weak));
extern const struct command *const __stop_tutti_commands[] __attribute__((weak));

#define FOR_EACH_COMMAND(entry)                                                                              \
    for (const struct command *const *entry = __start_tutti_commands; entry != __stop_tutti_commands; entry++)

enum { LAST_ORDER = 100 };

int command_fail(const struct error *error)
{
    error_print("%s", error->message);
    return EXIT_FAILURE;
}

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

static int run(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_MISUSE;
    }
    /* "tutti help tune" and "tutti tune -h" both mean "tutti tune --help". */
    static char help_option[] = "--help";
    if (argc == 3 && (!strcmp(argv[1], "help") || !strcmp(argv[2], "-h"))) {
        argv[1] = strcmp(argv[1], "help") == 0 ? argv[2] : argv[1];
        argv[2] = help_option;
    }
    if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
        print_usage(stdout);
        return EXIT_SUCCESS;
    }
    if (!strcmp(argv[1], "--version")) {
        puts("tutti " TUTTI_VERSION);
        return EXIT_SUCCESS;
    }
    FOR_EACH_COMMAND(entry)
    {
        if (strcmp(argv[1], (*entry)->name) == 0) {
            static char title[64];
            snprintf(title, sizeof title, "tutti %s", (*entry)->name);
            argv[1] = title;
            return (*entry)->run(argc - 1, argv + 1);
        }
    }
    error_print("no command '%s'; 'tutti --help' lists them", argv[1]);
    return EXIT_MISUSE;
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
