#include "cli/common/command.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int command_fail(const struct error *error)
{
    error_print("%s", error->message);
    return EXIT_FAILURE;
}

const struct command *command_find(const char *name)
{
    FOR_EACH_COMMAND(entry)
    {
        if (strcmp(name, (*entry)->name) == 0)
            return *entry;
    }
    return NULL;
}

int command_execute(const struct command *command, int argc, char **argv)
{
    static char title[64];
    snprintf(title, sizeof title, "tutti %s", command->name);
    argv[1] = title;
    return command->run(argc - 1, argv + 1);
}
