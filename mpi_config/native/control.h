/* The MPI library's control variables, through MPI_T. Local to a process, and for one thread. */
#pragma once

#include <stdbool.h>

/* Bracket all use, and close before MPI_Finalize: Open MPI 4.1 crashes in the other order. */
void control_open(void);
void control_close(void);

bool control_exists(const char *name);

/* Writes an integer variable. False if there is none, or it refuses the value. */
bool control_set(const char *name, int value);

/* Gives every variable written since the last undo its value from before. */
void control_undo(void);

/* The integer for one of a variable's choices, or -1. MPICH numbers them anew in each version, and lists
 * them only in the variable's description. */
int control_find_choice(const char *name, const char *choice);

/* The part of that which reads the description: "NAME - meaning" for each, with or without line breaks. */
int control_choice_in(const char *description, const char *choice);
