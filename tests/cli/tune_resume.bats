#!/usr/bin/env bats
# Runs that are stopped, and candidates that go wrong.
# shellcheck disable=SC2030,SC2031
load tune

DIRECT=(--collectives allgather --sizes 64K --budget 20)

# Starts a calibration in the background. Each rank leaves its process id in `ranks`.
start_tune() {
    : >ranks
    # shellcheck disable=SC2016
    launch 2 sh -c 'echo $$ >>ranks; exec "$@"' sh "$TUTTI" tune "$@" >log 2>&1 3>&- &
    job=$!
}

wait_for_log() {
    until grep -q "$1" log || ! kill -0 "$job"; do sleep 0.02; done 2>/dev/null
}

signal_ranks() {
    xargs kill "-$1" <ranks 2>/dev/null || true
    wait "$job" || true
}

@test "after being killed at 20 random moments, tune has a sound database and resumes to a complete table" {
    local options=(--resume --collectives "bcast,alltoall,gatherv" --sizes 8:1M --budget 4) stored=0 now
    RANDOM=7
    for _ in {1..20}; do
        start_tune "${options[@]}"
        wait_for_log "tuning"
        sleep "0.$(printf %03d $((RANDOM % 250)))"
        signal_ranks KILL
        [[ $(sql "select * from pragma_integrity_check") == ok ]]
        now=$(sql "select count(*) from measurements")
        ((now >= stored))
        stored=$now
    done
    launch 2 "$TUTTI" tune "${options[@]}"
    [[ $(grep -c 'up_to: max' tutti.yaml) == 3 && $(sql "select status from runs") == complete ]]
}

@test "a rank that fails just as the job is being killed blames no candidate" {
    for _ in {1..4}; do
        start_tune --collectives alltoall --sizes 4M --budget 20
        wait_for_log "tuning"
        sleep 0.2
        kill -SEGV "$(head -n 1 ranks)"
        sleep 0.05
        signal_ranks KILL
        [[ ! -e tutti.db-faults ]]
    done
}

@test "a signal stops tune cleanly, the old table stays, and a bare --resume takes up the same plan" {
    echo "tutti_table: 1" >tutti.yaml
    start_tune --collectives reduce,gather --sizes 8:1M --budget 10m
    wait_for_log "tuning"
    signal_ranks TERM
    grep -q -- "run 1 is unfinished, and --resume continues it" log
    [[ $(cat tutti.yaml) == "tutti_table: 1" ]]
    launch 2 "$TUTTI" tune --resume --budget 0.5
    [[ $(grep -c 'up_to: max' tutti.yaml) == 2 && $(sql "select count(*) from runs") == 1 ]]
}

@test "--resume keeps the run's budget and its profile, even once the file is gone" {
    printf 'bcast 1 2 32 1000 0.5\n' >profile.txt
    run -1 launch 2 "$TUTTI" tune --budget 0.3 --profile profile.txt -o /dev/full
    rm profile.txt
    run -0 launch 2 "$TUTTI" tune --resume
    [[ $output == *'resuming run 1'*'for at most 300 ms'* ]]
    [[ $(sqlite3 tutti.db 'SELECT profile FROM run_records') == *'bcast 1 2 32 1000 0.500000000' ]]
    sqlite3 tutti.db "UPDATE run_records SET profile = 'damaged'"
    run -1 launch 2 "$TUTTI" tune --resume
    [[ $output == *'run 1: its profile:1: '* ]]
}

@test "a table that cannot be written is left to --resume, and old results keep their date and an edited cap" {
    run -1 tune --collectives barrier --memory 9M -o /dev/full
    [[ $output == *"--resume continues it: /dev/full"* && $(sql "select status from runs") == unfinished ]]
    printf 'tutti_table: 1\nmemory: 8MiB\n' >tutti.yaml
    launch 2 "$TUTTI" tune --resume
    grep -q '^memory: 9MiB' tutti.yaml
    sed -i 's/^memory: 9/memory: 7/' tutti.yaml
    sqlite3 tutti.db "UPDATE run_records SET started = '2020-02-03T04:05:06Z'"
    launch 2 "$TUTTI" tune --resume
    grep -q 'tuned: 2020-02-03' tutti.yaml
    grep -q '^memory: 7MiB' tutti.yaml
}

@test "a candidate that gives a wrong result is recorded and left out" {
    needs_single_copy
    run -0 sabotaged wrong tune "${DIRECT[@]}"
    [[ $output == *"allgather shm_direct gave a wrong result"* ]]
    [[ $(sql "select status from measurements where algorithm = 'shm_direct'") == wrong ]]
    run -1 grep shm_direct tutti.yaml
}

check_skipped_on_resume() {
    needs_single_copy
    run ! sabotaged "$1" tune "${DIRECT[@]}" --timeout 3
    [[ $output == *--resume* && ! -e tutti.yaml ]]
    sabotaged "$1" tune "${DIRECT[@]}" --resume
    [[ $(sql "select status from measurements where algorithm = 'shm_direct'") == "$2" ]]
    grep -q 'up_to: max' tutti.yaml
    [[ ! -e tutti.db-faults ]]
}

@test "a candidate that crashes is recorded, and skipped on resume" {
    check_skipped_on_resume crash crashed
}

@test "a candidate that hangs is recorded, and skipped on resume" {
    check_skipped_on_resume hang hung
}
