/* The memory that this process keeps between calls, over all communicators. Safe from any thread; takes no
 * lock. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* For memory that only adds speed. Takes `bytes` unless that would leave less than a quarter of the cap,
 * which is kept for budget_charge. */
bool budget_take(size_t bytes, size_t cap_bytes);

/* For memory that a communicator cannot do without. The caller has its own bound. */
void budget_charge(size_t bytes);

void budget_return(size_t bytes);
