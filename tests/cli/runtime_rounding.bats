#!/usr/bin/env bats
# The bits of floating-point sums. same_bits itself checks every call and communicator of one run.
# shellcheck disable=SC2154  # bats sets stderr
load runtime

PLAIN=TUTTI_TABLE=$ROOT/tests/cli/plain.yaml
REDUCTIONS='(all)?reduce[a-z_]*'

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# fabric_table LEAVES...: a table of the hierarchical reductions, for a fabric with those nodes on each switch.
fabric_table() {
    local index=0 nodes
    for nodes in "$@"; do
        echo "SwitchName=leaf$((index++)) Nodes=$nodes"
    done >topology.conf
    echo "SwitchName=top Switches=leaf[0-$((index - 1))]" >>topology.conf
    "$TUTTI" probe --topology topology.conf --save-fabric fabric >/dev/null
    table_of allreduce:hierarchical_ring,reduce:hierarchical,reduce_scatter_block:hierarchical,reduce_scatter:ring >table.yaml
    echo 'topology: fabric' >>table.yaml
}

@test "on one node, sums follow the fixed tree through every fall-back" {
    job 5 "$PLAIN" "$PROGRAMS/same_bits" 1
    [[ $stderr != *' native '* ]]
    for fault in single_copy memfd_create; do
        job 5 "$PLAIN" "$WITH_FAULTS" FAULT=$fault FAULT_FIRST=1 "$PROGRAMS/same_bits" 1
        [[ $stderr == *'fell back'* ]]
    done
    # With this cap, only some of the communicators get shared memory.
    { cat "${PLAIN#*=}" && echo 'memory: 40KiB'; } >small.yaml
    job 3 TUTTI_TABLE=small.yaml "$PROGRAMS/same_bits" 1
    (($(calls_of allreduce shm_inline) > 0 && $(calls_of allreduce fixed_tree) > 0))
}

@test "across nodes, sums depend on neither the hosts, the placement nor shared memory, unless the site asks" {
    fabric_table node0,node1 node2
    job 6 "$WITH_NODES" NODES=001122 TUTTI_TABLE=table.yaml "$PROGRAMS/same_bits"
    first=$output
    [[ $stderr != *'fell back'* ]]
    job 6 "$WITH_NODES" NODES=021021 TUTTI_TABLE=table.yaml "$PROGRAMS/same_bits"
    [[ $output == "$first" ]]
    job 6 "$WITH_FAULTS:$BUILD/tests/nodes.so" NODES=220011 FAULT=memfd_create FAULT_FIRST=1 TUTTI_TABLE=table.yaml "$PROGRAMS/same_bits"
    [[ $output == "$first" && $stderr == *'fell back: shared memory'* ]]
    job 6 "$WITH_NODES" NODES=220011 TUTTI_TABLE=table.yaml TUTTI_FOLLOW_CABLING=1 "$PROGRAMS/same_bits"
    [[ $output != "$first" ]]
}

@test "a ring that shares its sums along the cabling gives the same bits on any hosts" {
    fabric_table node0,node1 node2,node3
    for algorithm in hierarchical_ring ring; do
        first=
        for nodes in 0011223 0022113 0213021; do
            job 7 "$WITH_NODES" NODES=$nodes TUTTI_TABLE=table.yaml TUTTI_FORCE=allreduce:$algorithm "$PROGRAMS/same_bits"
            [[ $output == "${first:=$output}" ]]
            (($(calls_of allreduce $algorithm) > 0))
        done
    done
}

@test "TUTTI_REPRODUCIBLE gives the same bits under any table and placement" {
    fabric_table node0,node2 node1
    job 6 TUTTI_REPRODUCIBLE=1 "$PROGRAMS/same_bits" 1 1
    first=$output
    [[ $stderr != *' native '* ]]
    for nodes in 001122 010212; do
        job 6 "$WITH_NODES" NODES=$nodes TUTTI_REPRODUCIBLE=1 TUTTI_TABLE=table.yaml "$PROGRAMS/same_bits" 1 1
        [[ $output == "$first" ]]
    done
    job 6 TUTTI_REPRODUCIBLE=1 TUTTI_FORCE="$(only "$REDUCTIONS" "$(message_list)")" "$PROGRAMS/same_bits" 1 1
    [[ $output == "$first" ]]
}

@test "where the MPI's own reproducibility is on, it keeps the floating-point reductions" {
    job 3 "$PLAIN" I_MPI_CBWR=1 TUTTI_REPRODUCIBLE=1 "$PROGRAMS/rounding"
    expect_all_native 'left to the MPI'
    job 3 "$PLAIN" I_MPI_CBWR=0 "$PROGRAMS/rounding"
    (($(calls_of allreduce shm_inline) > 0))
}
