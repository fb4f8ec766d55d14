#!/usr/bin/env bats
# The algorithms that follow the cluster's shape, in real jobs over TCP between network namespaces.
load runtime

# Four hosts on two leaves. The fabric does not know node3, and its stale route to node2 goes round in a loop.
setup() {
    needs_netcluster
    cd "$BATS_TEST_TMPDIR" || return
    printf 'tutti_table: 1\ntopology: tree.fabric\ncollectives: {}\n' >table.yaml
    cat >tree.fabric <<'END'
tutti_fabric 1
switch 0 "leaf0"
switch 0 "leaf1"
switch 0 "spine"
host 0 "node0"
host 0 "node1"
host 0 "node2"
link 0 0 0 1 0 0 "" 3 1 0 0 ""
link 0 0 0 2 0 0 "" 4 1 0 0 ""
link 0 0 0 3 0 0 "" 2 1 0 0 ""
link 0 0 1 1 0 0 "" 5 1 0 0 ""
link 0 0 1 2 0 0 "" 2 2 0 0 ""
routes 0 010203
routes 1 020201
routes 2 010101
end
END
}

# walk_cluster WITH RANKS_PER_HOST PROGRAM [ARGS]: a job with a round for each list of the matching algorithms.
walk_cluster() {
    local lists
    # MPICH 4.0.2's own reduce is wrong where rank 0 is alone on its host; see docs/safety.md.
    lists=$(force_lists preset "$1" | sed -E '/(^|,)reduce:/! s/$/,reduce:chain/' | xargs)
    [[ $lists ]]
    run -0 --separate-stderr netcluster -l 2 -h 2 -r 2000 -u 2000 -c -p "$2" -- \
        env LD_PRELOAD="$CROWDED:$WALKER" TUTTI_STATS=1 TUTTI_TABLE=table.yaml WALK="$lists" "${@:3}"
    expect_served "${lists// /,}"
    expect_no_warning
}

@test "hierarchical algorithms match the reference with two ranks a host" {
    walk_cluster 'several ranks a node' 2 "$PROGRAMS/reference" 100000
}

@test "planned exchanges match the reference on uneven hosts, with one unknown and a stale route" {
    walk_cluster topology 1,2 "$PROGRAMS/reference" 100000
}
