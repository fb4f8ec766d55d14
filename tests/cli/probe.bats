#!/usr/bin/env bats
# tutti probe on saved nodes and on this machine.
# shellcheck disable=SC2154 # bats sets $stderr

load common
load probe

setup() {
    NODE=$ROOT/tests/data/probe/gpu-node.xml
    cd "$BATS_TEST_TMPDIR" || return
}

# saved_as NAME [SED-SCRIPT]: the sample node under another name, changed.
saved_as() {
    sed -e "s/gpu1.example.org/$1/" -e "${2:-}" "$NODE" >"$1.xml"
}

@test "a GPU under three APIs counts once, and neither its memory nor the console's VGA chip counts" {
    "$TUTTI" probe --hwloc "$NODE" --json >probe.json
    is '.node | [.packages, .numa_nodes, .cores, .gpus, .hcas, .memory_bytes]' '[2,2,4,2,4,17179869184]'
    is '.node.gpu_list[0] | [.model, .pci_address, .memory_bytes]' '["Example GPU","0000:02:00.0",17179869184]'
    is '.node.caches' '[{"level":3,"count":2,"bytes":8388608}]'
    is '.fabric | [.switches, .hosts, .links]' '[0,0,0]'
}

@test "a GPU's nearest HCA is the one on its PCI switch, unless that one is down" {
    "$TUTTI" probe --hwloc "$NODE" --json >probe.json
    is '[.node.gpu_list[] | [.numa_node, .nearest_hca]]' '[[0,"mlx5_1"],[1,"mlx5_3"]]'
}

@test "a Slingshot adapter is listed under its interface's name" {
    saved_as cray '/0000:01:00.0/s/0207 .15b3:101b/0200 [17db:0501/; s/name="mlx5_0" osdev_type="3"/name="hsn0" osdev_type="2"/'
    run -0 "$TUTTI" probe --hwloc cray.xml
    [[ $output == *"HCA hsn0"*"0000:01:00.0"*"port 1: unknown, Slingshot"* ]]
}

@test "identical nodes are grouped and the odd ones explained" {
    saved_as a '/name="Port1State" value="1"/s/"1"/"4"/'
    saved_as b
    saved_as c 's/8589934592/8589000000/'
    saved_as d '/0000:81:00.0/d; s/8589934592/4294967296/'
    "$TUTTI" probe --hwloc a.xml --hwloc b.xml --hwloc c.xml --hwloc d.xml --json >probe.json
    is '[.hosts[].kind]' '[1,0,0,2]'
    is '[.findings[] | select(.kind == "odd_node") | .message]' \
        '["a differs from b: 4 active ports, not 3","d differs from b: 8.0 GiB of memory, not 16.0; 1 GPUs, not 2"]'
}

@test "hosts are matched by short name, and those that are not are reported" {
    saved_as stranger
    echo 'SwitchName=leaf7 Nodes=gpu[1-2]' >topology.conf
    "$TUTTI" probe --hwloc "$NODE" --hwloc stranger.xml --topology topology.conf --json >probe.json
    is '[.hosts[] | [.matched_by, .leaf]]' '[["name","leaf7"],[null,null]]'
    is '[.findings[] | select(.kind == "unmatched_host") | .host]' '["stranger"]'
}

@test "unusable hwloc files are refused with the cause, and no other node is described instead" {
    head -c 900 "$NODE" >cut.xml
    sed 's/version="2.0"/version="9.0"/' "$NODE" >newer.xml
    : >empty.xml
    truncate -s 1G huge.xml
    for case in 'cut.xml: hwloc cannot load' 'newer.xml:3: XML version 9' 'empty.xml: the file is empty' \
        'huge.xml: larger than' 'absent.xml: No such file'; do
        run -1 --separate-stderr "$TUTTI" probe --hwloc "${case%%:*}"
        [[ -z $output && $stderr == *"$case"* ]]
    done
}

@test "misuse exits with 2 and overwrites nothing" {
    echo 'SwitchName=leaf Nodes=a' >topology.conf
    run -2 "$TUTTI" probe --routes topology.conf
    run -2 "$TUTTI" probe topology.conf
    run -2 "$TUTTI" probe --topology topology.conf --topology topology.conf
    run -2 "$TUTTI" probe --topology topology.conf --routes first --routes second
    run -2 "$TUTTI" probe --topology topology.conf --save-fabric ./topology.conf
    [[ $(<topology.conf) == 'SwitchName=leaf Nodes=a' ]]
}

