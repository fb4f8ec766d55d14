#!/usr/bin/env bats
# The live subnet, which here is always a simulated one.

load common

# The simulator's shim copies past the end of its own buffers.
ASAN_OPTIONS+=:replace_intrin=0

setup() {
    command -v ibsim >/dev/null || skip "the fabric simulator, ibsim, is not installed"
    cd "$BATS_TEST_TMPDIR" || return
}

# probe_simulated IBFABRIC_OPTION...: saves the live probe's fabric as `live`, and the tools' dumps beside it.
probe_simulated() {
    # shellcheck disable=SC2016
    timeout -k 5 240 "$ROOT/tests/beds/ibfabric" "$@" -- sh -ec '
        ibnetdiscover >records; ibnetdiscover -g >grouped; ibnetdiscover -p >ports
        iblinkinfo >links; iblinkinfo -l >lines
        dump_fts >routes; dump_fts -n >brief
        "$0" -n 1 "$1" probe --json --save-fabric live >live.json' "$MPIEXEC" "$TUTTI"
}

saved_dumps_give_the_live_fabric() {
    for files in records:routes grouped:brief ports:routes links:routes lines:brief; do
        "$TUTTI" probe --topology "${files%:*}" --routes "${files#*:}" --save-fabric saved >/dev/null
        cmp live saved
    done
}

@test "at 648 hosts the live subnet and its saved dumps give the same model and routes" {
    probe_simulated -l 36 -h 18 -s 18
    [[ $(jq -c '.fabric | [.switches, .hosts, .links, .routed_switches, .unroutable_pairs]' live.json) == \
        '[54,648,1296,54,0]' ]]
    saved_dumps_give_the_live_fabric
}

@test "so they do with several rails, an aggregation node, an unnamed adapter and mixed speeds" {
    cat >net <<'NET'
Hca 1 "n1 mlx5_0"
[1] "leaf"[1] s=4 e=2

Hca 1 "n1 mlx5_1"
[1] "leaf"[2] w=1 s=2

Hca 1 "Mellanox Technologies Aggregation Node"
[1] "leaf"[3]

Hca 1 "MT4123 ConnectX6 Mellanox Technologies"
[1] "leaf"[4]

Switch 8 "leaf"
[1] "n1 mlx5_0"[1] s=4 e=2
[2] "n1 mlx5_1"[1] w=1 s=2
[3] "Mellanox Technologies Aggregation Node"[1]
[4] "MT4123 ConnectX6 Mellanox Technologies"[1]
NET
    probe_simulated -f net
    [[ $(jq -c '.fabric | [.hosts, .unnamed_hosts, .aggregation_nodes, .links]' live.json) == '[2,1,1,4]' ]]
    [[ $(grep ^link live | cut -d' ' -f2,3 | xargs) == '4 100000 1 4000 4 8000 4 8000' ]]
    saved_dumps_give_the_live_fabric
}

@test "the administrator chooses the adapter, and one that is not there is an error" {
    # shellcheck disable=SC2016
    run -1 timeout -k 5 240 "$ROOT/tests/beds/ibfabric" -- sh -ec '
        "$0" -n 1 "$1" probe --adapter ibsim0:1; "$0" -n 1 "$1" probe --adapter mlx5_9' "$MPIEXEC" "$TUTTI"
    [[ $output == *'Fabric, from live subnet'*'no such port on an adapter mlx5_9; its adapters are: ibsim0'* ]]
    run -2 "$TUTTI" tune --adapter ibsim0 --topology saved
}

@test "without the rights to the subnet, one note names the two commands that save it" {
    # shellcheck disable=SC2016
    run -0 --separate-stderr timeout -k 5 240 "$ROOT/tests/beds/ibfabric" -- \
        sh -c 'LD_PRELOAD=$2:$LD_PRELOAD "$0" -n 1 "$1" probe' "$MPIEXEC" "$TUTTI" "$BUILD/tests/unprivileged.so"
    [[ $(grep -c "^Note: .*needs access to .*'ibnetdiscover > topology' and 'dump_fts > routes'" <<<"$output") == 1 ]]
    [[ $output != *'Fabric, from'* ]]
}
