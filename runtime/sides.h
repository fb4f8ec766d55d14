/* Describes any call, in any form, so that the description can outlast its arguments and datatypes. */
#pragma once

#include "algos/post/post.h"
#include "algos/workspace.h"
#include "mpi/arguments.h"
#include "mpi/user_operation.h"
#include "runtime/communicator.h"

struct sides {
    struct post_call call;
    struct user_operation user; /* filled in if the call's reduction points here */
};

/* `neighbours` is NULL unless the collective is among those. The lists of blocks go to `lists`. Returns why
 * the call is left to the MPI, or FALLBACK_NONE. Call sides_close in either case. */
enum fallback sides_open(struct sides *sides, struct communicator *state, const struct arguments *a,
                         const struct neighbours *neighbours, struct scratch *lists);

static inline bool sides_have_user_operation(const struct sides *sides)
{
    return sides->call.reduction == &sides->user.operation.reduction;
}

static inline void sides_close(const struct sides *sides)
{
    views_release(&sides->call.views);
    if (sides_have_user_operation(sides))
        layout_release(sides->user.type.layout);
}
