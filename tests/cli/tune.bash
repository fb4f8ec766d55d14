# What the tests of `tutti tune` and `tutti verify` share.
# shellcheck shell=bash
load common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# tune [OPTION...]: a short calibration on two ranks. Options given here override the defaults.
tune() {
    launch 2 "$TUTTI" tune --budget 0.3 --sizes 8:64 "$@"
}

# sql QUERY [DATABASE]
sql() {
    "$TUTTI" query --db "${2:-tutti.db}" --csv "$1" | tail -n +2 | tr -d '\r'
}

# sabotaged HOW ARGUMENT...: tutti, with its single-copy algorithms broken.
sabotaged() {
    launch 2 LD_PRELOAD="$CROWDED:$BUILD/tests/saboteur.so" SABOTAGE="$1" "$TUTTI" "${@:2}"
}

needs_single_copy() {
    [[ $(cat /proc/sys/kernel/yama/ptrace_scope 2>/dev/null || echo 0) == 0 || $EUID == 0 ]] ||
        skip "processes may not read each other's memory here"
}
