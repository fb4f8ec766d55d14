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

extern const struct command *const __start_tutti_commands[] __attribute__((visibility("hidden")));
extern const struct command *const __stop_tutti_commands[] __attribute__((visibility("hidden")));

#define FOR_EACH_COMMAND(entry)                                                                              \
    for (const struct command *const *entry = __start_tutti_commands; entry != __stop_tutti_commands; entry++)

/* Searches the commands that are linked in. Returns NULL if there is none of that name. */
const struct command *command_find(const char *name);

/* Takes the whole command line, whose argv[1] names the command. Returns its exit status. */
int command_execute(const struct command *command, int argc, char **argv);
