#!/usr/bin/env bats
# Nodes with several caches, and the node phases of algorithms for several nodes.
# shellcheck disable=SC2154  # bats sets stderr
load runtime

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

levels_lists() {
    force_lists "$1" shm_levels
}

# phases_of COLLECTIVE ALGORITHM: from the last job's statistics.
phases_of() {
    awk -v name="$1 $2" '/^tutti: node phase: / && $4 " " $5 == name { calls += $6 } END { print calls + 0 }' <<<"$stderr"
}

# Hierarchical rules for several nodes, and shared-memory rules for one that no preset would choose.
two_level_table() {
    cat >table.yaml <<'END'
tutti_table: 1
collectives:
  allreduce: [{nodes: [2, 8], rules: [{up_to: 4KiB, algorithm: hierarchical_native}, {algorithm: hierarchical_ring}]}]
  allgather: [{nodes: [2, 8], rules: [{algorithm: hierarchical}]}]
  barrier:
    - {nodes: 1, rules: [{algorithm: shm_levels}]}
    - {nodes: [2, 8], rules: [{algorithm: hierarchical_native}]}
  reduce: [{nodes: 1, rules: [{up_to: 1KiB, algorithm: shm_levels}, {algorithm: shm_levels_chunked}]}]
  bcast: [{nodes: 1, rules: [{up_to: 1KiB, algorithm: shm_levels_inline}, {algorithm: shm_streamed}]}]
  gather: [{nodes: 1, rules: [{algorithm: native}]}]
END
}

expect_phases_from_table() {
    (($(phases_of barrier shm_levels) && $(phases_of reduce shm_levels) && $(phases_of reduce shm_levels_chunked)))
    (($(phases_of bcast shm_levels_inline) && $(phases_of bcast shm_streamed) && !$(phases_of bcast shm_inline)))
    (($(phases_of gather shm_inline) && $(calls_of allreduce hierarchical_native)))
    expect_no_warning
}

@test "the algorithms that follow caches match the reference on uneven nodes of several levels" {
    walk "$(levels_lists preset)" 'has one rank' 7 TUTTI_NODE_SHAPE=2x2x2 "$PROGRAMS/reference" 20000 4
    walk "$(levels_lists least)" '' 8 TUTTI_NODE_SHAPE=2x2x3 "$PROGRAMS/reference" 5000
}

@test "they take awkward arguments and datatypes, and follow the fixed tree" {
    walk "$(levels_lists preset)" 'has one rank' 4 TUTTI_NODE_SHAPE=1x2x3 "$PROGRAMS/arguments"
    walk "$(only 'bcast|gather|scatter|allgather|alltoallv?' "$(levels_lists preset)")" '' 3 TUTTI_NODE_SHAPE=2x1x2 \
        "$PROGRAMS/derived_types" random_types
    for list in $(only '(all)?reduce[a-z_]*' "$(levels_lists preset)"); do
        table_of "$list" >table.yaml
        job 7 TUTTI_TABLE=table.yaml TUTTI_NODE_SHAPE=2x2x3 "$PROGRAMS/same_bits" 1
        expect_served "$list"
    done
}

@test "a node shape that cannot be read is ignored, with one warning" {
    job 2 TUTTI_FORCE=barrier:shm_levels TUTTI_NODE_SHAPE=2x8 "$PROGRAMS/repeat" barrier 1 8
    expect_one_warning "TUTTI_NODE_SHAPE is ignored: '2x8' is not PACKAGESxCACHESxCORES"
    (($(calls_of barrier shm_levels) == 1))
}

@test "ranks that are spread over caches take the table's spread rules, where it has any" {
    table_of allreduce:shm_inline,bcast:shm_inline 1 >table.yaml
    printf 'spread:\n  allreduce: [{nodes: 1, rules: [{algorithm: shm_levels}]}]\n' >>table.yaml
    job 4 TUTTI_TABLE=table.yaml TUTTI_NODE_SHAPE=1x1x4 "$PROGRAMS/communicators" split
    all=$(calls_of allreduce shm_inline)
    ((all > 0 && $(calls_of allreduce shm_levels) == 0))
    job 4 TUTTI_TABLE=table.yaml TUTTI_NODE_SHAPE=1x2x2 "$PROGRAMS/communicators" split
    packed=$(calls_of allreduce shm_inline) spread=$(calls_of allreduce shm_levels)
    ((packed > 0 && spread > 0 && packed + spread == all && $(calls_of bcast shm_inline) > 0))
    run -0 "$TUTTI" explain table.yaml allreduce --bytes 8 --ppn 4 --buffers spread
    [[ ${lines[0]} == *'spread over caches'*': shm_levels'* ]]
    run -0 "$TUTTI" explain table.yaml bcast --bytes 8 --ppn 4 --buffers spread
    [[ ${lines[0]} == *': shm_inline' ]]
    sed -i '$s/nodes: 1/nodes: 1, ppn: 2/' table.yaml
    run -0 "$TUTTI" explain table.yaml allreduce --bytes 8 --ppn 4 --buffers spread
    [[ ${lines[0]} == *': shm_inline' ]]
}

