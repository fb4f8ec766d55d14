/* The keys of Tutti's attributes. They die with the MPI's last session, after which it may start again. */
#pragma once

#include <stdatomic.h>

/* Starts zeroed. */
struct keyval {
    atomic_int value;
    atomic_ulong generation;
};

/* Makes sure that `value` is valid, by calling `create` if need be. Safe from any thread. */
void keyval_prepare(struct keyval *keyval, void (*create)(int *value));

/* Every key is made anew before its next use. */
void keyval_expire_all(void);
