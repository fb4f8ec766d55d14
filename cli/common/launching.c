#include "cli/common/launching.h"

#include "base/units.h"
#include "db/database.h"
#include "job/job.h"

#include <stdlib.h>

enum { LAUNCHER = 512, TIMEOUT, DATABASE };
enum { DEFAULT_TIMEOUT_SECONDS = 60, LONGEST_TIMEOUT_SECONDS = 24 * 3600 };

static const struct argp_option option_list[] = {
    {"launcher", LAUNCHER, "COMMAND", 0, "How to start a job, such as 'srun -N4' (default: the local cores)",
     0},
    {"timeout", TIMEOUT, "TIME", 0, "Stop a launch after this long (default: 60s)", 0},
    {"db", DATABASE, "FILE", 0, "The results database (default: " DATABASE_DEFAULT_PATH ")", 0},
    {0},
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct launching *launching = state->input;
    struct error error;
    if (key == ARGP_KEY_INIT)
        *launching = (struct launching){.timeout_seconds = DEFAULT_TIMEOUT_SECONDS,
                                        .database_path = DATABASE_DEFAULT_PATH};
    else if (key == LAUNCHER)
        launching->command = text;
    else if (key == DATABASE)
        launching->database_path = text;
    else if (key != TIMEOUT)
        return ARGP_ERR_UNKNOWN;
    else if (!units_parse_seconds(text, &launching->timeout_seconds, &error))
        argp_error(state, "--timeout: %s", error.message);
    else if (launching->timeout_seconds < 1 || launching->timeout_seconds > LONGEST_TIMEOUT_SECONDS)
        argp_error(state, "--timeout takes from 1s to 24h");
    return 0;
}

static const struct argp parser = {option_list, parse_option, .doc = NULL};
const struct argp_child launching_options[] = {{.argp = &parser}, {0}};

bool launching_open(const struct launching *launching, struct launcher *launcher, struct error *error)
{
    if (job_is_launched())
        return error_set(error, "this command starts its own jobs; run it bare, and name the launcher with "
                                "--launcher");
    if (launching->command)
        return launcher_open(launching->command, 0, launching->timeout_seconds, launcher, error);
    /* Memory and correctness can be had with more ranks than cores, which Open MPI has to be told to allow.
     */
    setenv("OMPI_MCA_rmaps_base_oversubscribe", "1", 0);
    setenv("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe", 0);
    const int cores = job_prepare_local();
    return launcher_open(job_launcher(), cores < 2 ? 2 : cores, launching->timeout_seconds, launcher, error);
}
