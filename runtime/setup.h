/* Takes a communicator from its first call to being served. Every step happens at the same call on all ranks,
 * and depends only on what they have agreed. */
#pragma once

#include "runtime/communicator.h"

/* Collective. Call it before each valid collective until the communicator is settled. */
void setup_advance(struct communicator *state);

/* Collective: gives the state a team that has what `needs` asks for, as far as that can be had. Returns false
 * on all ranks if it cannot run anything. `team` comes from team_create, and is the state's from now on. */
bool setup_equip(struct communicator *state, struct team *team, unsigned needs, const struct fabric *fabric);
