#include "job/launcher.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define EXPIRY_MESSAGE "tutti: a rank was still running at its time limit"

/* What a launcher gets to take its ranks down, before it is killed. */
static const double CLEAN_UP_SECONDS = 5;

bool launcher_open(const char *command, int local_ranks, double timeout_seconds, struct launcher *launcher,
                   struct error *error)
{
    *launcher = (struct launcher){.local_ranks = local_ranks, .timeout_seconds = timeout_seconds};
    const bool split = wordexp(command, &launcher->words, WRDE_NOCMD) == 0;
    if (!split || launcher->words.we_wordc == 0) {
        if (split)
            wordfree(&launcher->words);
        return error_set(error, "the launcher '%s' is not a program and its options, such as 'srun -N4'",
                         command);
    }
    launcher->tool = realpath("/proc/self/exe", NULL);
    if (launcher->tool)
        return true;
    error_format(error, "cannot find this program's own file: %s", strerror(errno));
    wordfree(&launcher->words);
    return false;
}

void launcher_close(struct launcher *launcher)
{
    wordfree(&launcher->words);
    free(launcher->tool);
}

static bool is_size_option(const char *word)
{
    return !strcmp(word, "-n") || !strcmp(word, "-np") || !strcmp(word, "--np") || !strcmp(word, "--ntasks");
}

/* `size`, unless NULL, replaces the launcher's own job size: Hydra refuses to be given two. */
static const char **command_line(const struct launcher *launcher, const char *size,
                                 const char *const *program)
{
    size_t program_count = 0, count = 0;
    while (program[program_count])
        program_count++;
    const char **words = calloc(launcher->words.we_wordc + program_count + 3, sizeof *words);
    if (!words)
        return NULL;
    bool sized = !size;
    for (size_t index = 0; index < launcher->words.we_wordc; index++) {
        const bool replace = !sized && count > 0 && is_size_option(words[count - 1]);
        words[count++] = replace ? size : launcher->words.we_wordv[index];
        sized |= replace;
    }
    if (!sized) {
        words[count++] = "-n";
        words[count++] = size;
    }
    memcpy(words + count, program, program_count * sizeof *words);
    return words;
}

_Noreturn static void become(const char *file, const char **words, int output)
{
    /* In a group of its own the job can be stopped whole, but no longer hears Ctrl-C. */
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    execvp(file, (char *const *)words);
    dprintf(STDERR_FILENO, "cannot start '%s': %s\n", file, strerror(errno));
    _exit(127);
}

static bool ends_within(pid_t child, double seconds, int *status)
{
    const struct timespec pause = {.tv_nsec = 20000000};
    for (long left = lround(seconds * 1e9 / (double)pause.tv_nsec); left >= 0; left--) {
        if (waitpid(child, status, WNOHANG) != 0)
            return true;
        nanosleep(&pause, NULL);
    }
    return false;
}

static enum launch_status await(pid_t child, double timeout_seconds)
{
    int status = 0;
    if (ends_within(child, timeout_seconds, &status))
        return status == 0 ? LAUNCH_OK : LAUNCH_CRASHED;
    kill(-child, SIGTERM);
    if (!ends_within(child, CLEAN_UP_SECONDS, &status)) {
        kill(-child, SIGKILL);
        waitpid(child, &status, 0);
    }
    return LAUNCH_HUNG;
}

/* Keeps a line without its control characters and runs of blanks, unless it is only decoration. */
static void keep_complaint(const char *line, struct launch *launch)
{
    while (*line == '[' && strstr(line, "] ")) /* a log's time and host */
        line = strstr(line, "] ") + 2;
    size_t length = 0;
    bool has_words = false;
    for (; *line && length + 1 < sizeof launch->complaint; line++) {
        const bool visible = isgraph((unsigned char)*line);
        has_words |= isalpha((unsigned char)*line) != 0;
        if (visible || (length > 0 && isgraph((unsigned char)line[1])))
            launch->complaint[length++] = (char)(visible ? *line : ' ');
    }
    launch->complaint[has_words ? length : 0] = '\0';
}

static void read_output(FILE *output, struct launch *launch)
{
    rewind(output);
    for (char line[2048]; fgets(line, sizeof line, output);) {
        const char *result = strstr(line, LAUNCH_RESULT_PREFIX);
        const bool lacks = !launch->lacks_something && strstr(line, "not available");
        if (result)
            snprintf(launch->result, sizeof launch->result, "%s", result + strlen(LAUNCH_RESULT_PREFIX));
        else if (strstr(line, EXPIRY_MESSAGE))
            launch->status = LAUNCH_HUNG;
        else if (lacks || !launch->complaint[0])
            keep_complaint(line, launch);
        launch->lacks_something |= lacks;
    }
    if (launch->status == LAUNCH_OK && !launch->result[0])
        launch->status = LAUNCH_CRASHED;
}

bool launcher_run(const struct launcher *launcher, int ranks, const char *const *program,
                  struct launch *launch, struct error *error)
{
    char size[16];
    snprintf(size, sizeof size, "%d", ranks ? ranks : launcher->local_ranks);
    const char **words = command_line(launcher, ranks || launcher->local_ranks ? size : NULL, program);
    FILE *output = words ? tmpfile() : NULL;
    const pid_t child = output ? fork() : -1;
    if (child == 0)
        become(launcher->words.we_wordv[0], words, fileno(output));
    if (child > 0) {
        *launch = (struct launch){.status = await(child, launcher->timeout_seconds)};
        read_output(output, launch);
    } else {
        error_format(error, "cannot start a job: %s", strerror(errno));
    }
    if (output)
        fclose(output);
    free(words);
    return child > 0;
}

static void expire(int signal_number)
{
    static const char message[] = EXPIRY_MESSAGE "\n";
    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    _exit(128 + signal_number);
}

void launcher_expire_after(double seconds)
{
    signal(SIGALRM, expire);
    alarm((unsigned)ceil(seconds));
}

void launcher_expire_soon(double timeout_seconds)
{
    launcher_expire_after(fmax(CLEAN_UP_SECONDS, timeout_seconds / 8));
}
