/* Accesses the MPI library's control variables through MPI_T. Not collective, and not thread-safe. */
#pragma once

#include <stdbool.h>

/* Call these around all other uses. Close before MPI_Finalize: Open MPI 4.1 crashes in the other order. */
void control_open(void);
void control_close(void);

bool control_exists(const char *name);

/* Writes an integer variable. Returns false if it does not exist or rejects the value. */
bool control_set(const char *name, int value);

/* Restores every variable that was written since the last undo. */
void control_undo(void);

/* Returns the number of one of a variable's named values, or -1. MPICH renumbers them between versions, and
 * lists them only in the variable's description. */
int control_find_choice(const char *name, const char *choice);

/* Like control_find_choice, given the description: a list of "NAME - meaning", with or without line
 * breaks. */
int control_choice_in(const char *description, const char *choice);
