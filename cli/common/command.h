/* The interface of a subcommand. Each is one file in cli/, and parses its options with argp. */
#pragma once

#include "base/error.h"

enum { EXIT_MISUSE = 2 }; /* beside EXIT_SUCCESS and EXIT_FAILURE; argp's errors exit with it too */

struct command {
    const char *name, *summary;
    int order;                         /* its place in `tutti --help` */
    int (*run)(int argc, char **argv); /* argv[0] is "tutti NAME" */
};

/* Adds a subcommand to the tool. */
#define COMMAND(name, order, summary, run)                                                                   \
    static const struct command command_##name = {#name, summary, order, run};                               \
    __attribute__((used, section("tutti_commands"))) static const struct command *const entry_##name =       \
        &command_##name

/* Prints the error and returns EXIT_FAILURE. */
int command_fail(const struct error *error);
