/* An algorithm's name with its parameters, as tables, the database and TUTTI_FORCE spell it. */
#pragma once

#include "base/error.h"
#include "base/units.h"

#include <stddef.h>
#include <stdint.h>

enum parameter {
    PARAMETER_CHUNK,   /* bytes moved in one pipeline step */
    PARAMETER_RADIX,   /* fan-out of a tree or an exchange round */
    PARAMETER_WINDOW,  /* messages or chunks in flight */
    PARAMETER_LEADERS, /* ranks on each node that use the network */
    PARAMETER_EAGER,   /* the longest block, in bytes, that goes through shared memory instead of one copy */
    PARAMETER_SEGMENT, /* bytes of each block that are staged from or to a GPU at a time */
    PARAMETER_DEPTH,   /* staged segments in flight */
    PARAMETER_COUNT
};

/* Zero means "not given", which stands for the algorithm's preset. */
struct parameters {
    size_t value[PARAMETER_COUNT];
};

enum { ALGORITHM_NAME_CAPACITY = 32, CHOICE_TEXT_CAPACITY = 256 };

struct choice {
    char algorithm[ALGORITHM_NAME_CAPACITY]; /* lower case; "native" is the MPI's own collective */
    struct parameters parameters;
};

const char *parameter_name(enum parameter parameter);
bool parameter_is_bytes(enum parameter parameter);

/* Accepts any letter case. */
bool parameter_parse(const char *name, enum parameter *parameter);

/* A value above zero: a size or a count, as the parameter takes. Formatting returns `text`. */
bool parameter_parse_value(enum parameter parameter, const char *text, size_t *value, struct error *error);
const char *parameter_format_value(enum parameter parameter, size_t value, char text[UNITS_TEXT_CAPACITY]);

/* The text form is "bruck" or "chain:chunk=64KiB:window=4". Parsing ignores case and surrounding blanks,
 * and does not know which algorithms exist. Formatting returns `text`. */
bool choice_parse(const char *text, struct choice *choice, struct error *error);
const char *choice_format(const struct choice *choice, char text[CHOICE_TEXT_CAPACITY]);

bool choice_equals(const struct choice *a, const struct choice *b);
bool choice_is_native(const struct choice *choice);
