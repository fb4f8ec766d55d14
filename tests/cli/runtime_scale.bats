#!/usr/bin/env bats
# What serves large jobs: size classes, projected rules, the limits, and set-up that does not grow with the ranks.
# shellcheck disable=SC2154
load runtime

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# on_nodes NODES PROGRAM [ARGS]: a job under table.yaml, with a digit in NODES for each rank.
on_nodes() {
    job ${#1} "$WITH_NODES" NODES="$1" TUTTI_TABLE=table.yaml "${@:2}"
    expect_no_warning
}

write_size_classes() {
    cat >table.yaml <<'END'
tutti_table: 1
collectives:
  alltoallv:
    - rules: [{up_to: 64B, algorithm: hierarchical, eager: 64B}, {up_to: 4KiB, algorithm: windowed}, {algorithm: native}]
  allgatherv:
    - rules: [{algorithm: hierarchical}]
  gatherv:
    - rules: [{up_to: 64B, algorithm: hierarchical, eager: 16B}, {up_to: 4KiB, algorithm: linear}, {algorithm: native}]
  scatterv:
    - rules: [{up_to: 64B, algorithm: knomial, eager: 64B}, {up_to: 4KiB, algorithm: linear}, {algorithm: native}]
END
}

@test "a size class is found at the first call, and a change within 64 calls" {
    write_size_classes
    on_nodes 0011 "$PROGRAMS/repeat" alltoallv 1 8 1000 8 10000 8
    [[ $(calls_of alltoallv hierarchical) == 3 && $(calls_of alltoallv windowed) == 1 && $(calls_of alltoallv native) == 1 ]]
    for pair in alltoallv:hierarchical gatherv:hierarchical scatterv:knomial; do
        on_nodes 0011 "$PROGRAMS/repeat" "${pair%:*}" 200 8 10000
        short=$(calls_of "${pair%:*}" "${pair#*:}")
        ((short > 200 && short < 264 && short + $(calls_of "${pair%:*}" native) == 400))
    done
}

@test "long calls are voted on each time, so a change of class shows at once" {
    write_size_classes
    sed -i 's/up_to: 4KiB, algorithm: windowed/up_to: 512KiB, algorithm: windowed/' table.yaml
    on_nodes 0011 "$PROGRAMS/repeat" alltoallv 20 400000 600000
    [[ $(calls_of alltoallv windowed) == 20 && $(calls_of alltoallv native) == 20 ]]
    on_nodes 0011 "$PROGRAMS/repeat" alltoallv 20 200000 600000 # long only with all peers' blocks together
    (($(calls_of alltoallv windowed) <= 21))
}

@test "random calls keep their results under size classes, on one node and on uneven ones" {
    write_size_classes
    on_nodes 01021 "$PROGRAMS/random_calls" 7 300
    (($(calls_of alltoallv hierarchical) > 0))
    on_nodes 000 "$PROGRAMS/random_calls" 8 200
    sed -i 's/, {algorithm: native}//' table.yaml # MPICH's own collectives do not tolerate these counts
    job 4 "$WITH_NODES" NODES=0110 TUTTI_TABLE=table.yaml "$PROGRAMS/tolerated" other_varying_counts_in_messages no_type_for_no_data
}

@test "an alltoallv among few peers takes the sparse rules" {
    write_size_classes
    on_nodes 0011 "$PROGRAMS/sparse" 10
    [[ $(calls_of alltoallv hierarchical) == 10 ]]
    printf 'sparse:\n  alltoallv:\n    - rules: [{algorithm: shift}]\n' >>table.yaml
    on_nodes 0011 "$PROGRAMS/sparse" 10
    [[ $(calls_of alltoallv shift) == 10 ]]
    on_nodes 0011 "$PROGRAMS/repeat" alltoallv 10 8
    [[ $(calls_of alltoallv hierarchical) == 10 ]]
    run -0 "$TUTTI" explain table.yaml alltoallv --bytes 8 --nodes 2 --ppn 2 --buffers sparse
    [[ $output == "alltoallv of 8B among few peers, nodes 2, ppn 2: shift"* ]]
}

@test "projected rules serve only the jobs that measured ones do not reach, and explain says which" {
    cat >table.yaml <<'END'
tutti_table: 1
collectives:
  allreduce: [{nodes: 2, ppn: 1, rules: [{algorithm: ring, speedup: 2}]}]
projected:
  allreduce: [{nodes: 8, ppn: 1, rules: [{algorithm: rabenseifner, speedup: 1.5}]}]
END
    on_nodes 0123 "$PROGRAMS/repeat" allreduce 3 64
    [[ $(calls_of allreduce ring) == 3 ]]
    on_nodes 01234 "$PROGRAMS/repeat" allreduce 3 64
    [[ $(calls_of allreduce rabenseifner) == 3 ]]
    run -0 "$TUTTI" explain table.yaml allreduce --bytes 64 --nodes 16 --ppn 1
    [[ $output == *rabenseifner*"1.50x over native, expected"*"was not measured"* ]]
    run -0 "$TUTTI" explain table.yaml allreduce --bytes 64 --nodes 4 --ppn 1
    [[ $output == *"when tuned"* && $output != *projected* ]]
    run -0 "$TUTTI" explain table.yaml allreduce --bytes 64 --nodes 17 --ppn 1
    [[ $output == *": native"* ]]
}

@test "bench times a job that only projected rules serve" {
    printf 'tutti_table: 1\nprojected: {barrier: [{nodes: 4, ppn: 1, rules: [{algorithm: dissemination}]}]}\n' >table.yaml
    run -0 launch 3 LD_PRELOAD="$CROWDED:$BUILD/tests/nodes.so" NODES=012 "$TUTTI" bench table.yaml --budget 0.1
    [[ $output == *"on 3 x 1 ranks"*"Geometric mean"* ]]
}

@test "a projected hierarchical_native rule calls the MPI between the nodes, from any root" {
    table_of "$(printf '%s:hierarchical_native,' barrier bcast reduce allreduce allgather)" | sed s/^collectives/projected/ >table.yaml
    on_nodes 001122 "$PROGRAMS/random_calls" 3 200
    for collective in barrier bcast reduce allreduce allgather; do
        [[ $stderr == *"leader phase: $collective native"* ]]
    done
}

@test "under a low cap, vectors and exchanges go in pieces, and what cannot goes native" {
    table_of bcast:hierarchical_native,allreduce:rabenseifner,reduce:hierarchical_native,scan:recursive_doubling,alltoall:hierarchical,alltoallv:hierarchical,allgather:bruck >table.yaml
    echo 'memory: 256KiB' >>table.yaml
    on_nodes 001122 "$PROGRAMS/repeat" all 2 2000 280000
    [[ $(calls_of allreduce rabenseifner) == 4 && $(calls_of scan recursive_doubling) == 4 ]]
    [[ $(calls_of reduce hierarchical_native) == 4 && $(calls_of alltoallv hierarchical) == 4 ]]
    [[ $(calls_of bcast hierarchical_native) == 4 ]]
    [[ $(calls_of alltoall hierarchical) == 2 && $(calls_of allgather bruck) == 2 ]]
    [[ $stderr == *"would exceed the memory cap or the step limit (2 of allgather's calls)"* ]]
    run -0 "$TUTTI" explain table.yaml allreduce --bytes 4M --nodes 3 --ppn 2
    [[ $output == *"in pieces"* ]]
    run -0 "$TUTTI" explain table.yaml allgather --bytes 4M --nodes 3 --ppn 2
    [[ $output == *": native"*"would exceed the memory cap"* ]]
}

@test "a route plan reaches every rank through the tree of nodes, with the fabric shared or private" {
    printf 'SwitchName=%s\n' 'a Nodes=node[0,3,5]' 'b Nodes=node[1,2,4,6]' 'top Switches=a,b' >topology.conf
    "$TUTTI" probe --topology topology.conf --save-fabric fabric >/dev/null
    table_of alltoall:routed >table.yaml
    echo 'topology: fabric' >>table.yaml
    on_nodes 4012345644 "$PROGRAMS/repeat" alltoall 3 40000
    [[ $(calls_of alltoall routed) == 3 ]]
    on_nodes 01101 "LD_PRELOAD=$CROWDED:$BUILD/tests/faults.so:$BUILD/tests/nodes.so:$RUNTIME" FAULT=memfd_create FAULT_FIRST=1 \
        "$PROGRAMS/repeat" alltoall 3 40000
    [[ $(calls_of alltoall routed) == 3 ]]
}

@test "tune on four nodes writes size classes, sparse and projected rules, which verify and the report take" {
    tune() {
        launch 8 LD_PRELOAD="$CROWDED:$BUILD/tests/nodes.so" NODES=00112233 "$TUTTI" "$@"
    }
    run -0 --separate-stderr tune tune --budget 2 --sizes 8:64 --ppn 2 --collectives alltoallv,gatherv,barrier
    [[ $output == *"on 2 x 2 ranks"*"on 4 x 2 ranks"*"among few peers"*"Projected to 4096 nodes, not measured"* ]]
    [[ $stderr != *"wrong result"* ]]
    grep -q '^sparse:' tutti.yaml
    run -0 "$TUTTI" verify --no-job tutti.yaml
    run tune verify --budget 1 tutti.yaml
    [[ $output == *sparse:* && $output != *WRONG* && $output != *STALE* ]]
    run -0 --separate-stderr "$TUTTI" report -o -
    [[ $output == *"Projected to larger jobs"*"<td>alltoallv</td><td>4 &times; 2</td>"* ]]
}
