/* tutti algorithms: the registry, one line per algorithm. */
#include "algos/registry.h"
#include "cli/common/command.h"

#include <argp.h>
#include <stdlib.h>

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    collective_set *wanted = state->input;
    enum collective collective;
    if (key != ARGP_KEY_ARG)
        return ARGP_ERR_UNKNOWN;
    if (collective_parse(argument, &collective))
        *wanted |= collective_bit(collective);
    else
        argp_error(state, "there is no collective '%s'; 'tutti algorithms' lists them", argument);
    return 0;
}

static const struct argp arguments = {
    .parser = parse_option,
    .args_doc = "[COLLECTIVE...]",
    .doc = "Lists the algorithms, a line each: the collective, the name, each parameter with its preset and "
           "range, and what the algorithm needs. Tables and TUTTI_FORCE use these names."
           "\vExamples:\n"
           "  tutti algorithms\n"
           "  tutti algorithms bcast allreduce",
};

static void print_parameters(const struct algorithm *algorithm)
{
    for (enum parameter parameter = 0; parameter < PARAMETER_COUNT; parameter++) {
        const struct parameter_range *range = &algorithm->parameters[parameter];
        char preset[UNITS_TEXT_CAPACITY], minimum[UNITS_TEXT_CAPACITY], maximum[UNITS_TEXT_CAPACITY];
        if (range->preset)
            printf("  %s=%s (%s to %s)", parameter_name(parameter),
                   parameter_format_value(parameter, range->preset, preset),
                   parameter_format_value(parameter, range->minimum, minimum),
                   range->maximum == SIZE_MAX ? "max"
                                              : parameter_format_value(parameter, range->maximum, maximum));
    }
}

static void print_limits(const struct algorithm *algorithm)
{
    const char *separator = "  needs ";
    for (unsigned need = 1; need && need <= algorithm->needs; need <<= 1)
        if (algorithm->needs & need) {
            printf("%s%s", separator, need_text(need));
            separator = ", ";
        }
    if (algorithm_is_native(algorithm))
        fputs("  the MPI's own collective", stdout);
    else if (collective_traits[algorithm->collective].reduces && algorithm->generate &&
             !(algorithm->traits & TRAIT_RANK_ORDER))
        printf("%sa commutative operation", separator);
}

static void print_algorithm(const struct algorithm *algorithm)
{
    printf("%s %s", collective_name(algorithm->collective), algorithm->name);
    print_parameters(algorithm);
    print_limits(algorithm);
    putchar('\n');
}

static int run(int argc, char **argv)
{
    collective_set wanted = 0;
    argp_parse(&arguments, argc, argv, 0, NULL, &wanted);
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++)
        for (size_t index = 0; index < registry_count(); index++)
            if (registry_at(index)->collective == collective &&
                (!wanted || wanted & collective_bit(collective)))
                print_algorithm(registry_at(index));
    return EXIT_SUCCESS;
}

COMMAND(algorithms, 60, "list the algorithms, with their parameters and limits", run);
