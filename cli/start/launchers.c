#include "cli/start/launchers.h"

#include <fnmatch.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wordexp.h>

/* glob's special characters must not count in the folder. */
static bool find_first(const char *folder, const char *pattern, char found[PATH_MAX])
{
    char whole[3 * PATH_MAX], *end = whole;
    for (; *folder; *end++ = *folder++)
        if (strchr("*?[{\\", *folder))
            *end++ = '\\';
    snprintf(end, PATH_MAX, "/%s", pattern);
    glob_t paths = {0};
    const bool exists = glob(whole, GLOB_BRACE, NULL, &paths) == 0;
    if (exists)
        snprintf(found, PATH_MAX, "%s", paths.gl_pathv[0]);
    globfree(&paths);
    return exists;
}

bool launchers_find_library(const char *folder, const struct abi *abi, char library[PATH_MAX])
{
    for (const char *const *name = abi->libraries; *name; name++) {
        char pattern[NAME_MAX];
        snprintf(pattern, sizeof pattern, "../{lib,lib64,lib/release,lib/*64*-linux-gnu}/%s", *name);
        if (find_first(folder, pattern, library))
            return true;
    }
    return false;
}

/* A plain mpiexec or mpirun, which may be a script, belongs to the library beside it. */
static const struct abi *abi_of_program(const char *folder, const char *name)
{
    char library[PATH_MAX];
    for (const struct abi *abi = abis; abi < abis + ABI_COUNT; abi++)
        for (const char *const *pattern = abi->launchers; *pattern; pattern++)
            if (fnmatch(*pattern, name, 0) == 0)
                return abi;
    for (const struct abi *abi = abis; abi < abis + ABI_COUNT; abi++)
        if ((!strcmp(name, "mpiexec") || !strcmp(name, "mpirun")) &&
            launchers_find_library(folder, abi, library))
            return abi;
    return NULL;
}

static bool recognise_file(const char *path, struct known_launcher *launcher)
{
    if (!realpath(path, launcher->folder))
        return false;
    char *slash = strrchr(launcher->folder, '/');
    *slash = '\0';
    return (launcher->abi = abi_of_program(launcher->folder, slash + 1)) != NULL;
}

static long parent_of(long process)
{
    char path[64], line[256];
    long parent = 0;
    snprintf(path, sizeof path, "/proc/%ld/status", process);
    FILE *status = fopen(path, "re");
    if (!status)
        return 0;
    while (fgets(line, sizeof line, status))
        if (strncmp(line, "PPid:", 5) == 0)
            parent = strtol(line + 5, NULL, 10);
    fclose(status);
    return parent;
}

bool launchers_find_ancestor(struct known_launcher *launcher)
{
    for (long process = getppid(); process > 0; process = parent_of(process)) {
        char path[64];
        snprintf(path, sizeof path, "/proc/%ld/exe", process);
        if (recognise_file(path, launcher))
            return true;
    }
    return false;
}

static bool recognise_on_path(const char *name, struct known_launcher *launcher)
{
    char path[PATH_MAX];
    for (const char *folder = getenv("PATH"), *end; folder; folder = *end ? end + 1 : NULL) {
        end = strchrnul(folder, ':');
        snprintf(path, sizeof path, "%.*s/%s", (int)(end - folder), folder, name);
        if (access(path, X_OK) == 0)
            return recognise_file(path, launcher);
    }
    return false;
}

bool launchers_recognise(const char *command, struct known_launcher *launcher)
{
    wordexp_t words;
    if (wordexp(command, &words, WRDE_NOCMD) != 0)
        return false;
    const char *program = words.we_wordc ? words.we_wordv[0] : NULL;
    const bool is_known = program && (strchr(program, '/') ? recognise_file(program, launcher)
                                                           : recognise_on_path(program, launcher));
    wordfree(&words);
    return is_known;
}
