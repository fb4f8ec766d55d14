#!/usr/bin/env bats
# Every algorithm, forced, against a reference in real jobs.
load runtime

# Reasons that follow from an algorithm's stated limits.
LIMITS='has one rank|placement or rank count'

# The job splits itself, so that one launch covers every size.
walk_1_to_8_ranks() {
    walk "$(node_lists "$1")" "$LIMITS" 8 "$PROGRAMS/reference" "$2" 1
}

# walk_nodes VALUES NODES PROGRAM [ARGS]: NODES has a digit for each rank. Two nodes share each switch.
walk_nodes() {
    cd "$BATS_TEST_TMPDIR" || return
    printf 'SwitchName=%s\n' 'a Nodes=node0,node2' 'b Nodes=node1,node3' 'top Switches=a,b' >topology.conf
    "$TUTTI" probe --topology topology.conf --save-fabric fabric >/dev/null
    printf 'tutti_table: 1\ntopology: fabric\ncollectives: {}\n' >table.yaml
    walk "$(force_lists "$1" "$NOT_ON_ONE_NODE")" "$LIMITS" ${#2} "$WALK_WITH_NODES" NODES="$2" \
        TUTTI_TABLE=table.yaml "${@:3}"
}

@test "the walks name every algorithm" {
    lists="$(force_lists preset . "$NOT_ON_ONE_NODE") $(force_lists preset "$NOT_ON_ONE_NODE") $(POSTS=1 force_lists preset .)"
    diff <("$TUTTI" algorithms | awk '$2 != "native" && !/GPU/ { print $1 ":" $2 }' | sort) <(tr ', ' '\n' <<<"$lists" | sort -u)
}

# bats test_tags=alone
@test "every algorithm matches the reference at 1 to 8 ranks" {
    walk_1_to_8_ranks preset 100000
}

@test "every algorithm matches the reference with its least parameters" {
    walk_1_to_8_ranks least 300
}

@test "every algorithm matches the reference with its greatest parameters" {
    walk_1_to_8_ranks most 5000
}

@test "every algorithm matches the reference with chunks that cut elements and an odd radix" {
    walk_1_to_8_ranks odd 20000
}

# bats test_tags=alone
@test "every algorithm matches the reference on messages of megabytes" {
    walk "$(node_lists preset 2)" '' 2 EXPECT_SERVED=1 "$PROGRAMS/reference" 3000000
    walk "$(node_lists most 3)" '' 3 EXPECT_SERVED=1 "$PROGRAMS/reference" 400000
}

# bats test_tags=alone
@test "every algorithm matches the reference in whole jobs of each size, on long messages" {
    [[ ${THOROUGH:-} ]] || skip "make check-thorough runs this"
    for ranks in 2 3 4 5 6 7 8; do
        for values in preset odd; do
            walk "$(node_lists $values $ranks)" '' $ranks EXPECT_SERVED=1 "$PROGRAMS/reference" 3000000
        done
    done
}

@test "the algorithms for several nodes match the reference, on even, uneven and interleaved placements" {
    walk_nodes preset 00112233 "$PROGRAMS/reference" 100000
    walk_nodes odd 01021130 "$PROGRAMS/reference" 20000 1
    walk_nodes least 10110 "$PROGRAMS/reference" 300
    walk_nodes most 012012 "$PROGRAMS/reference" 100000
}

@test "the algorithms for several nodes take awkward arguments" {
    LIMITS+='|memory cap or the step limit' walk_nodes preset 0102 "$PROGRAMS/arguments"
}

# The MPI's own allreduce makes no such promise for NaNs.
@test "the algorithms for several nodes give the same bits on every rank" {
    walk "$(force_lists preset "^allreduce.*($NOT_ON_ONE_NODE)" _native)" '' 7 "$WALK_WITH_NODES" NODES=0102113 \
        "$PROGRAMS/rounding" 0 1
}

@test "a job of one rank goes native" {
    job 1 TUTTI_FORCE="$(shared_list)" "$PROGRAMS/reference"
    expect_all_native 'one rank'
}

@test "a pipeline of short chunks does not pile up at a late rank" {
    job_each reduce:chain:chunk=8 '' 2 "$PROGRAMS/late_root"
}
