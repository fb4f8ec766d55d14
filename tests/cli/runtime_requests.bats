#!/usr/bin/env bats
# Non-blocking, persistent and neighbourhood collectives, and reductions with a user's operation.
load runtime

PLAIN=TUTTI_TABLE=$ROOT/tests/cli/plain.yaml

# The posts, and a blocking algorithm for every collective, since the MPIs' own fail on some of the layouts.
lists() {
    local list
    for list in $(POSTS=1 force_lists "$1" .); do
        echo "$list,$(shared_list)"
    done
}

@test "every post matches the reference in every form" {
    walk "$(lists preset)" '' 3 EXPECT_SERVED=1 "$PROGRAMS/forms" 100000
    walk "$(lists odd | head -1)" '' 5 EXPECT_SERVED=1 "$PROGRAMS/forms" 20000
    walk "$(lists least | tail -1)" '' 2 EXPECT_SERVED=1 "$PROGRAMS/forms" 20000
}

# bats test_tags=alone
@test "posts match the reference on blocks that go by messages" {
    job_each "$(lists preset | tail -1)" 'too long' 2 EXPECT_SERVED=1 "$PROGRAMS/forms" 3000000
}

@test "requests mix with the MPI's own, end in any order, and need no rank to come back" {
    for ranks in 2 3; do
        job $ranks "$PLAIN" "$PROGRAMS/requests"
        (($(calls_of iallreduce shm_posted) > 200 && $(calls_of iallreduce native) == 0))
        (($(calls_of ialltoallv shm_posted_streamed) == 2))
        expect_no_warning
    done
}

@test "requests need no rank to come back when the memory cap leaves them little room" {
    { cat "$ROOT/tests/cli/plain.yaml" && echo 'memory: 6MiB'; } >"$BATS_TEST_TMPDIR/small.yaml"
    job 3 TUTTI_TABLE="$BATS_TEST_TMPDIR/small.yaml" "$PROGRAMS/requests" in_a_receive running_ahead
    (($(calls_of ibcast shm_posted_streamed) == 20))
    expect_no_warning
}

@test "requests on several nodes go native" {
    job 3 "$WITH_NODES" NODES=001 TUTTI_FORCE="$(lists preset | head -1)" "$PROGRAMS/requests" in_a_receive mixed
    expect_all_native 'placement'
}

@test "a non-blocking sum goes native where the blocking one has another order" {
    job 3 TUTTI_FORCE="$(lists preset | head -1 | sed -E 's/,allreduce:[^,]*/,allreduce:ring/')" "$PROGRAMS/forms" 16
    # shellcheck disable=SC2154 # job sets it
    [[ $stderr == *'would round differently'* ]]
    (($(calls_of iallreduce shm_posted) > 0))
}

@test "neighbours exchange on grids and graphs, and wait for nobody else" {
    for ranks in 2 6; do
        job $ranks "$PLAIN" "$PROGRAMS/neighbours"
        (($(calls_of neighbor_alltoall shm_posted_streamed) > 100 && $(calls_of ineighbor_alltoall shm_posted_streamed) > 30))
        [[ $stderr != *'fell back'* ]]
        expect_no_warning
    done
}

@test "user operations take records of any width under a plain table" {
    job 3 "$PLAIN" "$PROGRAMS/records"
    (($(calls_of allreduce shm_inline) > 0 && $(calls_of scan shm_streamed) > 0 && $(calls_of iscan shm_posted) > 0))
    [[ $stderr != *'left to the MPI'* ]]
}

@test "user operations take records of any width with every algorithm" {
    reductions='allreduce|reduce|reduce_scatter_block|scan|exscan'
    walk "$(only "$reductions" "$(node_lists preset 5)")" . 5 "$PROGRAMS/records"
    walk "$(only "$reductions" "$(force_lists preset 'several nodes' topology)")" . 6 "$WALK_WITH_NODES" NODES=001122 "$PROGRAMS/records"
}
