/* Fabrics for cmocka tests. These fail the test rather than return NULL. */
#pragma once

#include "probe/formats/load.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* Two leaves under a spine; see the head of SAMPLE_RECORDS. */
#define SAMPLE_RECORDS "tests/fuzz/ibnetdiscover/records.txt"
#define SAMPLE_PORTS "tests/fuzz/ibnetdiscover/ports.txt"
#define SAMPLE_ROUTES "tests/fuzz/ibroute/routes.txt"
#define SAMPLE_SAVED "tests/fuzz/fabric_file/small.fabric"
#define SAMPLE_TREE "tests/fuzz/slurm/tree.conf"

#define assert_contains(text, part)                                                                          \
    do {                                                                                                     \
        if (!strstr(text, part))                                                                             \
            fail_msg("'%s' lacks '%s'", text, part);                                                         \
    } while (0)

static inline struct fabric *loaded_fabric(const char *topology_path, const char *routes_path)
{
    struct fabric *fabric = NULL;
    struct error error;
    if (!fabric_load(topology_path, routes_path, &fabric, &(struct fabric_source){0}, &error)) {
        fail_msg("%s", error.message);
        abort();
    }
    return fabric;
}

/* `source` may be NULL. */
static inline struct fabric *fabric_from(const char *text, struct fabric_source *source)
{
    struct fabric *fabric = NULL;
    struct fabric_source ignored = {0};
    struct error error;
    if (!fabric_read((struct fabric_text){scan_of(text), "f"}, &fabric, source ? source : &ignored, &error)) {
        fail_msg("%s", error.message);
        abort();
    }
    return fabric;
}

/* Frees both. */
static inline void assert_same_fabric(struct fabric *one, struct fabric *other)
{
    size_t length;
    char *one_text = fabric_format(one, &length), *other_text = fabric_format(other, &length);
    assert_string_equal(one_text, other_text);
    free(one_text);
    free(other_text);
    fabric_free(one);
    fabric_free(other);
}
