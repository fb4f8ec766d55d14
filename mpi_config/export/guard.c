#include "mpi_config/export/guard.h"

#include "base/ascii.h"
#include "base/shell.h"

#include <dlfcn.h>
#include <stdlib.h>

/* The dynamic loader takes the first MPI on the search path, whichever it is. */
static const char find_library[] =
    "\n    found=$(printf '%s\\n' \"${LD_LIBRARY_PATH-}\" | tr : '\\n' | while IFS= read -r folder; do\n"
    "        if ls \"$folder/\" 2>/dev/null | grep -Eq '^libmpi(ch)?\\.so\\.'; then\n"
    "            printf '%s' \"$folder/${library##*/}\"\n"
    "            break\n"
    "        fi\n"
    "    done)\n"
    "    [ -z \"$found\" ] || library=$found\n";

/* Prints the file's checksum as the script will compute it, in quotes. */
static bool print_checksum(const char *path, FILE *stream, struct error *error)
{
    char sum[64] = "";
    FILE *pipe =
        setenv("TUTTI_CHECKED_FILE", path, true) == 0 ? popen("cksum <\"$TUTTI_CHECKED_FILE\"", "re") : NULL;
    const bool has_line = pipe && fgets(sum, sizeof sum, pipe);
    const bool is_read = pipe && pclose(pipe) == 0 && has_line;
    unsetenv("TUTTI_CHECKED_FILE");
    sum[strcspn(sum, "\n")] = '\0';
    shell_quote(sum, stream);
    return is_read || error_set(error, "%s: 'cksum' cannot give its checksum", path);
}

static void print_version_check(const char *mpi, FILE *stream)
{
    const char *tool = ascii_after(mpi, "MPICH ")      ? "mpichversion"
                       : ascii_after(mpi, "Open MPI ") ? "ompi_info"
                                                       : NULL;
    if (tool)
        fprintf(stream,
                "    ! command -v %s >/dev/null || %s --version 2>&1 | head -n 1 | grep -q "
                "\"[[:space:]v]${mpi##* }\\$\" ||\n"
                "        stop \"the MPI on the PATH is not $mpi\"\n",
                tool, tool);
}

static bool print_checks(const char *const *paths, const char *mpi, bool asks_version, FILE *stream,
                         struct error *error)
{
    Dl_info library;
    if (!dladdr(dlsym(RTLD_DEFAULT, "PMPI_Get_library_version"), &library))
        return error_set(error, "cannot find the file of the MPI library");
    fputs("    stop() { printf '%s' \"$1\"; exit; }\n"
          "    expect() { [ \"$(cksum 2>/dev/null <\"$1\")\" = \"$2\" ] || stop \"$1 $3\"; }\n",
          stream);
    for (; *paths; paths++) {
        fputs("    expect ", stream);
        shell_quote(*paths, stream);
        fputc(' ', stream);
        if (!print_checksum(*paths, stream, error))
            return false;
        fputs(" 'is missing or has changed'\n", stream);
    }
    fputs("    mpi=", stream);
    shell_quote(mpi, stream);
    fputs(" library=", stream);
    shell_quote(library.dli_fname, stream);
    fprintf(stream, "%s    expect \"$library\" ", find_library);
    if (!print_checksum(library.dli_fname, stream, error))
        return false;
    fputs(" \"is not the $mpi that the rules are for\"\n", stream);
    if (asks_version)
        print_version_check(mpi, stream);
    return true;
}

char *guard_compose(const char *const *paths, const char *mpi, bool asks_version, struct error *error)
{
    char *text = NULL;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    error_format(error, "out of memory");
    const bool printed = stream && print_checks(paths, mpi, asks_version, stream, error);
    if (stream && fclose(stream) == 0 && printed)
        return text;
    free(text);
    return NULL;
}
