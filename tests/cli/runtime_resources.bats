#!/usr/bin/env bats
# Resources that one rank or the whole node lacks, and what the runtime leaves behind.
# shellcheck disable=SC2154  # bats sets stderr
load runtime

EXERCISE=("$PROGRAMS/repeat" all 2 8 100000)
# The MPI libraries' own shared memory would not survive some of these conditions.
OVER_TCP=('UCX_TLS=tcp,self' 'OMPI_MCA_btl=tcp,self')

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

expect_a_fault() {
    grep -Eq '^faults: .* [1-9][0-9]* failed' <<<"$stderr" || fail "no fault was injected"
}

@test "all ranks fall back together when the shared segment cannot be made" {
    for fault in memfd_create populate; do
        job 3 "$WITH_FAULTS" FAULT=$fault FAULT_FIRST=1 TUTTI_FORCE="$(shared_list)" "${EXERCISE[@]}"
        expect_a_fault
        expect_all_native 'shared memory'
    done
}

@test "all ranks fall back together when one cannot map the segment" {
    for rank in 0 2; do
        job 3 "$WITH_FAULTS" TUTTI_FORCE="$(shared_list)" "$ON_RANK" $rank 'export FAULT=mmap FAULT_FIRST=1' "${EXERCISE[@]}"
        expect_a_fault
        expect_all_native
    done
}

@test "all nodes fall back together when one has no shared memory" {
    job 4 "$WITH_FAULTS:$BUILD/tests/nodes.so" NODES=0011 TUTTI_FORCE="$(force_lists preset 'several nodes.*shared memory' | sed -n 1p)" \
        "$ON_RANK" 2 'export FAULT=memfd_create FAULT_FIRST=1' "${EXERCISE[@]}"
    expect_a_fault
    expect_all_native 'shared memory'
}

@test "all ranks go through the rings when single-copy is denied on one" {
    single_copy_works || skip "single-copy access is denied here anyway"
    job 3 "$WITH_FAULTS" TUTTI_FORCE="$(shared_list single-copy)" "$ON_RANK" 1 'export FAULT=single_copy FAULT_FIRST=1' "${EXERCISE[@]}"
    expect_a_fault
    expect_served "$(shared_list single-copy)" single-copy
    [[ $stderr == *'fell back: single-copy'* ]]
}

@test "results stay right when single-copy is denied on one rank only after set-up" {
    single_copy_works || skip "single-copy access is denied here anyway"
    for list in "$(shared_list single-copy)" "$(force_lists least 'eager=' "$NOT_ON_ONE_NODE" | sed -n 1p)"; do
        for rank in 0 2; do
            job 3 "$WITH_FAULTS" TUTTI_FORCE="$list" "$ON_RANK" $rank 'export FAULT=single_copy FAULT_FIRST=8' "$PROGRAMS/reference" 400000
            expect_a_fault
        done
    done
}

@test "a rank that is out of memory in a constructor ends the job, and leaves nobody waiting" {
    for list in "$(message_list)" "$(shared_list)"; do
        for ((call = 1; ; call++)); do
            # Open MPI 4's launcher can get stuck after its ranks have ended. It is then killed, with another status than 124.
            LAUNCH_SECONDS=15 run --separate-stderr launch_preloaded 3 "$WITH_FAULTS" FAULT=allocation TUTTI_FORCE="$list" \
                "$PROGRAMS/failing_constructor" $call
            ((status != 0)) || break
            [[ $status != 124 && $stderr == *'tutti: a rank is out of memory'* ]]
        done
        ((call > 3))
    done
}

@test "any one allocation may fail while the table is loaded and the job is set up" {
    table_of "$(only barrier "$(shared_list)")" >table.yaml
    for rank in 0 1; do
        # The parser makes dozens of alike ones, so the quick run samples those, and takes the last ones singly.
        job 2 "$WITH_FAULTS" TUTTI_TABLE=table.yaml "$ON_RANK" $rank 'export FAULT=allocation' "$PROGRAMS/repeat" barrier 2 0
        calls=$(awk '$1 == "faults:" { print $2 }' <<<"$stderr")
        for ((call = 1; call <= calls; call += ${THOROUGH:-call + 24 > calls ? 1 : 1 + call / 4})); do
            job 2 "$WITH_FAULTS" TUTTI_TABLE=table.yaml "$ON_RANK" $rank \
                "export FAULT=allocation FAULT_FIRST=$call FAULT_LAST=$call" "$PROGRAMS/repeat" barrier 2 0
            expect_a_fault
        done
        ((calls > 1))
    done
}

@test "a full /dev/shm does no harm" {
    unshare --mount true 2>/dev/null || skip "mount namespaces are not allowed here"
    job_each "$(shared_list)" '' 3 "${OVER_TCP[@]}" \
        unshare --mount sh -c 'mount -t tmpfs -o size=4k,nr_inodes=1 full /dev/shm && exec "$@"' - "${EXERCISE[@]}"
}

@test "a file size limit below the segment's size does not kill the job" {
    job 3 "${OVER_TCP[@]}" TUTTI_FORCE="$(shared_list)" "$ON_RANK" 0 'ulimit -f 100' "${EXERCISE[@]}"
}

@test "ranks in separate process namespaces never take another process for their peer" {
    unshare --pid --fork --mount-proc true 2>/dev/null || skip "process namespaces are not allowed here"
    for list in "$(shared_list)" "$(shared_list single-copy)"; do
        job 3 "${OVER_TCP[@]}" TUTTI_FORCE="$list" unshare --pid --fork --mount-proc "${EXERCISE[@]}"
        expect_all_native
    done
}

@test "a segment has no name that another user could open, or that could outlive SIGKILL" {
    launch_preloaded 2 TUTTI_FORCE="$(shared_list)" "$ON_RANK" 0 'echo $$ >pid' "$PROGRAMS/repeat" barrier 1000000000 0 \
        >/dev/null 2>&1 3>&- &
    launcher=$!
    until [[ -s pid ]] && grep ' rw-s .*tutti' "/proc/$(<pid)/maps" >segments; do
        kill -0 $launcher
        sleep 0.1
    done
    open_to_others=$(find -L "/proc/$(<pid)/fd" -maxdepth 1 -type f -links 0 -perm /077 -exec readlink {} + || true)
    kill -KILL "$(<pid)"
    wait $launcher || true
    run ! grep -v ' /memfd:.* (deleted)$' segments
    [[ $open_to_others != *'tutti (deleted)'* && -z $(find /dev/shm -iname '*tutti*') ]]
}

@test "the runtime has no means to loosen ptrace rights" {
    run -0 nm --dynamic --undefined-only "$RUNTIME" "$BACK_END"
    [[ $output == *process_vm_readv* && ! $output =~ prctl|ptrace ]]
}