@test "names stay text in JSON and in the database" {
    saved_as n "s/Example CPU/x'); DROP TABLE probe_hosts; --\&quot;/"
    "$TUTTI" probe --hwloc n.xml --db results.db --json >probe.json
    [[ $(jq -r .node.cpu probe.json) == "x'); DROP TABLE probe_hosts; --\"" ]]
    [[ $(sqlite3 results.db 'SELECT cpu FROM hosts') == "x'); DROP TABLE probe_hosts; --\"" ]]
    [[ $(sqlite3 results.db 'SELECT nearest_hca FROM gpus ORDER BY gpu' | xargs) == 'mlx5_1 mlx5_3' ]]
    [[ $(sqlite3 results.db "SELECT hca, guid FROM hca_ports WHERE state = 'down'") == 'mlx5_2|0x0002c90300000012' ]]
}

# bats test_tags=alone
@test "started bare, it runs one rank bound to each core and stores what it prints" {
    timeout 120 "$TUTTI" probe --db results.db --json >probe.json
    is '.job.nodes == 1 and .job.ranks <= .node.cores and (.mpi.library | length) > 0' true
    is '[.placement[].processors | tonumber] | unique | length' "$(jq .job.ranks probe.json)"
    is '.job.ranks == 1 or any(.health.levels[]; .latency_seconds > 0 and .bytes_per_second > 0)' true
    is '.hosts[0] | .noise_share >= 0 and .noise_share < 1 and .work_seconds > 0' true
    [[ $(sqlite3 results.db 'SELECT count(*) FROM placement') == "$(jq .job.ranks probe.json)" ]]
    [[ $(sqlite3 results.db 'SELECT command, status FROM runs') == 'probe|complete' ]]
}

@test "confined to one core it runs one rank there, and what is missing is a note" {
    local processor
    processor=$(taskset -pc $$ | grep -Eo '[0-9]+$')
    run -0 timeout 120 taskset -c "$processor" "$TUTTI" probe --db results.db
    [[ $output == *'Job: 1 rank on 1 node, 1 bound to a core'* ]]
    [[ $output == *'  HCA '* || $output == *'Note: no HCA'* ]]
    [[ $(sqlite3 results.db 'SELECT processors FROM placement') == "$processor" ]]
}

# bats test_tags=alone
@test "a rank's nearest HCA is an active one in its package" {
    taskset -c 0 true || skip "processor 0 is not available"
    launch 2 taskset -c 0 "$TUTTI" probe --hwloc "$NODE" --json >probe.json
    is '[.placement[] | [.package, .numa_node, .nearest_hca]]' '[[0,0,"mlx5_0"],[0,0,"mlx5_1"]]'
}

@test "GPUs that the CUDA driver offers are listed with their copy costs" {
    [[ -e $BUILD/tests/gpu/double/libcuda.so.1 ]] || skip "built without the CUDA toolkit"
    launch 1 TUTTI_CUDA=1 LD_LIBRARY_PATH="$BUILD/tests/gpu/double" "$TUTTI" probe --db results.db --json >probe.json
    is '[.node.gpu_list[] | select(.copies[0].to_host_seconds > 0 and .memory_bytes > 0)] | length' 2
    [[ $(sqlite3 results.db 'SELECT count(DISTINCT gpu) FROM gpu_copies') == 2 ]]
}

@test "a fabric file with none of the job's hosts is set aside, and timing gets its turn" {
    echo 'SwitchName=leaf Nodes=stranger[1-2]' >other.conf
    launch 2 LD_PRELOAD="$CROWDED:$BUILD/tests/nodes.so" NODES=01 "$TUTTI" probe --topology other.conf --json >probe.json
    is '[.findings[] | select(.kind == "unmatched_host") | .message | contains("other.conf")]' '[true]'
    is '.fabric.source == "live subnet" or any(.findings[]; .message | contains("timing can infer"))' true
}

@test "in a job, a bad file is reported once and every rank fails" {
    for option in --topology --hwloc --db; do
        run -1 launch 3 "$TUTTI" probe "$option" absent/file
        [[ $(grep -c 'tutti: .*absent/file' <<<"$output") == 1 ]]
    done
}

@test "another MPI's launcher is named as the cause" {
    local foreign=mpiexec.openmpi
    ! is_open_mpi || foreign=mpiexec.mpich
    command -v "$foreign" || skip "needs a second MPI"
    run -1 timeout 120 "$foreign" -n 2 "$TUTTI" probe
    [[ $(grep -c 'belongs to another MPI' <<<"$output") == 1 && $output != *Job:* ]]
}

@test "MPIEXEC may have options, and a missing launcher is explained" {
    run -0 env MPIEXEC='echo --option' "$TUTTI" probe --db 'two words'
    [[ $output == '--option -n '[1-9]*'/tutti probe --db two words' ]]
    run -1 env MPIEXEC=./absent "$TUTTI" probe
    [[ $output == *"cannot start './absent'"* ]]
}