@test "spread ranks round as packed ones do, and the profiler knows their rules" {
    table_of allreduce:shm_inline 1 >table.yaml
    printf 'spread:\n  allreduce: [{nodes: 1, rules: [{algorithm: ring}]}]\n' >>table.yaml
    cat >columns.c <<'END'
#include <mpi.h>
int main(int argc, char **argv) {
    int rank, one = 1;
    double half = 0.5;
    MPI_Comm column;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, 0, &column);
    MPI_Allreduce(MPI_IN_PLACE, &one, 1, MPI_INT, MPI_SUM, column);
    MPI_Allreduce(MPI_IN_PLACE, &half, 1, MPI_DOUBLE, MPI_SUM, column);
    MPI_Finalize();
    return one != 2 || half != 1;
}
END
    "$MPICC" columns.c -o columns
    job 4 TUTTI_TABLE=table.yaml TUTTI_NODE_SHAPE=1x2x2 ./columns
    (($(calls_of allreduce ring) == 2 && $(calls_of allreduce shm_inline) == 2))
    sed -i s/ring/native/ table.yaml
    run -0 launch 4 TUTTI_NODE_SHAPE=1x2x2 "$TUTTI" profile --table table.yaml -- ./columns
    [[ $output == *"the table's rule is native"* ]]
}

@test "tune measures packed and spread ranks apart and keeps an edit for both, and verify times spread rules" {
    launch 4 TUTTI_NODE_SHAPE=1x2x2 "$TUTTI" tune --budget 1 --sizes 8 --ppn 2,4 --collectives bcast
    run -0 "$TUTTI" query --csv "select distinct buffers || ppn from winners order by 1"
    [[ $(tail -n +2 <<<"$output" | tr -d '\r' | xargs) == 'host2 host4 spread2' ]]
    grep -q '^spread:' tutti.yaml
    table_of bcast:native 1 2 >table.yaml
    launch 4 TUTTI_NODE_SHAPE=1x2x2 "$TUTTI" tune --budget 0.3 --sizes 8 --ppn 2 --collectives bcast -o table.yaml --db edited.db
    run -0 "$TUTTI" explain table.yaml bcast --bytes 8 --ppn 2 --buffers spread
    [[ ${lines[0]} == *': native' ]]
    table_of bcast:native 1 2 >table.yaml
    printf 'spread:\n  bcast: [{nodes: 1, ppn: 2, rules: [{algorithm: chain, chunk: 8, window: 1}]}]\n' >>table.yaml
    run -1 --separate-stderr launch 4 TUTTI_NODE_SHAPE=1x2x2 "$TUTTI" verify table.yaml --budget 1
    grep ' spread:chain.* SLOW' <<<"$output"
}

@test "the MPI's allreduce between leaders runs beside an unfinished duplication" {
    two_level_table
    job 4 "$WITH_NODES" NODES=0011 TUTTI_TABLE=table.yaml "$PROGRAMS/unfinished_duplicate"
    (($(calls_of allreduce hierarchical_native) == 140))
}

@test "node phases follow the table's rules for one node, on even and uneven nodes" {
    two_level_table
    for nodes in 000111 0102110; do
        job ${#nodes} "$WITH_NODES" NODES=$nodes TUTTI_NODE_SHAPE=1x2x2 TUTTI_TABLE=table.yaml "$PROGRAMS/reference" 100000
        expect_phases_from_table
    done
}

@test "any shared-memory algorithm serves as a node phase" {
    table_of "$(force_lists preset 'several ranks a node' | sed -n 1p)" '[2, 8]' >table.yaml
    for list in $(only 'barrier|bcast|reduce|gather|scatter' "$(node_lists preset 1 'shared memory')"); do
        job 5 "$WITH_NODES" NODES=01001 TUTTI_NODE_SHAPE=1x2x2 TUTTI_TABLE=table.yaml TUTTI_FORCE="$list" \
            "$PROGRAMS/repeat" all 2 3 70001
        for choice in ${list//,/ }; do
            IFS=: read -r collective algorithm _ <<<"$choice"
            (($(phases_of "$collective" "$algorithm")))
        done
    done
}

@test "on the emulated network, explain and the statistics show the table's node rules in use" {
    needs_netcluster
    two_level_table
    run -0 "$TUTTI" explain table.yaml allreduce --bytes 2KiB --nodes 2 --ppn 3
    [[ $output == *'node phase reduce of 2KiB: shm_levels_chunked'*', by the rule in line 8'* ]]
    [[ $output == *'node phase bcast of 2KiB: shm_streamed'*', by the rule in line 9'* ]]
    run -0 "$TUTTI" explain table.yaml allgather --bytes 8 --nodes 2 --ppn 3
    [[ $output == *'node phase gather of 8B: shm_inline, for want of'* ]]
    run -0 --separate-stderr netcluster -l 1 -h 2 -r 2000 -p 3 -- \
        env LD_PRELOAD="$CROWDED:$RUNTIME" TUTTI_STATS=1 TUTTI_TABLE=table.yaml "$PROGRAMS/reference" 100000
    expect_phases_from_table
}
