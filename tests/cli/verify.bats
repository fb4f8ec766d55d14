#!/usr/bin/env bats
load tune

# table ALGORITHM [CLUSTER [SHAPE]]
table() {
    cat >table.yaml <<END
tutti_table: 1
cluster: {${2:-}}
collectives:
  allgather:
    - ${3:-nodes: 1}
      rules:
        - {up_to: 4KiB, algorithm: native}
        - {up_to: 16KiB, algorithm: $1}
        - {up_to: max, algorithm: native}
END
}

verify() {
    launch 2 "$TUTTI" verify --budget 1 "$@"
}

@test "a sound table passes, and in silence for cron" {
    table native
    run -0 verify table.yaml
    [[ $output == *"table.yaml passes"* ]]
    run -0 verify --quiet table.yaml
    [[ -z $output ]]
}

@test "a table for another MPI is stale" {
    table native "mpi: Other MPI 1.0"
    run -1 verify table.yaml
    [[ $output == *"is stale"* && $output == *"Other MPI 1.0"* ]]
}

@test "a rule with an unknown algorithm is stale" {
    table retired
    run -1 verify table.yaml
    [[ $output == *"STALE: allgather has no algorithm 'retired'"* ]]
}

@test "a rule that cannot run is stale" {
    table shm_chunked
    echo "memory: 1KiB" >>table.yaml
    run -1 verify table.yaml
    [[ $output == *"STALE: cannot run here"*"shared memory"* ]]
}

@test "a table with nothing for this job does not pass" {
    table ring "" "nodes: 64"
    run -1 verify table.yaml
    [[ $output == *"no rules for a job of 1 x 2 ranks"* ]]
}

@test "a rule that gives a wrong result fails" {
    needs_single_copy
    table shm_direct
    run -1 sabotaged wrong verify --budget 1 table.yaml
    [[ $output == *"WRONG result at"* ]]
}

@test "a rule that has become slow fails, and only that one is printed for cron" {
    needs_single_copy
    table shm_direct
    run -1 sabotaged slow verify --quiet --budget 1 table.yaml
    [[ $output =~ shm_direct.*SLOW && $output != *native* && $output == *"1 of 3 rules failed"* ]]
}

@test "a broken table is refused with its line" {
    table "["
    run -1 verify table.yaml
    [[ $output =~ table.yaml:[0-9]+: ]]
}

@test "for a folder, the verdict names the table that was checked" {
    table retired
    run -1 verify .
    [[ $output == *"./table.yaml: 1 of 3 rules failed"* ]]
}

@test "a time of zero is misuse" {
    run -2 "$TUTTI" verify --budget 0 table.yaml
    run -2 "$TUTTI" verify --timeout 0 table.yaml
}
