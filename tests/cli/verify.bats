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
    OMPI_MCA_orte_execute_quiet=1 run -1 sabotaged slow verify --quiet --budget 1 table.yaml
    [[ $output =~ shm_direct.*SLOW:\ at\ [0-9]+KiB\ it\ takes\ [0-9.]+\ times && ${#lines[@]} == 3 && $output == *"1 of 3 rules failed"* ]]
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

@test "entries for other shapes are checked, and counted as not measured" {
    table native
    echo "    - {nodes: 16, rules: [{algorithm: ring}]}" >>table.yaml
    run -0 verify table.yaml
    [[ $output == *"not measured: it needs a job of its shape"*"3 rules checked, 1 not measured"* ]]
    sed -i s/ring/no_such_thing/ table.yaml
    run -1 verify table.yaml
    [[ $output == *"STALE: allgather has no algorithm 'no_such_thing'"* ]]
}

# bats test_tags=no_mpi
@test "without a job, every rule and the fabric file are checked" {
    export MPIEXEC=false
    table ring "" "nodes: 64"
    run -0 "$TUTTI" verify --no-job .
    [[ $output == *"3 rules checked, none measured"* ]]
    table shm_inline "" "nodes: 64"
    echo "topology: lost.fabric" >>table.yaml
    run -1 "$TUTTI" verify table.yaml
    [[ $output == *"lost.fabric: cannot read"*"table.yaml:8: shm_inline can never run"*"one node"*"2 mistakes"* ]]
    table native
    cp table.yaml twin.yaml
    run -1 "$TUTTI" verify --no-job .
    [[ $output == *"are for the same jobs"* ]]
}

@test "a mistake in any table of a folder fails, even for cron" {
    table native "name: batch"
    sed 's/batch/gpu/; s/allgather/algather/' table.yaml >gpu.yaml
    for partition in batch gpu; do
        SLURM_JOB_PARTITION=$partition run -1 verify -q .
        [[ $output == *"gpu.yaml:4: unknown key 'algather'"* ]]
    done
}

@test "after a patch upgrade jobs keep the table in silence, and the administrator is told" {
    tune --collectives barrier -o tables/
    sed -Ei 's/(mpi: [^0-9]*[0-9]+\.[0-9]+)[^,"]*/\1.0.1/' tables/*.yaml
    run -0 launch 2 TUTTI_STATS=1 "$TUTTI" run tables -- "$PROGRAMS/repeat" barrier 2 8
    [[ $output == "tutti: barrier "*" 2" && ${#lines[@]} == 1 ]]
    run -1 verify tables
    [[ $output == *"is stale"*"jobs keep the table"* ]]
}

@test "a time of zero is misuse" {
    run -2 "$TUTTI" verify --budget 0 table.yaml
    run -2 "$TUTTI" verify --timeout 0 table.yaml
}
