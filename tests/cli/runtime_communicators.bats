#!/usr/bin/env bats
# Communicators of every kind, their lifetime, and threads.
# shellcheck disable=SC2154  # bats sets stderr
load runtime

# The program makes eight calls of each collective from delete callbacks.
OTHER_KINDS='one rank|rank count|intercommunicators|being freed.*\(8 of'

setup_file() {
    export TABLE=$BATS_FILE_TMPDIR/table.yaml BOTH_LISTS
    BOTH_LISTS="$(message_list) $(shared_list)"
    table_of "$(shared_list)" >"$TABLE"
}

# count_calls FAULT RANKS [VARIABLE=VALUE...] PROGRAM [ARGS]: sets $counted to the runtime's calls of that kind.
count_calls() {
    job "$2" "$WITH_FAULTS" FAULT="$1" "${@:3}"
    counted=$(awk '$1 == "faults:" { calls += $2 } END { print calls }' <<<"$stderr")
}

@test "split, merged and inter-communicators, wildcard receives and progress work under every algorithm" {
    job_each "$(node_lists preset)" "$OTHER_KINDS" 4 "$PROGRAMS/communicators"
}

@test "the same work under a table" {
    job 5 TUTTI_TABLE="$TABLE" "$PROGRAMS/communicators"
    expect_served "$(shared_list)" "$OTHER_KINDS"
}

@test "a program with Sessions and no MPI_COMM_WORLD is served" {
    run launch 1 "$PROGRAMS/sessions"
    ((status != 77)) || skip "this MPI has no Sessions"
    job_each "$(node_lists preset 3)" '' 3 "$PROGRAMS/sessions"
    job 3 TUTTI_TABLE="$TABLE" "$PROGRAMS/sessions"
    expect_served "$(shared_list)"
}

@test "2,000 live communicators are all served, and a program may take the MPI's very last one" {
    for setting in TUTTI_FORCE="$(message_list)" TUTTI_FORCE="$(shared_list)" TUTTI_TABLE="$TABLE"; do
        job 3 "$setting" "$PROGRAMS/lifetime" many_alive none_left uneven_membership
        expect_no_warning
        ! grep '^tutti: fell back' <<<"$stderr" | grep -v 'one rank' || fail "calls fell back"
    done
}

@test "5,000 rounds of duplicate, collective and free run in flat memory" {
    job 2 TUTTI_TABLE="$TABLE" "$PROGRAMS/lifetime" duplicate_and_free
    job_each "$(only allreduce "$(shared_list)")" '' 2 "$PROGRAMS/lifetime" ${THOROUGH:+duplicate_and_free} duplicate_briefly
}

@test "collectives work inside MPI_COMM_SELF's callbacks at finalize" {
    job_each "$(node_lists preset 3)" '' 3 "$PROGRAMS/finalize" 1
    job_each "$BOTH_LISTS" '' 3 "$PROGRAMS/finalize" 0
    job 3 TUTTI_TABLE="$TABLE" "$PROGRAMS/finalize" 0
    expect_served "$(shared_list)"
}

# bats test_tags=alone
@test "threads on separate communicators never wait for each other, under every algorithm" {
    job_each "$(node_lists preset 2)" '' 2 "$PROGRAMS/threads"
    job 3 TUTTI_TABLE="$TABLE" "$PROGRAMS/threads"
    expect_served "$(shared_list)"
}

# The first rounds lease rings, which takes one.
@test "threads take no lock on the call path" {
    for list in $BOTH_LISTS; do
        count_calls lock 2 TUTTI_FORCE="$list" "$PROGRAMS/threads" 4
        few=$counted
        count_calls lock 2 TUTTI_FORCE="$list" "$PROGRAMS/threads" 14
        ((few > 0 && counted == few))
    done
}

@test "a warm call allocates nothing" {
    for list in $BOTH_LISTS; do
        count_calls allocation 3 TUTTI_FORCE="$list" "$PROGRAMS/repeat" all 3 8 20000
        few=$counted
        count_calls allocation 3 TUTTI_FORCE="$list" "$PROGRAMS/repeat" all 12 8 20000
        ((few > 0 && counted == few))
    done
}

@test "ranks that share one core yield it while they wait in shared memory" {
    core=$(awk '$1 == "Cpus_allowed_list:" { print $2 + 0 }' /proc/self/status)
    count_calls yield 4 TUTTI_FORCE="$(shared_list)" taskset -c "$core" "$PROGRAMS/repeat" allreduce 200 8
    ((counted >= 200))
}

@test "calls are served while only some ranks have started a duplication" {
    job 2 "$PROGRAMS/unfinished_duplicate"
    for setting in TUTTI_FORCE=allreduce:shm_inline TUTTI_TABLE="$TABLE"; do
        job 2 "$setting" "$PROGRAMS/unfinished_duplicate" world_first
        awk '$2 == "allreduce" && $3 ~ /^shm_/ { calls += $4 } END { exit calls != 141 }' <<<"$stderr"
    done
}

@test "a spawned process need not be preloaded" {
    is_open_mpi || skip "MPICH cannot spawn over UCX"
    job 1 TUTTI_FORCE=allreduce:shm_inline "$PROGRAMS/spawn"
    grep -q 'join two jobs' <<<"$stderr"
}
