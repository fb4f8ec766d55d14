#include "table/choice.h"

#include "base/ascii.h"

#include <limits.h>
#include <stdio.h>

static const struct {
    const char *name;
    bool is_bytes;
} known[PARAMETER_COUNT] = {
    [PARAMETER_CHUNK] = {"chunk", true},    [PARAMETER_RADIX] = {"radix", false},
    [PARAMETER_WINDOW] = {"window", false}, [PARAMETER_LEADERS] = {"leaders", false},
    [PARAMETER_EAGER] = {"eager", true},    [PARAMETER_SEGMENT] = {"segment", true},
    [PARAMETER_DEPTH] = {"depth", false},
};

const char *parameter_name(enum parameter parameter)
{
    return known[parameter].name;
}

bool parameter_is_bytes(enum parameter parameter)
{
    return known[parameter].is_bytes;
}

bool parameter_parse(const char *name, enum parameter *parameter)
{
    for (enum parameter candidate = 0; candidate < PARAMETER_COUNT; candidate++)
        if (ascii_is_name(name, known[candidate].name)) {
            *parameter = candidate;
            return true;
        }
    return false;
}

bool parameter_parse_value(enum parameter parameter, const char *text, size_t *value, struct error *error)
{
    size_t bytes = 0;
    long count = 0;
    if (parameter_is_bytes(parameter) ? !units_parse_bytes(text, &bytes, error)
                                      : !units_parse_count(text, 1, INT_MAX, &count, error))
        return error_prefix(error, "%s", parameter_name(parameter));
    if (!bytes && !count)
        return error_set(error, "%s cannot be 0; leave it out for the preset", parameter_name(parameter));
    *value = bytes ? bytes : (size_t)count;
    return true;
}

const char *parameter_format_value(enum parameter parameter, size_t value, char text[UNITS_TEXT_CAPACITY])
{
    if (parameter_is_bytes(parameter))
        return units_format_bytes(value, text);
    snprintf(text, UNITS_TEXT_CAPACITY, "%zu", value);
    return text;
}

static bool parse_name(const char *text, char name[ALGORITHM_NAME_CAPACITY], struct error *error)
{
    const char *start = ascii_skip_blanks(text);
    const size_t length = strspn(start, ASCII_LETTERS ASCII_DIGITS "_-+.");
    if (!length || length >= ALGORITHM_NAME_CAPACITY || *ascii_skip_blanks(start + length))
        return error_set(error, "'%.60s' is not an algorithm's name; 'tutti algorithms' lists them", text);
    for (size_t index = 0; index < length; index++)
        name[index] = ascii_lower(start[index]);
    name[length] = '\0';
    return true;
}

static bool parse_setting(char *text, struct parameters *parameters, struct error *error)
{
    const char *name = strsep(&text, "=");
    enum parameter parameter;
    if (!parameter_parse(name, &parameter))
        return error_set(error, "there is no parameter '%.60s'; 'tutti algorithms' lists them", name);
    if (!text)
        return error_set(error, "%s has no value; write %s=VALUE", name, name);
    if (parameters->value[parameter])
        return error_set(error, "%s is given twice; remove one", parameter_name(parameter));
    return parameter_parse_value(parameter, text, &parameters->value[parameter], error);
}

bool choice_parse(const char *text, struct choice *choice, struct error *error)
{
    char copy[CHOICE_TEXT_CAPACITY], *rest = copy;
    if (strlen(text) >= sizeof copy)
        return error_set(error, "'%.60s...' is too long for an algorithm and its parameters", text);
    memcpy(copy, text, strlen(text) + 1);
    struct choice parsed = {0};
    if (!parse_name(strsep(&rest, ":"), parsed.algorithm, error))
        return false;
    while (rest)
        if (!parse_setting(strsep(&rest, ":"), &parsed.parameters, error))
            return false;
    *choice = parsed;
    return true;
}

const char *choice_format(const struct choice *choice, char text[CHOICE_TEXT_CAPACITY])
{
    snprintf(text, CHOICE_TEXT_CAPACITY, "%s", choice->algorithm);
    for (enum parameter parameter = 0; parameter < PARAMETER_COUNT; parameter++)
        if (choice->parameters.value[parameter]) {
            char value[UNITS_TEXT_CAPACITY];
            const size_t used = strlen(text);
            snprintf(text + used, CHOICE_TEXT_CAPACITY - used, ":%s=%s", parameter_name(parameter),
                     parameter_format_value(parameter, choice->parameters.value[parameter], value));
        }
    return text;
}

bool choice_equals(const struct choice *a, const struct choice *b)
{
    return strcmp(a->algorithm, b->algorithm) == 0 &&
           memcmp(a->parameters.value, b->parameters.value, sizeof a->parameters.value) == 0;
}

bool choice_is_native(const struct choice *choice)
{
    return strcmp(choice->algorithm, "native") == 0;
}
