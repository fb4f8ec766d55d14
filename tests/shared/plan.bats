#!/usr/bin/env bats
# The planner's schedules as the independent linkload yardstick scores them.

load ../cli/common

setup() {
    SHARED=${SHARED:-$ROOT/../shared}
    cd "$BATS_TEST_TMPDIR" || return
}

# Contiguous and seeded random sets of the hosts in `all`, on the fabric in `ports` and `routes`.
schedules_score_at_most_1_10() {
    for count in 64 100 128 200 256; do
        sed -n "4,$((count + 3))p" all >contiguous
        awk -v seed=$count 'BEGIN { srand(seed) } { print rand(), $0 }' all | sort -g |
            awk -v count=$count 'NR <= count { print $2 }' >random
        for hosts in contiguous random; do
            "$TUTTI" plan alltoall --topology ports --routes routes --hosts $hosts --dump >schedule
            score=$("$SHARED/yardstick/linkload" ports routes $hosts schedule)
            echo "# $hosts $score" >&3
            awk '{ exit !($(NF - 1) == "schedule/bound" && $NF <= 1.10) }' <<<"$score"
        done
    done
}

simulate_tree() {
    "$ROOT/tests/beds/ibfabric" -l "$1" -h "$2" -s "$3" -- sh -c 'ibnetdiscover -p >ports; dump_fts >routes'
    seq -f 'node%g' 0 $(($1 * $2 - 1)) >all
}

@test "schedules are within 1.10 of the bound on avakas" {
    ln -s "$SHARED/sites/infiniband/avakas.txt" ports
    ln -s "$SHARED/sites/infiniband/avakas.ibroute" routes
    seq -f 'node%03g' 264 >all
    schedules_score_at_most_1_10
}

@test "schedules are within 1.10 of the bound on a 1:1 tree" {
    simulate_tree 36 18 18
    schedules_score_at_most_1_10
}

@test "schedules are within 1.10 of the bound on a 2:1 tree" {
    simulate_tree 36 18 9
    schedules_score_at_most_1_10
}
