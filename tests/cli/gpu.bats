#!/usr/bin/env bats
# Device buffers, on the driver's double or, under `make test-gpu`, on this machine's GPUs.
load common

GPU=$BUILD/tests/gpu
TABLE=$BATS_FILE_TMPDIR/table.yaml
PLAIN_TABLE=$ROOT/tests/cli/plain.yaml
PIPELINED=(bcast reduce allreduce allgather alltoall reduce_scatter_block gather scatter)
DIRECT=(bcast allgather allgatherv alltoall alltoallv gather gatherv scatter scatterv)

setup() {
    [[ -e $GPU/double/libcuda.so.1 ]] || skip "built without the CUDA toolkit"
    [[ -n ${REAL_GPU:-} ]] || export TUTTI_CUDA=1 LD_LIBRARY_PATH=$GPU/double${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
    # These tests are of Tutti's own paths, also where the MPI has one.
    export TUTTI_CUDA_AWARE=0
}

needs_double() {
    [[ -z ${REAL_GPU:-} ]] || skip "only the double shows this"
}

# rules RULE COLLECTIVE...: the lines of one section of a table.
rules() {
    printf "  %s: [{rules: [{algorithm: $1}]}]\n" "${@:2}"
}

# device_table RULE COLLECTIVE...: writes $TABLE, and uses it from now on.
device_table() {
    printf 'tutti_table: 1\ndevice:\n%s\n' "$(rules "$@")" >"$TABLE"
    export TUTTI_TABLE=$TABLE TUTTI_STATS=1
}

use_plain_table() {
    export TUTTI_TABLE=$PLAIN_TABLE
}

add_host_rules() {
    printf 'collectives:\n%s\n' "$(rules "$@")" >>"$TABLE"
}

# served_by PATH COLLECTIVE...: the statistics in $output show that path for each.
served_by() {
    for collective in "${@:2}"; do
        [[ $output == *"tutti: $collective device:$1 "* ]]
    done
}

# on_netcluster HOSTS_PER_LEAF RANKS_PER_HOST PROGRAM [ARGS]: on one leaf.
on_netcluster() {
    netcluster -l 1 -h "$1" -p "$2" -r 4000 -- "${@:3}"
}

@test "without a table, every collective stages device buffers" {
    run -0 launch 3 TUTTI_STATS=1 "$GPU/collectives"
    served_by staged "${PIPELINED[@]}" "${DIRECT[@]}" reduce_scatter
}

@test "whole buffers are staged around the shared-memory algorithms" {
    device_table staged alltoall
    add_host_rules shm_chunked "${PIPELINED[@]}"
    run -0 launch 2 "$GPU/collectives"
    [[ $output == *"tutti: alltoall shm_chunked "* ]]
}

@test "segments are pipelined around the MPI's own collectives" {
    device_table 'pipelined, segment: 1088, depth: 3' "${PIPELINED[@]}"
    run -0 launch 3 "$GPU/collectives"
    served_by pipelined "${PIPELINED[@]}"
}

@test "segments are pipelined around Tutti's algorithms, even one at a time" {
    device_table 'pipelined, segment: 2KiB, depth: 1' "${PIPELINED[@]}"
    add_host_rules shm_chunked "${PIPELINED[@]}"
    run -0 launch 2 "$GPU/collectives"
    served_by pipelined "${PIPELINED[@]}"
}

@test "schedules run directly from device to device" {
    device_table 'direct, segment: 1088, depth: 3' "${DIRECT[@]}"
    run -0 launch 4 "$GPU/collectives"
    served_by direct "${DIRECT[@]}"
}

@test "collectives without a shared size go directly only when some block is longer than a segment" {
    device_table 'direct, segment: 1MiB' alltoall alltoallv gatherv scatterv
    run -0 launch 3 "$GPU/collectives" all_buffers_are_on_devices
    served_by direct alltoall
    [[ $output != *"v device:direct"* ]]
}

# bats test_tags=network
@test "every path works across nodes" {
    needs_netcluster
    device_table 'direct, segment: 1088, depth: 3' "${DIRECT[@]}"
    run -0 on_netcluster 2 2 "$GPU/collectives"
    served_by direct "${DIRECT[@]}"
    device_table 'pipelined, segment: 1088, depth: 3' "${PIPELINED[@]}"
    run -0 on_netcluster 3 1 "$GPU/collectives"
    served_by pipelined "${PIPELINED[@]}"
}

@test "tutti_send and tutti_recv pass any memory and any type, with the table's segments or their own" {
    launch 2 "$GPU/transfers"
    device_table 'direct, segment: 16KiB, depth: 2' bcast
    launch 2 "$GPU/transfers"
}

@test "tutti_send and tutti_recv work when nothing may be pinned or shared" {
    launch 2 TUTTI_PINNED_MEMORY=0 "$GPU/transfers"
}

@test "contexts, the default stream and unusual calls are respected on every path" {
    for path in staged pipelined direct; do
        device_table "$path" bcast gather
        run -0 launch 2 "$GPU/contracts"
        served_by "$path" bcast
    done
}

@test "a buffer may reach into several allocations on every path" {
    launch 2 "$GPU/scattered"
    for path in pipelined direct; do
        device_table "$path" bcast
        rules 'direct, segment: 64KiB' gatherv >>"$TABLE"
        run -0 launch 2 "$GPU/scattered"
        served_by direct gatherv
    done
}

@test "an invalid device rule is named once, and stages whole buffers" {
    device_table 'direct, depth: 17' bcast
    run -0 launch 2 "$GPU/collectives" all_buffers_are_on_devices
    [[ $(grep -c "table.yaml:3: bcast direct takes a depth from 1 to 16" <<<"$output") == 1 ]]
    served_by staged bcast
    run -1 "$TUTTI" explain "$TABLE" bcast --bytes 8 --ppn 2 --buffers device
    [[ $output == *"ppn 2: native on a CUDA-aware MPI, else staged"* ]]
}

@test "copies overlap transfers, and any CUDA error becomes an MPI error without a hang" {
    needs_double
    for path in pipelined direct; do
        device_table "$path, segment: 256KiB" bcast
        run -0 launch 2 "$GPU/observed" copies_and_transfers_overlap cuda_errors_are_reported
        [[ $output == *"rank 1 on "*": bcast: CUDA could not copy a device buffer: out of memory"* ]]
    done
}

@test "a driver that fails every call still keeps device pointers from the MPI" {
    needs_double
    for path in pipelined direct; do
        device_table "$path" bcast
        launch 2 "$GPU/observed" a_broken_driver_fails_only_calls_on_device_memory
    done
}

@test "a rank that cannot stage its buffer ends the job, even where errors are returned" {
    needs_double
    LAUNCH_SECONDS=30 run ! launch 2 "$GPU/observed" the_root_cannot_stage
    ((status != 124))
    [[ $output == *"bcast: CUDA could not copy a device buffer"* ]]
}

@test "under a plain table every form takes device buffers, also beside a node without a GPU" {
    use_plain_table
    run -0 launch 3 TUTTI_STATS=1 "$GPU/collectives" every_form_takes_device_buffers
    [[ $output == *"tutti: iallreduce shm_posted"* ]]
    served_by staged iallreduce neighbor_alltoallw
    printf 'device:\n%s\n' "$(rules pipelined "${PIPELINED[@]}")" | cat "$PLAIN_TABLE" - >"$TABLE"
    for aware in 0 1; do
        launch 2 TUTTI_TABLE="$TABLE" "$ROOT/tests/mpi/on_rank" 1 "export TUTTI_CUDA=0 TUTTI_CUDA_AWARE=$aware" \
            "$GPU/collectives" one_rank_alone_has_cuda
    done
}

@test "reproducible reductions stay Tutti's in every form, although the MPI is CUDA-aware" {
    run -0 launch 2 TUTTI_{REPRODUCIBLE,CUDA_AWARE,STATS}=1 "$GPU/collectives" floating_point_sums_start_early
    [[ $output == *"tutti: iallreduce shm_posted "* && $output != *"iallreduce native"* ]]
}

@test "a node without a GPU loads no GPU code, although it has the driver and the table has device rules" {
    [[ ! -e /proc/driver/nvidia ]] || skip "this node has a GPU"
    unset TUTTI_CUDA
    device_table pipelined allreduce
    launch 2 "$GPU/observed" no_gpu_code_is_loaded
    run ! launch 2 TUTTI_CUDA=1 "$GPU/observed" no_gpu_code_is_loaded
}

@test "under a host-only table, a CUDA-aware MPI keeps its device buffers, and managed memory is never copied" {
    needs_double
    launch 2 "$GPU/observed" managed_memory_is_not_copied
    use_plain_table
    launch 2 "$GPU/observed" managed_memory_is_not_copied
    launch 2 TUTTI_CUDA_AWARE=1 "$GPU/observed" managed_memory_is_not_copied only_an_aware_mpi_sees_device_pointers \
        an_aware_mpi_gets_the_call_although_one_buffer_is_on_the_host
}

@test "device calls between the votes bring the votes back" {
    device_table pipelined bcast
    run -0 launch 2 "$GPU/observed" host_and_device_calls_take_turns
    # Each of two communicators may stage 128 of its 1,000 calls.
    awk '$3 == "device:pipelined" && $4 >= 1744 { ranks++ } END { exit !ranks }' <<<"$output"
    device_table 'direct, segment: 64KiB' gatherv
    run -0 launch 2 "$GPU/observed" long_uneven_calls_follow_short_host_ones
    awk '$3 == "device:direct" && $4 >= 85 { ranks++ } END { exit !ranks }' <<<"$output"
}

# bats test_tags=network
@test "copies overlap transfers between nodes too" {
    needs_double
    needs_netcluster
    device_table 'direct, segment: 256KiB' bcast
    on_netcluster 2 1 "$GPU/observed" copies_and_transfers_overlap
}

@test "pinned memory is bounded, and running out of it only slows calls down" {
    needs_double
    launch 2 TUTTI_PINNED_MEMORY=4MiB "$GPU/observed" pinned_memory_stays_under_its_cap
    device_table pipelined bcast
    launch 2 "$GPU/observed" memory_that_cannot_be_pinned_still_works
}

@test "a gap that may not be mapped is never read" {
    needs_double
    launch 2 "$GPU/observed" gaps_that_may_be_unmapped_are_not_read
}

@test "the driver is not asked about the heap, the stack or static data" {
    needs_double
    [[ -z $SANITIZE ]] || skip "the sanitizer has a heap and stacks of its own"
    launch 2 "$GPU/observed" the_driver_is_not_asked_about_ordinary_memory
}

@test "the driver is not asked about each run of a type" {
    needs_double
    launch 2 "$GPU/observed" the_driver_is_not_asked_about_each_run_of_a_type
}

@test "the toolkit's stub of the driver means no GPU, and is named as the cause" {
    nvcc=$(realpath "$(command -v nvcc || echo /usr/local/cuda/bin/nvcc)" || true)
    for stub in {"${CUDA_HOME:-${nvcc%/bin/nvcc}}"/lib64,/usr/lib/*-linux-gnu}/stubs/libcuda.so; do
        [[ ! -e $stub ]] || break
    done
    [[ -e $stub ]] || skip "this toolkit has no stub"
    ln -s "$stub" "$BATS_TEST_TMPDIR/libcuda.so.1"
    run ! launch 1 LD_LIBRARY_PATH="$BATS_TEST_TMPDIR" "$GPU/contracts" host_calls_create_no_context
    [[ $output == *"libcuda.so.1 is the toolkit's stub"* ]]
}

@test "only a CUDA-aware MPI is given device pointers" {
    needs_double
    launch 2 MPI_TAKES_DEVICE_POINTERS=1 "$GPU/observed" only_an_aware_mpi_sees_device_pointers
    unset TUTTI_CUDA_AWARE
    launch 2 MPI_TAKES_DEVICE_POINTERS=1 "$GPU/observed" only_an_aware_mpi_sees_device_pointers
    launch 2 TUTTI_CUDA_AWARE=1 "$GPU/observed" only_an_aware_mpi_sees_device_pointers
    device_table native scatter
    launch 2 "$GPU/observed" only_an_aware_mpi_sees_device_pointers
    launch 2 TUTTI_CUDA_AWARE=1 "$GPU/observed" only_an_aware_mpi_sees_device_pointers calls_need_no_vote
    add_host_rules linear scatter
    launch 2 TUTTI_CUDA_AWARE=1 "$GPU/observed" only_an_aware_mpi_sees_device_pointers
}

@test "the double's memory faults on the host, and its copies end late" {
    needs_double
    launch 1 "$GPU/observed" a_copy_ends_only_when_waited_for
    run ! launch 1 "$GPU/observed" the_host_touches_device_memory
    [[ $output =~ Segmentation|SEGV ]]
}

@test "the benchmark gets the same results from Tutti as from copy, call, copy" {
    device_table direct "${DIRECT[@]}"
    run -0 launch 2 "$GPU/speed" 8192 8192
    served_by direct alltoall scatter gather
}

@test "the benchmark's targets hold at every size from 4 MiB, and one that was not measured is missed" {
    run -0 awk -f "$ROOT/tests/gpu/targets.awk" < <(printf '%s 1 1 %s\n' 'send 1048576' 1 'send 4194304' 1.8 \
        'alltoall 4194304' 1.5 'scatter 4194304' 10 'gather 16777216' 2 'bcast 4194304' 1 'bus 4194304' 0.5 'bus 67108864' 0.9)
    run -1 awk -f "$ROOT/tests/gpu/targets.awk" < <(printf '%s 1 1 %s\n' 'send 4194304' 2 'send 16777216' 1.79 \
        'alltoall 4194304' 1.5 'scatter 4194304' 1.5 'bus 67108864' 0.89)
    [[ $(awk '/MISSED/ { print $1 }' <<<"$output" | xargs) == "send gather bus" ]]
}

@test "the tuner races device candidates, and its table serves device buffers" {
    cd "$BATS_TEST_TMPDIR"
    run -0 launch 2 "$TUTTI" tune -o tuned.yaml --db tuned.db --collectives gather --sizes 512KiB:512KiB --budget 8s
    [[ $output == *"Overall: "*" of 1 case."*"On device buffers: "*" of 1 case."* ]]
    grep -q '^device:' tuned.yaml
    run -0 "$TUTTI" query --db tuned.db "SELECT DISTINCT algorithm FROM measurements WHERE buffers = 'device'"
    [[ $output == *native* && $output == *pipelined* && $output == *direct* ]]
    for buffers in host device; do
        run -0 "$TUTTI" query --db tuned.db --csv runs --buffers $buffers
        [[ $output == *,2,1,[0-9]* ]]
    done
    run -0 "$TUTTI" query --db tuned.db --csv memory
    ((${#lines[@]} == 2))
    launch 2 TUTTI_TABLE=tuned.yaml "$GPU/collectives" all_buffers_are_on_devices
}

@test "GPUs add to the default budget, and leave a given one alone" {
    cd "$BATS_TEST_TMPDIR"
    run -0 "$TUTTI" tune --dry-run --nodes 1 --ppn 2 --collectives barrier
    [[ $output == *"Expected time: 11 s"*"With GPUs:     17 s"* ]]
    run -0 launch 2 "$TUTTI" tune --collectives barrier
    [[ $output == *"for at most 17 s"* ]]
    run -0 launch 2 "$TUTTI" tune --collectives barrier --budget 4s
    [[ $output == *"for at most 4 s"* ]]
}

@test "verify races the device rules, and fails those that are invalid or slow" {
    device_table 'direct, segment: 64B, depth: 1, up_to: 8KiB}, {algorithm: native' gather
    rules 'direct, depth: 17' bcast >>"$TABLE"
    run -1 launch 2 "$TUTTI" verify --budget 1s "$TABLE"
    grep -E 'gather .* device:direct:.* 0\.[0-9]+x +SLOW: at ' <<<"$output"
    grep -E 'bcast .* device:direct:.* STALE: bcast direct takes a depth' <<<"$output"
    grep -E 'gather .* device:native .* ok$' <<<"$output"
}

@test "verify gives up on a hopeless rule before its large sizes" {
    device_table 'direct, segment: 64B, depth: 1' gather
    LAUNCH_SECONDS=40 run -1 launch 2 "$TUTTI" verify --budget 1s "$TABLE"
    grep -E 'gather .* device:direct:.* SLOW: at ' <<<"$output"
}

@test "without a GPU, verify checks device rules but does not measure them, and says so" {
    needs_double
    device_table direct bcast
    add_host_rules native bcast
    run -0 launch 2 TUTTI_CUDA=0 "$TUTTI" verify "$TABLE"
    [[ $output == *"the device rules are not measured: "* && $output == *"passes: 1 rules checked, 1 not measured"* ]]
    device_table 'direct, depth: 17' bcast
    run -1 launch 2 TUTTI_CUDA=0 "$TUTTI" verify "$TABLE"
    grep -E 'bcast .* device:direct:.* STALE: bcast direct takes a depth' <<<"$output"
}

@test "the tuner names a rank that lacks the others' GPU" {
    needs_double
    cd "$BATS_TEST_TMPDIR"
    run -0 launch 2 "$ROOT/tests/mpi/on_rank" 1 "export TUTTI_CUDA=0" "$TUTTI" tune --collectives barrier --budget 2s
    [[ $output == *"device buffers are left out: rank 1: "* ]]
}
