#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void error_format(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

void error_format_prefix(struct error *error, const char *format, ...)
{
    struct error place;
    const struct error cause = *error;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(place.message, sizeof place.message, format, arguments);
    va_end(arguments);
    error_format(error, "%s: %s", place.message, cause.message);
}

void error_print(const char *format, ...)
{
    char line[2 * sizeof(struct error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    fprintf(stderr, "tutti: %s\n", line);
}
