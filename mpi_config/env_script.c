#include "mpi_config/env_script.h"

#include "base/file.h"
#include "base/shell.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define HEADING "# Written by tutti %s. Source this file before the launcher.\n"

char *env_script_make_folder(const char *folder, struct error *error)
{
    char *path = NULL;
    if (asprintf(&path, "%s/", folder) < 0) {
        error_format(error, "out of memory");
        return NULL;
    }
    bool made = true;
    for (char *slash = path; made && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        made = mkdir(path, 0777) == 0 || errno == EEXIST;
        *slash = '/';
    }
    char *absolute = made ? realpath(*folder ? path : "", NULL) : NULL;
    if (!absolute)
        error_format(error, "%s: cannot make the folder: %s", folder, strerror(errno));
    free(path);
    return absolute;
}

bool env_script_can_save(const char *path, const char *command, struct error *error)
{
    char expected[128], found[128] = "";
    snprintf(expected, sizeof expected, HEADING, command);
    FILE *old = fopen(path, "r");
    const bool foreign = old && fgets(found, sizeof found, old) && strcmp(found, expected) != 0;
    if (old)
        fclose(old);
    if (foreign)
        return error_set(error, "%s: tutti %s did not write this file; remove it, or choose another -o", path,
                         command);
    return file_can_replace(path, error);
}

static bool write_script(FILE *stream, const void *context, struct error *error)
{
    (void)error;
    const struct env_script *script = context;
    fprintf(stream, HEADING "# ", script->command);
    for (const char *letter = script->comment; *letter; letter++)
        fputc(iscntrl((unsigned char)*letter) ? ' ' : *letter, stream);
    fputc('\n', stream);
    for (size_t index = 0; index < script->count; index++) {
        const char *assignment = script->assignments[index], *value = strchr(assignment, '=') + 1;
        fprintf(stream, "export %.*s", (int)(value - assignment), assignment);
        shell_quote(value, stream);
        fputc('\n', stream);
    }
    return true;
}

bool env_script_save(const char *path, const struct env_script *script, struct error *error)
{
    return file_replace(path, write_script, script, error);
}
