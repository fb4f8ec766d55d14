# What every bats file shares. `make check` sets BUILD, MPICC, MPIEXEC and SANITIZE.
# shellcheck shell=bash disable=SC2034
bats_require_minimum_version 1.5.0

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
TUTTI=$BUILD/bin/tutti
RUNTIME=$BUILD/lib/libtutti.so
read -r ABI <"$BUILD/lib/tutti/default.mpi"
BACK_END=$BUILD/lib/tutti/libtutti-$ABI.so
CROWDED=$BUILD/tests/crowded.so
PROGRAMS=$BUILD/tests/mpi
unset "${!TUTTI_@}"
# A GPU would add device rules and measurements to what the tests expect.
[[ -n ${REAL_GPU:-} ]] || export TUTTI_CUDA=0

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_mpi_yield_when_idle=1
export PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
# Open MPI would bind ranks to processors that the queue has given to another test.
export OMPI_MCA_hwloc_base_binding_policy=none PRTE_MCA_hwloc_default_binding_policy=none
# Open MPI would sleep in each launch while it looks for adapters, and for two seconds when a job fails.
export OMPI_MCA_mtl=^ofi,psm,psm2 OMPI_MCA_btl=^ofi,openib,uct OMPI_MCA_odls_base_sigkill_timeout=0
# The MPI libraries leak at exit, and crowded.so comes before the sanitizer in the preload list.
export ASAN_OPTIONS=detect_leaks=0:verify_asan_link_order=0

is_open_mpi() {
    "$MPIEXEC" --version 2>&1 | grep -Eq 'Open ?(MPI|RTE)'
}

# bounded COMMAND [ARGS]: runs a command that starts MPI jobs, with a time-out, on any number of cores.
bounded() {
    LD_PRELOAD=$CROWDED timeout -k 5 "${LAUNCH_SECONDS:-240}" "$@"
}

# launch RANKS [VARIABLE=VALUE...] PROGRAM [ARGS]
launch() {
    bounded "$MPIEXEC" -n "$1" env "${@:2}"
}

# launch_preloaded RANKS [VARIABLE=VALUE...] PROGRAM [ARGS]: the same, under the runtime.
launch_preloaded() {
    launch "$1" LD_PRELOAD="$CROWDED:$RUNTIME" "${@:2}"
}

# netcluster BED_OPTION... -- PROGRAM [ARGS]: a job on an emulated network.
netcluster() {
    bounded "$ROOT/tests/beds/netcluster" "$@"
}

# Skips the test where the network beds cannot run.
needs_netcluster() {
    ! is_open_mpi || skip "netcluster launches MPICH jobs only"
    local name=tutti-check-$$ shapes=true
    ip netns add "$name" 2>/dev/null || skip "network namespaces are not allowed here"
    ip -n "$name" link add switch type bridge && ip -n "$name" link add port type veth peer name host &&
        tc -n "$name" qdisc add dev port root tbf rate 1mbit burst 32kb limit 1mb || shapes=false
    ip netns del "$name"
    $shapes || skip "this kernel lacks bridges, veth links or the tbf rate limiter"
}

# expect_module_forwards TREE LAUNCHER_OPTION...: with the module of that installed tree loaded, a rank on a "remote"
# host gets the preload, the table, and a variable that the user forwards.
expect_module_forwards() (
    install -D /dev/null "$1/etc/tutti/site.yaml"
    eval "$(MODULEPATH=$1/share/modulefiles modulecmd bash load tutti)"
    # shellcheck disable=SC2016 # the rank expands them
    seen=$(OWN=own LEFT=left timeout -k 5 60 "$MPIEXEC" "${@:2}" -x OWN --host remote.invalid -n 1 \
        sh -c 'echo "$LD_PRELOAD|$TUTTI_TABLE|$OWN|$LEFT"')
    echo "the rank saw $seen"
    [[ $seen == "$LD_PRELOAD|$1/etc/tutti|own|" ]]
)
