#!/usr/bin/env bats
# The probe's verbs code on a real device: the kernel's Soft-RoCE driver, in a virtual machine.

# bats file_tags=alone
load ../cli/common
load ../cli/probe

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    cp -r "$BUILD"/{bin,lib} .
    echo 'SwitchName=leaf Nodes=other' >topology.conf
    # A boot is slow, so one serves all tests. Root needs no locked memory until it gives up that right.
    timeout 900 "$ROOT/tests/beds/softroce" bash -c 'ibv_devinfo -v; echo @@
        bin/tutti probe --topology topology.conf --json; echo @@
        ulimit -l 64; setpriv --bounding-set -ipc_lock bin/tutti probe --topology topology.conf' >output
    csplit -s --suppress-matched output '/^@@$/' '{*}'
    mv xx00 devinfo && mv xx01 probe.json && mv xx02 limited
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
}

devinfo() {
    awk -v key="$1:" '$1 == key { print $2; exit }' devinfo
}

@test "the device, its port and its limits are those that ibv_devinfo shows" {
    is '[.node.hca_list[] | .name, .guid]' "[\"rxe0\",\"0x$(devinfo node_guid | tr -d :)\"]"
    is '.node.hca_list[0] | [.max_queue_pairs, .max_work_requests, .max_completions, .max_regions]' \
        "[$(devinfo max_qp),$(devinfo max_qp_wr),$(devinfo max_cqe),$(devinfo max_mr)]"
    is '.node.hca_list[0].ports | map([.port, .state, .link_layer, .mtu_bytes, .megabits > 0])' \
        "[[1,\"active\",\"Ethernet\",$(devinfo active_mtu),true]]"
    is '.node.hca_list[0] | .ports[0].guid == .guid' true
}

@test "memory registration is measured" {
    is '.node.hca_list[0] | .register_seconds > 0 and .register_seconds_per_mib > 0' true
}

@test "too little locked memory is one line of advice" {
    grep -q '^  HCA rxe0' limited
    [[ $(grep -c "^Note: rxe0 cannot register .*ulimit -l" limited) == 1 ]]
}
