# What the benchmark scripts share. `make` sets BUILD, MPIEXEC and YARDSTICK.
# BACK_END names a back end that no launcher implies.
# shellcheck shell=bash
set -euo pipefail
unset "${!TUTTI_@}"
[[ -z ${BACK_END:-} ]] || export TUTTI_MPI=$BACK_END
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
LAUNCHES=${LAUNCHES:-5}

# on_two_cores PROGRAM [ARGS]
on_two_cores() {
    local bind=(-bind-to core)
    [[ $("$MPIEXEC" --version 2>&1) =~ Open\ ?(MPI|RTE) ]] && bind=(--bind-to core)
    timeout -k 5 "${LAUNCH_SECONDS:-300}" "$MPIEXEC" "${bind[@]}" -n 2 "$@" </dev/null
}

# on_netcluster PROGRAM [ARGS]: by default eight emulated hosts, dealt alternately to two leaves.
NETCLUSTER_OPTIONS=(-c -t "$BUILD/bench/topology.conf")
on_netcluster() {
    timeout -k 5 600 "${NETCLUSTER:-tests/beds/netcluster}" "${NETCLUSTER_OPTIONS[@]}" -- \
        -genv LD_PRELOAD "$BUILD/tests/crowded.so" "$@" </dev/null
}

# tune_once LAUNCHER TABLE [OPTION...]: keeps a table that is newer than the build.
tune_once() {
    local stem=${2%.yaml} start=$SECONDS
    [[ $2 -nt $BUILD/bin/tutti ]] && return
    rm -f "$2" "$stem.db"
    "$1" "$BUILD/bin/tutti" tune -o "$2" --db "$stem.db" "${@:3}" &>"$stem.log" || { tail "$stem.log" >&2 && false; }
    echo "tuned in $((SECONDS - start)) s"
}

tune_node() {
    TABLE=$BUILD/bench/node.yaml
    tune_once on_two_cores "$TABLE"
}

# tune_netcluster NAME [OPTION...]: ends the script where network namespaces are not allowed.
tune_netcluster() {
    NETWORK_TABLE=$BUILD/bench/$1.yaml
    on_netcluster true 2>/dev/null || { echo "netcluster cannot run here, so the emulated hosts are left out" && exit; }
    tune_once on_netcluster "$NETWORK_TABLE" --topology "$BUILD/bench/topology.conf" "${@:2}"
}

# medians_on_netcluster PROGRAM [ARGS]: of a program that prints as collbench does, under the table.
medians_on_netcluster() {
    local launch outputs=()
    for ((launch = 1; launch <= LAUNCHES; launch++)); do
        outputs+=("${NETWORK_TABLE%.yaml}.$launch")
        on_netcluster "$BUILD/bin/tutti" run "$NETWORK_TABLE" -- "$@" >"${outputs[-1]}"
    done
    "$YARDSTICK/medians" "${outputs[@]}"
}

# tuned PROGRAM [ARGS]: on two cores, under the table.
tuned() {
    on_two_cores "$BUILD/bin/tutti" run "$TABLE" -- "$@"
}

# The median of the numbers on standard input.
median() {
    sort -g | awk '{ value[NR] = $1 } END { print value[int((NR + 1) / 2)] }'
}

# The median and the range of the numbers on standard input.
median_and_range() {
    sort -g | awk '{ value[NR] = $1 } END { printf "%.2f (%.2f to %.2f)", value[int((NR + 1) / 2)], value[1], value[NR] }'
}
