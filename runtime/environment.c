#include "runtime/environment.h"
#include "algos/registry.h"
#include "base/ascii.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct environment environment;

uint64_t digest_add(uint64_t digest, const void *data, size_t bytes)
{
    for (size_t index = 0; index < bytes; index++)
        digest = (digest ^ ((const unsigned char *)data)[index]) * UINT64_C(0x100000001b3);
    return digest;
}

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

static uint64_t digest_settings(void)
{
    const size_t facts[] = {registry_count(), environment.exact, environment.profile_path != NULL};
    uint64_t digest =
        digest_add(digest_add(DIGEST_START, TUTTI_VERSION, sizeof TUTTI_VERSION), facts, sizeof facts);
    if (environment.table_path)
        digest = digest_add(digest, environment.table_path, strlen(environment.table_path));
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++) {
        const struct method *method = &environment.forced[collective];
        const size_t index = method->algorithm ? registry_index(method->algorithm) : SIZE_MAX;
        digest = digest_add(digest_add(digest, &index, sizeof index), &method->parameters,
                            sizeof method->parameters);
    }
    return digest;
}

void environment_read(void)
{
    static char table_path[2 * PATH_MAX], profile_path[2 * PATH_MAX];
    environment.process = getpid();
    environment.table_path = read_path("TUTTI_TABLE", table_path);
    environment.profile_path = read_path("TUTTI_PROFILE", profile_path);
    environment.statistics = read_switch("TUTTI_STATS");
    environment.exact = read_switch("TUTTI_EXACT");
    read_forced();
    environment.digest = digest_settings();
}
