#include "algos/shm/round.h"

unsigned char shm_any(struct shm *shm, int radix, unsigned char flags)
{
    for (int span = 1; span < shm->ranks; span *= radix) {
        struct shm_round round;
        round_open(&round, shm, 1, 1);
        struct shm_line *line = cursor_line(round_own_part(&round, 0), 0);
        line->payload[0] = (char)flags;
        round_publish(&round, line);
        for (int distance = span; distance < span * radix && distance < shm->ranks; distance += span)
            flags |= (unsigned char)*round_await_first(&round, shm_behind(shm, distance), 0);
        round_close(&round);
    }
    return flags;
}

/* Only senders can leave early. Where every rank receives, the one in shared memory is the one that notices.
 */
void shm_announce(struct shm *shm)
{
    const struct collective_traits *traits = &collective_traits[signature_collective(shm->signature)];
    const int root = signature_root(shm->signature);
    struct shm_round round;
    round_open(&round, shm, 1, 1);
    wait_show_signature(shm);
    if (traits->input_at_root_only ? shm->rank == root : traits->output_at_root_only && shm->rank != root)
        round_publish(&round, cursor_line(round_own_part(&round, 0), 0));
    else if (collective_is_rooted(signature_collective(shm->signature)) &&
             round_follow(&round, shm_leader(shm, root), 0))
        return;
    for (int distance = 2; traits->output_at_root_only && shm->rank == root && distance < shm->ranks;
         distance++)
        round_await_part(&round, shm_ahead(shm, distance), 0);
    round_close(&round);
}
