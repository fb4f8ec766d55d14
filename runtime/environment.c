#include "runtime/environment.h"
#include "algos/registry.h"
#include "base/ascii.h"
#include "base/hash.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct environment environment;

enum { DEFAULT_PATIENCE_SECONDS = 45 };

static const char *read_path(const char *name, char path[2 * PATH_MAX])
{
    const char *value = getenv(name);
    if (!value || !*value)
        return NULL;
    char folder[PATH_MAX];
    const bool relative = *value != '/' && getcwd(folder, sizeof folder);
    snprintf(path, (size_t)2 * PATH_MAX, "%s%s%s", relative ? folder : "", relative ? "/" : "", value);
    return path;
}

static bool read_switch(const char *name)
{
    static const char *const words[] = {"", "1", "0", "yes", "no", "true", "false", "on", "off"};
    const char *value = getenv(name);
    for (size_t index = 0; value && index < sizeof words / sizeof *words; index++)
        if (ascii_is_name(value, words[index]))
            return index % 2;
    if (value)
        error_format(&environment.complaint, "%s is ignored: use 1 or 0, not '%s'", name, value);
    return false;
}

/* One "COLLECTIVE:CHOICE" of the list. */
static bool parse_forced(const char *text, size_t length, struct method forced[], struct error *error)
{
    char item[CHOICE_TEXT_CAPACITY];
    snprintf(item, sizeof item, "%.*s", (int)length, text);
    char *colon = strchr(item, ':');
    if (!colon || length >= sizeof item)
        return error_set(error, "'%s' is not COLLECTIVE:ALGORITHM", item);
    *colon = '\0';
    item[strcspn(item, " \t")] = '\0';
    enum collective collective;
    if (!collective_parse(item, &collective))
        return error_set(error, "there is no collective '%s'; 'tutti algorithms' lists them", item);
    struct choice choice;
    return choice_parse(colon + 1, &choice, error) &&
           method_resolve(collective, &choice, &forced[collective], error);
}

static void read_forced(void)
{
    static const char separators[] = ", \t\r\n";
    const char *text = getenv("TUTTI_FORCE");
    while (text && *(text += strspn(text, separators))) {
        const size_t length = strcspn(text, ",");
        if (parse_forced(text, length, environment.forced, &environment.complaint))
            environment.any_forced = true;
        else
            error_format_prefix(&environment.complaint, "an entry of TUTTI_FORCE is ignored");
        text += length;
    }
}

enum setting { SETTING_ABSENT, SETTING_OFF, SETTING_ON };

/* One of the MPI's own switches. HPE MPT takes an empty value for "on". */
static enum setting read_mpi_switch(const char *name)
{
    static const char *const negations[] = {"0", "n", "no", "f", "false", "off", "disable", "disabled"};
    const char *value = getenv(name);
    for (size_t index = 0; value && index < sizeof negations / sizeof *negations; index++)
        if (ascii_is_name(value, negations[index]))
            return SETTING_OFF;
    return value ? SETTING_ON : SETTING_ABSENT;
}

/* The switches of Intel MPI, Open MPI's han, NVIDIA SHARP, HPE MPT and Cray MPICH. */
static bool mpi_is_reproducible(void)
{
    static const char *const names[] = {"I_MPI_CBWR",
                                        "OMPI_MCA_coll_han_reproducible",
                                        "SHARP_COLL_ENABLE_REPRODUCIBLE_MODE",
                                        "MPI_COLL_REPRODUCIBLE",
                                        "MPICH_ALLREDUCE_NO_SMP",
                                        "MPICH_REDUCE_NO_SMP"};
    for (size_t index = 0; index < sizeof names / sizeof *names; index++)
        if (read_mpi_switch(names[index]) == SETTING_ON)
            return true;
    return false;
}

static bool mpi_tolerates_aliases(void)
{
    return read_mpi_switch("MPIR_CVAR_COLL_ALIAS_CHECK") == SETTING_OFF ||
           read_mpi_switch("MPICH_COLL_ALIAS_CHECK") == SETTING_OFF ||
           read_mpi_switch("MPICH_NO_BUFFER_ALIAS_CHECK") == SETTING_ON;
}

static bool mpi_tolerates_failures(void)
{
    return read_mpi_switch("MPIR_CVAR_ENABLE_FT") == SETTING_ON ||
           read_mpi_switch("MPICH_ENABLE_FT") == SETTING_ON;
}

static double read_patience(void)
{
    const char *value = getenv("TUTTI_PATIENCE");
    long seconds = DEFAULT_PATIENCE_SECONDS;
    if (value && *value && !units_parse_count(value, 0, INT_MAX, &seconds, &environment.complaint))
        error_format_prefix(&environment.complaint, "TUTTI_PATIENCE, a number of seconds, is ignored");
    return (double)seconds;
}

static uint64_t digest_settings(void)
{
    const size_t facts[] = {registry_count(), environment.exact, environment.reproducible,
                            environment.follows_cabling, environment.profile_path != NULL};
    uint64_t digest =
        hash_add_bytes(hash_add_bytes(0, TUTTI_VERSION, sizeof TUTTI_VERSION), facts, sizeof facts);
    if (environment.table_path)
        digest = hash_add_bytes(digest, environment.table_path, strlen(environment.table_path));
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++) {
        const struct method *method = &environment.forced[collective];
        digest = hash_add(digest, method->algorithm ? registry_index(method->algorithm) : SIZE_MAX);
        digest = hash_add_bytes(digest, &method->parameters, sizeof method->parameters);
    }
    return digest;
}

void environment_read_for_tuning(void)
{
    environment.follows_cabling = read_switch("TUTTI_FOLLOW_CABLING");
}

void environment_read(void)
{
    static char table_path[2 * PATH_MAX], profile_path[2 * PATH_MAX];
    environment.process = getpid();
    environment.table_path = read_path("TUTTI_TABLE", table_path);
    environment.profile_path = read_path("TUTTI_PROFILE", profile_path);
    environment.statistics = read_switch("TUTTI_STATS");
    environment.exact = read_switch("TUTTI_EXACT") || mpi_is_reproducible();
    environment.reproducible = read_switch("TUTTI_REPRODUCIBLE") && !environment.exact;
    environment.follows_cabling = read_switch("TUTTI_FOLLOW_CABLING") && !environment.reproducible;
    environment.tolerates_aliases = mpi_tolerates_aliases();
    environment.tolerates_failures = mpi_tolerates_failures();
    environment.host_buffers_only = read_switch("TUTTI_HOST_BUFFERS");
    environment.patience_seconds = read_patience();
    read_forced();
    environment.digest = digest_settings();
}
