/* What this process keeps between calls, over all communicators. Safe from any thread, and takes no lock. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Takes `bytes` unless the total would pass the cap. */
bool budget_take(size_t bytes, size_t cap_bytes);
void budget_return(size_t bytes);

/* Memory for one call at a time. A zeroed one is empty. */
struct scratch {
    char *memory;
    size_t bytes, kept_bytes; /* the second is what the budget knows of */
};

/* At least `bytes`, aligned to a cache line; the old contents are lost. Returns NULL when out of memory. */
char *scratch_reserve(struct scratch *scratch, size_t bytes);

/* After a call: keeps the memory for the next if the budget allows, and frees it if not. */
void scratch_settle(struct scratch *scratch, size_t cap_bytes);
void scratch_free(struct scratch *scratch);

static inline bool scratch_is_settled(const struct scratch *scratch)
{
    return scratch->bytes == scratch->kept_bytes;
}
