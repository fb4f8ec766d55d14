# What the benchmark scripts share. `make` sets BUILD, MPIEXEC and YARDSTICK.
# shellcheck shell=bash
set -euo pipefail
unset "${!TUTTI_@}"
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
LAUNCHES=${LAUNCHES:-5}

# on_two_cores PROGRAM [ARGS]
on_two_cores() {
    local bind=(-bind-to core)
    [[ $("$MPIEXEC" --version 2>&1) =~ Open\ ?(MPI|RTE) ]] && bind=(--bind-to core)
    timeout -k 5 300 "$MPIEXEC" "${bind[@]}" -n 2 "$@" </dev/null
}

# Tunes into $BUILD/bench/node.yaml, unless that is newer than the build.
tune_node() {
    TABLE=$BUILD/bench/node.yaml
    [[ $TABLE -nt $BUILD/bin/tutti ]] && return
    local start=$SECONDS
    rm -f "$BUILD/bench/node.db"
    on_two_cores "$BUILD/bin/tutti" tune -o "$TABLE" --db "$BUILD/bench/node.db" &>"$BUILD/bench/tune.log" ||
        { tail "$BUILD/bench/tune.log" >&2 && false; }
    echo "tuned in $((SECONDS - start)) s"
}

# tuned PROGRAM [ARGS]: on two cores, under the table.
tuned() {
    on_two_cores "$BUILD/bin/tutti" run "$TABLE" -- "$@"
}

# The median of the numbers on standard input.
median() {
    sort -g | awk '{ value[NR] = $1 } END { print value[int((NR + 1) / 2)] }'
}
