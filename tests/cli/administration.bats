#!/usr/bin/env bats
# Runs the commands of the administrator's guide, as they stand there, on two local ranks. A build that lies inside
# one for another MPI, as in CI, runs them for both from one tree.
load tune

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir tree
    cp -r "$BUILD"/{bin,lib} tree
    local other=$BUILD/../lib/tutti
    [[ -n $SANITIZE || ! -d $other ]] || cp -n "$other"/* tree/lib/tutti || true
    PATH=$PWD/tree/bin:$PATH
}

# blocks LANGUAGE: the guide's code in that language.
blocks() {
    sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{/^\`\`\`/!p}" "$ROOT/docs/administration.md"
}

# Stands in for Slurm's, with a shape and a budget that suit a test. It passes over an MPI that the tree lacks.
srun() {
    local record=tree/lib/tutti/${TUTTI_MPI:-$ABI}.mpi MPIEXEC=$MPIEXEC
    [[ -f $record || -z ${TUTTI_MPI:-} ]] || return 0
    [[ ${TUTTI_MPI:-$ABI} == "$ABI" ]] || MPIEXEC=$(sed -n 3p "$record")
    while [[ $1 == -* ]]; do shift; done
    case $2 in
    tune)
        [[ $3 != --nodes || $5 != --ppn ]] || set -- "$1" "$2" --nodes 1 --ppn 2 "${@:7}"
        launch 2 "$@" --budget 0.3 --sizes 8:4K --collectives allreduce,bcast
        ;;
    # A loaded test machine says nothing about speed, so only that verdict is let pass.
    verify) launch 2 "$@" --budget 0.3 >verdict || grep -q SLOW verdict ;;
    *) launch 2 "$@" ;;
    esac
}

@test "the guide's commands work in order, for each MPI" {
    [[ $ABI == mpich || $ABI == openmpi ]] || skip "the guide is for MPICH and Open MPI"
    cp "$PROGRAMS/imbalanced" program
    eval "$(blocks sh)"
    [[ -s report.html && -s program.profile ]]
    local mpis
    mpis=$(find tree/lib/tutti -name mpich.mpi -o -name openmpi.mpi | wc -l)
    [[ $(sql "select count(*) from runs where status = 'complete'" site.db) == $((mpis + 2)) ]]
    [[ $(sql "select count(distinct mpi) from winners" site.db) == "$mpis" ]]
    run -0 tutti status --db site.db tables
    [[ $(grep -c ^calibrated <<<"$output") == "$mpis" && ${#lines[@]} == $((mpis + 1)) ]]
}

batch_script() {
    SLURM_JOB_PARTITION='batch' SLURM_JOB_ID=7 eval "$(blocks bash)"
}

@test "the guide's batch script writes the partition's table, and fails if a later run cannot start" {
    mkdir tables
    printf 'tutti_table: 1\ncollectives:\n  reduce: [{rules: [{algorithm: chain}]}] # for all\n' >tables/general.yaml
    run -0 batch_script
    grep -q 'name: batch' tables/batch_*.yaml
    grep -q 'reduce: .* # for all' tables/batch_*.yaml
    run ! batch_script --topology missing.conf
    [[ $output == *"missing.conf: cannot read"* && $output != *Overall* ]]
    run -1 srun tutti tune --db site.db --cluster batch -o tables --topology missing.conf --resume
    sed -i '1a cluster: {name: long}' tables/general.yaml
    SLURM_JOB_PARTITION=long run -0 srun tutti tune --db site.db --cluster batch -o tables --resume
    [[ $output == *"Nothing was measured now"* && $output != *Overall* ]]
    [[ $output == *"jobs here that name the folder tables take tables/general.yaml"* ]]
}
