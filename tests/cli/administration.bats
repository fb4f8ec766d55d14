#!/usr/bin/env bats
# Runs the commands of the administrator's guide, as they stand there, on two local ranks.
load tune
PATH=$BUILD/bin:$PATH

# blocks LANGUAGE: the guide's code in that language.
blocks() {
    sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{/^\`\`\`/!p}" "$ROOT/docs/administration.md"
}

# Stands in for Slurm's, with a shape and a budget that suit a test.
srun() {
    while [[ $1 == -* ]]; do shift; done
    case $2 in
    tune)
        [[ $3 != --nodes || $5 != --ppn ]] || set -- "$1" "$2" --nodes 1 --ppn 2 "${@:7}"
        launch 2 "$@" --budget 0.5 --sizes 8:4K --collectives allreduce,bcast
        ;;
    # A loaded test machine says nothing about speed, so only that verdict is let pass.
    verify) launch 2 "$@" --budget 0.5 >verdict || grep -q SLOW verdict ;;
    *) launch 2 "$@" ;;
    esac
}

@test "the guide's commands work in order" {
    cat >program.c <<'END'
#include <mpi.h>
int main(void)
{
    double value = 0;
    MPI_Init(0, 0);
    for (int call = 0; call < 100; call++)
        MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return MPI_Finalize();
}
END
    "$MPICC" ${SANITIZE:+-fsanitize=$SANITIZE} program.c -o program
    eval "$(blocks sh)"
    [[ -s report.html && -s program.profile ]]
    [[ $(sql "select count(*) from runs where status = 'complete'" site.db) == 3 ]]
}

@test "the guide's batch script writes the partition's table" {
    SLURM_JOB_PARTITION='batch' eval "$(blocks bash)"
    grep -q 'name: batch' tables/batch.yaml
}
