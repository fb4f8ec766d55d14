#!/usr/bin/env bats
# What the runtime keeps over many communicators, as the kernel counts it in the running process.
load runtime

# The first keeps a ring for each communicator if it may, and the second scratch as long as the vector.
ALGORITHMS=(shm_chunked recursive_doubling)

setup() {
    [[ -z $SANITIZE ]] || skip "the sanitizer's own memory would be counted"
    cd "$BATS_TEST_TMPDIR" || return
}

# measure ALGORITHM [MEMORY]: sets $output to the KiB that 20 communicators cost a rank under such a table.
measure() {
    { table_of "allreduce:$1" && echo "${2:+memory: $2}"; } >table.yaml
    job 2 TUTTI_TABLE=table.yaml "$PROGRAMS/footprint" 20 "${BYTES:-$((2 << 20))}"
    echo "$1 under ${2:-the default}: $output KiB"
    (($(calls_of allreduce "$1") > 0)) || fail "$1 served no call"
}

@test "a job keeps within a small memory cap" {
    for algorithm in "${ALGORITHMS[@]}"; do
        measure "$algorithm" 4MiB
        ((output <= 4 << 10))
    done
}

@test "the default footprint stays under 16 MiB a rank, where the job could use more" {
    for algorithm in "${ALGORITHMS[@]}"; do
        [[ $algorithm == shm_* ]] || BYTES=$((17 << 20))
        measure "$algorithm"
        ((output < 16 << 10))
        measure "$algorithm" 1GiB
        ((output > 16 << 10))
    done
}
