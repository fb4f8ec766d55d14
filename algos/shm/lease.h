/* A rank lends its few long rings to whichever of its communicators are busy. That is its own affair: readers
 * find a line ring through the member's anchor, and data through the line that announces it. A ring whose
 * contents have all been read can be taken away at any time. */
#pragma once

#include "algos/shm/shm.h"

/* Makes the lines of the round from `start` to `end` writable, by moving to a long ring or by waiting for
 * readers. */
void lease_make_room_for_lines(struct shm *shm, uint64_t start, uint64_t end);

/* Moves on to the data ring's next quarter, once that has been read. */
void lease_make_room_for_data(struct shm *shm);

/* With the arena's lock: takes the channel's rings back, unless a member has yet to read them. */
bool lease_return_if_read(struct shm *shm);

/* With threads, these enclose every use of a channel, so that no other thread takes its rings meanwhile. */
void lease_pin(struct shm *shm);
void lease_unpin(struct shm *shm);
