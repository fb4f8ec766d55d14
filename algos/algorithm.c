#include "algos/algorithm.h"

#include <stdio.h>

struct choice method_choice(const struct method *method)
{
    struct choice choice = {.parameters = method->parameters};
    snprintf(choice.algorithm, sizeof choice.algorithm, "%s", method->algorithm->name);
    return choice;
}

unsigned needs_met_by(int ranks, struct shape shape)
{
    return (shape.nodes == 1 ? NEED_ONE_NODE : NEED_SEVERAL_NODES) | (shape.ppn > 1 ? NEED_SHARED_NODES : 0) |
           ((ranks & (ranks - 1)) == 0 ? NEED_POWER_OF_TWO : 0);
}

const char *need_text(enum need need)
{
    switch (need) {
    case NEED_ONE_NODE:
        return "all ranks on one node";
    case NEED_SEVERAL_NODES:
        return "several nodes";
    case NEED_SHARED_NODES:
        return "several ranks a node";
    case NEED_POWER_OF_TWO:
        return "a power-of-two rank count";
    case NEED_SHARED_MEMORY:
        return "shared memory";
    case NEED_SINGLE_COPY:
        return "single-copy access";
    case NEED_TOPOLOGY:
        return "a topology";
    case NEED_DEVICE_MEMORY:
        return "GPU buffers";
    case NEED_GPU_ON_EVERY_NODE:
        return "a GPU for every rank";
    }
    return "";
}
