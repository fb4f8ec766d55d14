#include "base/budget.h"

#include <stdatomic.h>

static _Atomic size_t taken_bytes;

bool budget_take(size_t bytes, size_t cap_bytes)
{
    const size_t limit_bytes = cap_bytes - cap_bytes / 4;
    size_t before = taken_bytes;
    do {
        if (bytes > limit_bytes || before > limit_bytes - bytes)
            return false;
    } while (!atomic_compare_exchange_weak(&taken_bytes, &before, before + bytes));
    return true;
}

void budget_charge(size_t bytes)
{
    taken_bytes += bytes;
}

void budget_return(size_t bytes)
{
    taken_bytes -= bytes;
}
