/* What a post publishes: a list of parts, and then their data. */
#pragma once

#include <stdint.h>

enum { RECORD_ANY_READER = -1 };
#define RECORD_BY_MESSAGE UINT32_MAX

struct record_part {
    int32_t reader;
    uint32_t offset,
        bytes; /* from the start of the record; a long block has RECORD_BY_MESSAGE for its length */
};

struct record {
    uint32_t count;
    struct record_part parts[];
};
