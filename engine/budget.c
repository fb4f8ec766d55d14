#include "engine/budget.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { CACHE_LINE_BYTES = 64 };

static _Atomic size_t taken_bytes;

bool budget_take(size_t bytes, size_t cap_bytes)
{
    size_t before = taken_bytes;
    do {
        if (bytes > cap_bytes || before > cap_bytes - bytes)
            return false;
    } while (!atomic_compare_exchange_weak(&taken_bytes, &before, before + bytes));
    return true;
}

void budget_return(size_t bytes)
{
    taken_bytes -= bytes;
}

char *scratch_reserve(struct scratch *scratch, size_t bytes)
{
    if (scratch->memory && bytes <= scratch->bytes)
        return scratch->memory;
    scratch_free(scratch);
    void *memory;
    if (posix_memalign(&memory, CACHE_LINE_BYTES, bytes ? bytes : 1) != 0)
        return NULL;
    *scratch = (struct scratch){memory, bytes, 0};
    return memory;
}

void scratch_settle(struct scratch *scratch, size_t cap_bytes)
{
    if (scratch_is_settled(scratch))
        return;
    /* The last quarter is left for later communicators' shared memory, which matters more. */
    if (budget_take(scratch->bytes, cap_bytes - cap_bytes / 4))
        scratch->kept_bytes = scratch->bytes;
    else
        scratch_free(scratch);
}

void scratch_free(struct scratch *scratch)
{
    budget_return(scratch->kept_bytes);
    free(scratch->memory);
    *scratch = (struct scratch){0};
}
