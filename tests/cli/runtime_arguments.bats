#!/usr/bin/env bats
# Legal but awkward arguments, and illegal ones, under every algorithm.
# shellcheck disable=SC2154  # bats sets stderr
load runtime


@test "the test programs pass on the MPI alone" {
    launch 4 "$PROGRAMS/arguments"
    launch 3 "$PROGRAMS/random_calls"
}

@test "awkward arguments give the right result under every algorithm" {
    for ranks in 3 ${THOROUGH:+4 7}; do
        walk "$(node_lists preset "$ranks")" '' "$ranks" EXPECT_SERVED=1 "$PROGRAMS/arguments"
    done
}

# bats test_tags=alone
@test "awkward arguments give the right result on two ranks in shared memory" {
    walk "$(node_lists preset 2 'shared memory')" '' 2 EXPECT_SERVED=1 "$PROGRAMS/arguments"
}

@test "random calls match the MPI's own collectives under every algorithm" {
    for first in 1 2 3; do
        walk "$(node_lists preset | sed -n "$first~3p")" "one rank|rank count" $((4 + first % 3)) \
            "$PROGRAMS/random_calls" $((100 * first)) $((${THOROUGH:+5000} + 300))
    done
}

# bats test_tags=alone
@test "random calls match the MPI's own collectives under a table that changes algorithm with the size" {
    # Ranks that measured a call differently would pick different algorithms.
    table=$BATS_TEST_TMPDIR/table.yaml
    node_lists preset 3 | tr , '\n' | awk -F: '
        !($1 in rules) { order[count++] = $1 }
        $1 ~ /^(barrier|alltoall[vw]|gatherv|scatterv)$/ { rules[$1] = "{algorithm: " $2 "}"; next }
        { rules[$1] = rules[$1] sprintf("{up_to: %d, algorithm: %s}, ", 3 ^ ++steps[$1], steps[$1] == 4 ? "native" : $2) }
        END { print "tutti_table: 1\ncollectives:"; for (i = 0; i < count; i++) print "  " order[i] ": [{rules: [" rules[order[i]] "]}]" }
    ' >"$table"
    for ranks in 2 5; do
        job $ranks TUTTI_TABLE="$table" "$PROGRAMS/random_calls" $ranks 1500
        expect_no_warning
        (($(grep -c '^tutti: allreduce' <<<"$stderr") > 3))
    done
}

@test "allreduce gives the same bits on every rank and in every run, NaNs and signed zeros included" {
    ranks=$((${THOROUGH:+4} + 3))
    lists=$(node_lists preset $ranks ^allreduce)
    walk "$lists" '' $ranks "$PROGRAMS/rounding" 1 1
    first=$output
    walk "$lists" '' $ranks "$PROGRAMS/rounding" 2 1
    [[ $output == "$first" ]]
}

@test "TUTTI_EXACT gives the MPI's own rounding, and still serves integer reductions" {
    own=$(launch 5 "$PROGRAMS/rounding")
    differs=
    for list in "$(message_list)" "$(shared_list)"; do
        job 5 TUTTI_FORCE="$list" "$PROGRAMS/rounding"
        [[ $output == "$own" ]] || differs=1
        job 5 TUTTI_FORCE="$list" TUTTI_EXACT=1 "$PROGRAMS/rounding"
        [[ $output == "$own" ]]
    done
    [[ $differs ]]
    job_each "$(shared_list)" '' 2 TUTTI_EXACT=1 "$PROGRAMS/repeat" all 1 8
}

@test "invalid arguments reach the error handler as they do without Tutti" {
    own=$(launch 2 "$PROGRAMS/invalid")
    [[ $own == *'handled 1 here'* ]]
    table_of "$(shared_list)" >"$BATS_TEST_TMPDIR/table.yaml"
    for setting in TUTTI_FORCE="$(message_list)" TUTTI_FORCE="$(shared_list)" TUTTI_TABLE="$BATS_TEST_TMPDIR/table.yaml" A=; do
        job 2 "$setting" "$PROGRAMS/invalid"
        diff <(echo "$own") <(echo "$output")
    done
}

@test "offsets past 2^32 bytes reach the right place under every algorithm" {
    walk "$(only 'alltoallv?|(allgather|gather|scatter)v' "$(node_lists preset)")" '' 2 "$PROGRAMS/huge" offsets
}

# bats test_tags=alone
@test "blocks past 2^31 bytes arrive whole" {
    # These need no scratch of that size. Some of the others take gigabytes.
    lists=$(shared_list 'chunk=.*shared memory')
    [[ -z ${THOROUGH:-} ]] || lists=$(node_lists preset)
    walk "$(only 'bcast|(all)?(reduce|gather)|alltoall|scatter|reduce_scatter_block' "$lists")" '' 2 "$PROGRAMS/huge" \
        bcast reduce allreduce reduce_scatter_block allgather alltoall gather_and_scatter
}
