/* The checks of `tutti verify` that need no job. */
#pragma once

#include "base/error.h"

/* Checks a table, or all tables of a folder but `except`, which may be NULL. Prints each mistake, and adds
 * their rules to the count. */
bool verify_files(const char *path, const char *except, int *rules, struct error *error);
