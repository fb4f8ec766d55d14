/* What must hold of any fabric that a parser accepts. */
#pragma once

#include "fabric/plan/plan.h"
#include "probe/formats/readers.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum { CHECKED_HOST_LIMIT = 12, CHECKED_NODE_LIMIT = 2000 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline struct fabric_text fuzzed_text(const uint8_t *data, size_t size)
{
    return (struct fabric_text){{(const char *)data, (const char *)data + size}, "input"};
}

static inline void check_saves_and_reloads(const struct fabric *fabric)
{
    struct fabric *reloaded = NULL;
    struct error error;
    size_t length, second_length;
    char *text = fabric_format(fabric, &length);
    if (!fabric_parse(text, length, "saved", &reloaded, &error))
        abort();
    char *second_text = fabric_format(reloaded, &second_length);
    assert(strcmp(text, second_text) == 0);
    free(text);
    free(second_text);
    fabric_free(reloaded);
}

static inline void check_plans(const struct fabric *fabric)
{
    int hosts[CHECKED_HOST_LIMIT];
    struct plan_members members = {fabric, hosts, 0};
    for (; members.count < fabric->host_count && members.count < CHECKED_HOST_LIMIT; members.count++)
        hosts[members.count] =
            fabric_find_name(fabric, fabric->nodes[fabric->switch_count + members.count].name);
    struct plan *plan = plan_create(PLAN_ROUTED, &members);
    struct plan_score score;
    if (!plan_score(plan, &members, &score))
        abort();
    assert(score.cost >= score.bound);
    plan_free(plan);
}

static inline void check_and_free(struct fabric *fabric)
{
    if (fabric && fabric->node_count <= CHECKED_NODE_LIMIT) {
        assert(fabric_unroutable_pairs(fabric) >= 0);
        check_saves_and_reloads(fabric);
        check_plans(fabric);
    }
    fabric_free(fabric);
}
