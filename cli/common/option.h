/* Values that several commands' options take. `name` is the option's, as in "--budget". A bad value is
 * misuse, which ends the process. */
#pragma once

#include <argp.h>

int option_count(struct argp_state *state, const char *name, const char *text, int least, int most);

/* Above zero. */
double option_seconds(struct argp_state *state, const char *name, const char *text);

/* Sets `*path`, which starts as NULL. For inputs of which a second would silently replace the first. */
void option_one_file(struct argp_state *state, const char *name, const char *text, const char **path);
