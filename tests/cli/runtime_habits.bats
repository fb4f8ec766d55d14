#!/usr/bin/env bats
# What real programs do, under a plain table with nothing forced.
# shellcheck disable=SC2154  # bats sets stderr
load runtime

PLAIN=TUTTI_TABLE=$ROOT/tests/cli/plain.yaml
export MPIR_CVAR_COLL_ALIAS_CHECK=0

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# doomed RANKS [VARIABLE=VALUE...] PROGRAM [ARGS]: a job that must be ended, and not by the time-out.
doomed() {
    echo "doomed: $*"
    LAUNCH_SECONDS=60 run --separate-stderr launch_preloaded "$@"
    ((status != 0 && status != 124 && status != 137)) || fail "the job ended with status $status"
    [[ $output != *succeeded* ]]
}

@test "a communicator is served from its first call until it is freed, whatever made it" {
    job 4 "$PLAIN" "$PROGRAMS/constructors"
    (($(calls_of allreduce shm_inline) == output && output > 0))
    (($(calls_of allreduce native) == output))
    [[ $(grep 'fell back' <<<"$stderr" | grep -vc 'being freed') == 0 ]]
}

@test "a tool that wraps MPI_Init and the constructors sees them, before or after Tutti" {
    cat >tool.c <<'END'
#include <mpi.h>
#include <stdio.h>
int MPI_Init(int *count, char ***words) { fputs("tool: init\n", stderr); return PMPI_Init(count, words); }
int MPI_Comm_dup(MPI_Comm old, MPI_Comm *made) { fputs("tool: dup\n", stderr); return PMPI_Comm_dup(old, made); }
END
    "$MPICC" -shared -fPIC tool.c -o tool.so
    job 4 "$PLAIN" "$ON_RANK" 0 "LD_PRELOAD=$PWD/tool.so:\$LD_PRELOAD" "$ON_RANK" 1 "LD_PRELOAD+=:$PWD/tool.so" "$PROGRAMS/constructors"
    (($(calls_of allreduce shm_inline) == output && $(grep -Ec '^tool: (init|dup)' <<<"$stderr") == 4))
}

@test "a receive count that is too large or too small delivers what fits, and truncation is reported" {
    for ranks in 2 3; do
        job $ranks "$PLAIN" "$PROGRAMS/tolerated" other_receive_counts other_varying_counts
        grep -q '^tutti: bcast: rank 1 was sent more' <<<"$stderr"
    done
    job 4 TUTTI_FORCE="$(message_list)" "$PROGRAMS/tolerated" other_receive_counts
}

@test "skipped empty calls, bcasts ahead of their receivers, aliased buffers and null types keep working" {
    cases=(skipped_empty_calls short_bcasts_before_their_receivers one_buffer_on_both_sides no_type_for_no_data)
    job 3 "$PLAIN" "$PROGRAMS/tolerated" "${cases[@]}"
    expect_no_warning
    table_of "$(message_list)" >table.yaml
    job 3 "$WITH_NODES" NODES=011 TUTTI_TABLE=table.yaml "$PROGRAMS/tolerated" "${cases[0]}" "${cases[@]:2}"
    expect_no_warning
}

@test "ranks that disagree on one node are stopped with a message that names the call and the ranks" {
    for call in 'allreduce 1 2' 'allreduce 100000 3' 'reduce 100000 3' 'reduce 3 100000' allgatherv root barrier absent; do
        # shellcheck disable=SC2086  # the call is several words
        doomed 3 "$PLAIN" "$PROGRAMS/disagreeing" $call
        grep -Eq '^tutti: rank [0-2] called (allreduce|reduce|allgatherv|bcast|barrier).*, but rank [0-2] ' <<<"$stderr"
    done
}

@test "a rank that skips an empty call with varying counts never gets another call's block" {
    table_of scatterv:shm_levels >table.yaml
    for table in "$PLAIN" TUTTI_TABLE=table.yaml; do
        doomed 3 "$table" "$PROGRAMS/disagreeing" skipped
        grep -q '^tutti: rank 2 called scatterv for data, but rank 0 sent it an empty block' <<<"$stderr"
    done
}

@test "ranks that disagree across nodes are stopped too" {
    table_of allreduce:recursive_doubling >table.yaml
    doomed 2 "$WITH_NODES" NODES=01 TUTTI_TABLE=table.yaml "$PROGRAMS/disagreeing" allreduce 1 2
    grep -Eq '^tutti: rank [01] called allreduce of [48] bytes, but rank [01] ' <<<"$stderr"
}

@test "a long wait is reported once, on one node and across nodes, and the job goes on" {
    table_of allreduce:recursive_doubling >table.yaml
    job 3 "$PLAIN" TUTTI_PATIENCE=1 "$PROGRAMS/disagreeing" late
    expect_one_warning 'allreduce: rank [01] has waited 1 s for rank 2'
    job 2 "$WITH_NODES" NODES=01 TUTTI_TABLE=table.yaml TUTTI_PATIENCE=1 "$PROGRAMS/disagreeing" late
    expect_one_warning 'allreduce: rank 0 has waited 1 s for rank 1'
}

@test "a job in which only some ranks load Tutti ends with a message that says so" {
    doomed 2 "$PLAIN" TUTTI_PATIENCE=1 "$ON_RANK" 0 "LD_PRELOAD=$CROWDED" "$PROGRAMS/disagreeing" allreduce
    grep -q '^tutti: rank 1 .*not loaded it' <<<"$stderr"
}

@test "random datatypes deliver the right bytes, under a table and under every algorithm" {
    job 3 "$PLAIN" "$PROGRAMS/derived_types" random_types
    walk "$(only 'bcast|gather|scatter|allgather|alltoallv?' "$(node_lists preset 2)")" '' 2 "$PROGRAMS/derived_types" random_types
    walk "$(force_lists preset '^[^r].*several ranks a node' '^(allreduce|barrier|allgatherv|gatherv|scatterv)')" '' 4 "$WALK_WITH_NODES" NODES=0110 "$PROGRAMS/derived_types" random_types
}

@test "large datatypes with gaps take no more memory than the cap" {
    [[ -z $SANITIZE ]] || skip "the sanitizer's own memory would be counted"
    job 2 "$PLAIN" "$PROGRAMS/derived_types" large_types_need_no_copy
    [[ $stderr != *' native '* ]]
}
