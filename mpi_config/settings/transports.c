#include "mpi_config/settings/transports.h"

#include "base/ascii.h"

#include <stdio.h>
#include <stdlib.h>

#define UCX_QUIET "UCX_WARN_INVALID_CONFIG=n" /* UCX warns of each listed transport that a node lacks */

static const char *const ucx_for_gpus[] = {"cuda", "rocm", "ze", NULL};
static const char *const any_for_gpus[] = {"cuda", "rocm", "ze", "gdr", "smcuda", NULL};
static const char *const openmpi_for_hosts[] = {"ofi", "openib", "portals4", "sm",    "tcp",
                                                "uct", "ugni",   "usnic",    "vader", NULL};

static bool lists(const char *list, const char *name)
{
    for (; *(list += strspn(list, ", ")); list += strcspn(list, ", "))
        if (ascii_after(list, name) == list + strcspn(list, ", "))
            return true;
    return false;
}

static bool is_for_gpus(const char *item)
{
    for (const char *const *start = any_for_gpus; *start; start++)
        if (ascii_after(item, *start))
            return true;
    return false;
}

static void print_exclusions(const char *list, const char *if_none, FILE *stream)
{
    const char *separator = "^";
    for (; *(list += strspn(list, "^, ")); list += strcspn(list, ", "))
        if (!is_for_gpus(list)) {
            fprintf(stream, "%s%.*s", separator, (int)strcspn(list, ", "), list);
            separator = ",";
        }
    fputs(*separator == '^' ? if_none : "", stream);
}

/* Open MPI stops at a listed component that it lacks, so the list becomes one of what to leave out. */
static void print_complement(const char *list, FILE *stream)
{
    const char *separator = "^";
    const bool has_shared_memory = lists(list, "sm") || lists(list, "vader");
    for (const char *const *name = openmpi_for_hosts; *name; name++)
        if (!lists(list, *name) && !(has_shared_memory && lists("sm,vader", *name))) {
            fprintf(stream, "%s%s", separator, *name);
            separator = ",";
        }
}

/* Returns whether it named transports that a node may lack. */
static bool print_assignment(const char *assignment, FILE *stream)
{
    const char *list = ascii_skip_blanks(strchr(assignment, '=') + 1);
    const bool is_ucx = ascii_after(assignment, "UCX_TLS=");
    if (!*list || lists(list, "all") || (!is_ucx && !ascii_after(assignment, "OMPI_MCA_btl="))) {
        fputs(assignment, stream);
        return false;
    }
    fprintf(stream, "%.*s=", (int)strcspn(assignment, "="), assignment);
    if (*list == '^' || !is_ucx) {
        *list == '^' ? print_exclusions(list, is_ucx ? "all" : "", stream) : print_complement(list, stream);
        return false;
    }
    fputs(list, stream);
    for (const char *const *name = ucx_for_gpus; *name; name++)
        if (!lists(list, *name))
            fprintf(stream, ",%s", *name);
    return true;
}

bool transports_keep_gpus(const struct setting *setting, struct setting *copy, struct error *error)
{
    bool needs_quiet = false;
    *copy = *setting;
    for (copy->assignment_count = 0; copy->assignment_count < setting->assignment_count;) {
        char *text = NULL;
        size_t length;
        FILE *stream = open_memstream(&text, &length);
        if (!stream)
            return error_set(error, "out of memory");
        needs_quiet |= print_assignment(setting->assignments[copy->assignment_count], stream);
        const bool is_whole = fclose(stream) == 0;
        copy->assignments[copy->assignment_count++] = text;
        if (!is_whole)
            return error_set(error, "out of memory");
    }
    return !needs_quiet || (copy->assignments[copy->assignment_count++] = strdup(UCX_QUIET)) ||
           error_set(error, "out of memory");
}

bool transports_may_lose_gpus(const char *assignment)
{
    const char *layer = ascii_after(assignment, "OMPI_MCA_pml=");
    return (layer && (*layer == '^') == lists(layer + (*layer == '^'), "ucx")) ||
           ascii_after(assignment, "FI_PROVIDER=");
}
