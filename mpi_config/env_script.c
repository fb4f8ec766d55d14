#include "mpi_config/env_script.h"

#include "base/file.h"
#include "base/shell.h"

#include <ctype.h>
#include <string.h>

#define HEADING "# Written by tutti %s. Source this file before the launcher.\n"

bool env_script_can_save(const char *path, const char *command, const char *mpi, struct error *error)
{
    char expected[128], found[128] = "", comment[512] = "";
    snprintf(expected, sizeof expected, HEADING, command);
    FILE *old = fopen(path, "r");
    const bool foreign = old && fgets(found, sizeof found, old) && strcmp(found, expected) != 0;
    const bool has_comment = old && fgets(comment, sizeof comment, old);
    if (old)
        fclose(old);
    if (foreign)
        return error_set(error, "%s: tutti %s did not write this file; remove it, or choose another -o", path,
                         command);
    const char *version = strrchr(mpi, ' ');
    if (has_comment && version && !memmem(comment, strlen(comment), mpi, (size_t)(version - mpi)))
        return error_set(error, "%s is for another MPI than %s; give each its own -o", path, mpi);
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
    if (script->guard)
        fprintf(stream,
                "tutti_fault=$(\n%s) || tutti_fault='its checks could not run'\nif [ -n \"$tutti_fault\" ]; "
                "then\n"
                "    printf 'tutti: env.sh sets nothing, so the MPI keeps its defaults: %%s. Export "
                "again.\\n' \"$tutti_fault\" >&2\n"
                "else\n",
                script->guard);
    for (size_t index = 0; index < script->count; index++) {
        const char *assignment = script->assignments[index], *value = strchr(assignment, '=') + 1;
        fprintf(stream, "export %.*s", (int)(value - assignment), assignment);
        shell_quote(value, stream);
        fputc('\n', stream);
    }
    fputs(script->guard ? "fi\nunset tutti_fault\n" : "", stream);
    return true;
}

bool env_script_save(const char *path, const struct env_script *script, struct error *error)
{
    return file_replace(path, write_script, script, error);
}
