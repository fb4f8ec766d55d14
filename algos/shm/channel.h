/* Makes and ends channels, with no communication and no lock between processes.
 *
 * One member, which follows from the communicator's id, allocates all the members' homes in its own segment
 * and enters them in its directory. The others look them up when they first need them. The maker takes the
 * memory back once every member has marked its home as done. */
#pragma once

#include "algos/shm/shm.h"

/* Every member calls this, with the same `id`. No two channels with a member in common may have the same id.
 * It never waits. Returns NULL when out of memory. */
struct shm *channel_open(struct arena *arena, uint64_t id, const struct shm_members *members);

/* Comes before the first call. Waits until the maker has opened the channel. Returns false, on every member,
 * if it had no room. */
bool channel_join(struct shm *shm);

/* Every member calls this, whether it has joined or not. It does not wait for the others to close. */
void channel_close(struct shm *shm);

/* Frees what is left of the closed channels, when the arena is about to go. */
void channel_forget_closed(struct arena *arena);
