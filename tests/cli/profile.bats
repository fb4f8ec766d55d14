#!/usr/bin/env bats
# tutti profile and tutti bench.
# shellcheck disable=SC2154,SC2016 # bats sets stderr; the conditions are awk's
load tune

# row NAME CONDITION: whether the report's first row for NAME meets a condition on calls, share, waiting and saving.
row() {
    awk -v name="$1" '$1 == name && !seen++ { calls = $2; share = $5 + 0; waiting = $6 + 0; saving = $7 + 0; ok = '"$2"' }
        END { exit !ok }' <<<"$stderr" || { echo "$stderr" && false; }
}

@test "without a table, profile gives each collective's share and its waiting, on one node and on several" {
    for nodes in 00 01; do
        run -0 --separate-stderr launch 2 LD_PRELOAD="$CROWDED:$BUILD/tests/nodes.so:$RUNTIME" NODES=$nodes \
            "$TUTTI" profile -- "$PROGRAMS/imbalanced"
        [[ -z $output && $stderr == *"profile of imbalanced: 2 ranks on $((10#$nodes + 1)) node"*"could save at most"* ]]
        row allreduce 'calls == 1 && share > 2 && waiting > 0.5 * share'
        row ibarrier 'calls == 1 && share > 2 && waiting > 0.5 * share'
        row bcast 'calls == 1500'
        row scan 'calls == 1'
        is_open_mpi || row barrier_init 'calls == 3'
    done
}

@test "with a table, it forecasts the gain from the work alone, says what stays native, and feeds the tuner" {
    cat >table.yaml <<'END'
tutti_table: 1
collectives:
  bcast: [{nodes: 1, rules: [{up_to: 8, algorithm: shm_inline, speedup: 2}, {algorithm: native}]}]
  allreduce: [{nodes: 4, rules: [{algorithm: ring, speedup: 9}]}]
END
    run -0 --separate-stderr launch 2 "$TUTTI" profile --table table.yaml -o calls -- "$PROGRAMS/imbalanced"
    row bcast '(saving - (share - waiting) / 2) ^ 2 < 0.02 ^ 2 && saving > 0'
    row allreduce 'saving == 0'
    [[ $stderr == *"Expected gain with "*"/table.yaml: 1."* ]]
    for reason in 'allreduce .*no entry for one node' {ibarrier,reduce,scan}' .*no entry for this collective'; do
        grep -q "^  $reason" <<<"$stderr"
    done
    grep -q '^bcast 1 2 8 1500 ' calls
    run -0 "$TUTTI" tune --dry-run --ppn 2 --profile calls
    run -1 "$TUTTI" profile absent.yaml -- true
    run ! launch 2 "$TUTTI" profile -o table.yaml -- "$PROGRAMS/imbalanced"
    [[ $output == *"table.yaml exists and is not a profile"* && $output != *"wall time"* ]]
}

@test "every collective keeps its result under the profiler, and Fortran's are seen" {
    run -0 --separate-stderr launch 3 "$TUTTI" profile -o calls -- "$PROGRAMS/repeat" all 2 64
    [[ $(grep -c ' 1 3 64 2 ' calls) == 15 ]]
    run -0 --separate-stderr launch 2 "$TUTTI" profile -- "$PROGRAMS/fortran_2008"
    row allreduce 'calls > 0'
}

@test "bench gives the median and the range over launches, or the figure of the job that it is in" {
    printf 'tutti_table: 1\ncollectives: {barrier: [{rules: [{algorithm: dissemination}]}]}\n' >table.yaml
    run -0 bounded "$TUTTI" bench table.yaml --launcher "$MPIEXEC -n 2" --launches 2 --budget 0.1
    [[ $output == *"on 1 x 2 ranks"*"the median of 2 launches, which range from"* && $output =~ gather(\ +[0-9.]+){6} ]]
    run -0 launch 2 "$TUTTI" bench table.yaml --budget 0.1
    [[ $output =~ Geometric\ mean\ of\ [0-9]+\ cases:\ [0-9.]+x\. ]]
    run -1 bounded "$TUTTI" bench absent.yaml --launcher "$MPIEXEC -n 2"
    [[ $output == "tutti: absent.yaml: cannot read"* ]]
    sed -i 's/{rules/{nodes: 4, rules/' table.yaml
    run -1 launch 2 "$TUTTI" bench table.yaml
    [[ $output == *"no rules to time in a job of 1 x 2 ranks"* ]]
}
