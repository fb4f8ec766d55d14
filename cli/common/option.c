#include "cli/common/option.h"

#include "base/units.h"

int option_count(struct argp_state *state, const char *name, const char *text, int least, int most)
{
    struct error error;
    long count = least;
    if (!units_parse_count(text, least, most, &count, &error))
        argp_error(state, "%s: %s", name, error.message);
    return (int)count;
}

double option_seconds(struct argp_state *state, const char *name, const char *text)
{
    struct error error;
    double seconds = 0;
    if (!units_parse_seconds(text, &seconds, &error))
        argp_error(state, "%s: %s", name, error.message);
    if (seconds == 0)
        argp_error(state, "%s: give a time above zero", name);
    return seconds;
}

void option_one_file(struct argp_state *state, const char *name, const char *text, const char **path)
{
    if (*path)
        argp_error(state, "%s takes one file; join several with cat", name);
    *path = text;
}
