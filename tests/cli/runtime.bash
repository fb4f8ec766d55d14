# What the runtime_*.bats files share. THOROUGH=1 (`make check-thorough`) widens them.
# shellcheck shell=bash disable=SC2034,SC2154
load ../cli/common

ON_RANK=$ROOT/tests/mpi/on_rank
WALKER=$BUILD/tests/walk.so
WITH_FAULTS=LD_PRELOAD=$CROWDED:$BUILD/tests/faults.so:$RUNTIME
WITH_NODES=LD_PRELOAD=$CROWDED:$BUILD/tests/nodes.so:$RUNTIME
WALK_WITH_NODES=LD_PRELOAD=$CROWDED:$BUILD/tests/nodes.so:$WALKER
# UCX would otherwise divert mmap before faults.so sees it.
export UCX_MEM_EVENTS=no
# Loading hwloc's plugins is a quarter of the cost of a launch, and the runtime does not use hwloc.
export HWLOC_PLUGINS_PATH=/nonexistent
NOT_ON_ONE_NODE='several nodes|topology'

fail() {
    echo "$@" >&2
    return 1
}

# Like launch_preloaded, but with whole lines on stderr. Open MPI's launcher mixes the ranks' output in pieces of 4 KiB.
launch_with_whole_lines() {
    local lines status=0
    lines=$(mktemp -p "$BATS_FILE_TMPDIR")
    # shellcheck disable=SC2016
    launch "$1" sh -c 'exec "$@" 2>>"$0"' "$lines" env LD_PRELOAD="$CROWDED:$RUNTIME" "${@:2}" || status=$?
    cat "$lines" >&2
    return $status
}

# job RANKS [VARIABLE=VALUE...] PROGRAM [ARGS]: a job under the runtime that must succeed. Sets $output and $stderr.
job() {
    echo "job: $*"
    run --separate-stderr launch_with_whole_lines "$1" TUTTI_STATS=1 "${@:2}"
    ((status == 0)) || fail "the job ended with status $status"
}

# force_lists VALUES WITH WITHOUT: see force_lists.awk. It leaves out the posts, or with POSTS=1 all else.
force_lists() {
    "$TUTTI" algorithms | awk -v posts="${POSTS:-0}" '/shm_posted/ == posts && !/GPU/' | awk -v values="$1" -v with="$2" -v without="${3:-^$}" -f "$ROOT/tests/cli/force_lists.awk"
}

# One list of algorithms that need nothing but messages, and one of those that need shared memory.
message_list() {
    force_lists preset . 'node|memory|topology|power-of-two' | sed -n 1p
}

shared_list() {
    force_lists preset "${1:-shared memory}" "$NOT_ON_ONE_NODE|power-of-two" | sed -n 1p
}

# algorithm_in LIST COLLECTIVE
algorithm_in() {
    tr , '\n' <<<"$1" | sed -n "s/^$2://p"
}

# only COLLECTIVES LISTS: the entries whose collective matches the pattern, and no list twice.
only() {
    local list
    for list in $2; do
        tr , '\n' <<<"$list" | grep -E "^($1):" | paste -sd, -
    done | sort -u
}

# Yama and some containers deny it.
single_copy_works() {
    local verdict=$BATS_FILE_TMPDIR/single_copy
    [[ -e $verdict ]] || launch_preloaded 2 TUTTI_STATS=1 TUTTI_FORCE="$(shared_list single-copy)" \
        "$PROGRAMS/repeat" all 1 8 </dev/null >"$verdict" 2>&1
    ! grep -q 'single-copy access is denied' "$verdict"
}

# node_lists VALUES [RANKS [WITH]]: the lists for one node, without what cannot apply to that many ranks.
node_lists() {
    local without=$NOT_ON_ONE_NODE ranks=${2:-1}
    single_copy_works || without+='|single-copy'
    (((ranks & (ranks - 1)) == 0)) || without+='|power-of-two'
    force_lists "$1" "${3:-.}" "$without"
}

# calls_of COLLECTIVE ALGORITHM: from the last job's statistics.
calls_of() {
    awk -v name="$1 $2" '$1 == "tutti:" && $2 " " $3 == name { calls += $4 } END { print calls + 0 }' <<<"$stderr"
}

# What the last job printed besides statistics.
warnings() {
    grep '^tutti: ' <<<"$stderr" | grep -Ev '^tutti: ([a-z_]+ [a-z0-9_]+ [0-9]+$|fell back: |(node|leader) phase: )' || true
}

expect_no_warning() {
    [[ -z $(warnings) ]] || fail "a warning was not expected"
}

expect_one_warning() {
    [[ $(warnings | wc -l) == 1 && $(warnings) =~ $1 ]] || fail "expected exactly one warning, matching: $1"
}

# expect_served LIST [REASONS]: every algorithm of the list ran, and nothing fell back but for these reasons.
expect_served() {
    awk -v list="$1" '
        $1 == "tutti:" && $4 > 0 { served[$2, $3] }
        END {
            for (i = split(list, choices, ","); i > 0; i--)
                if (split(choices[i], names, ":") && !((names[1], names[2]) in served))
                    unserved = unserved " " choices[i]
            if (unserved) { print "these served no call:" unserved; exit 1 }
        }' <<<"$stderr" >&2 || return
    ! grep '^tutti: fell back' <<<"$stderr" | grep -E "of ($(sed -E 's/:[^,]*//g; y/,/|/' <<<"$1"))'s" |
        grep -Ev "${2:-^$}" || fail "calls fell back"
}

# expect_all_native [REASON]
expect_all_native() {
    ! grep -E '^tutti: [a-z_]+ [a-z0-9_]+ [0-9]+$' <<<"$stderr" | grep -v ' native ' || fail "calls were served" || return
    grep -Eq "^tutti: fell back: .*${1:-}" <<<"$stderr" || fail "no fall-back was reported for: ${1:-any reason}"
}

# walk LISTS REASONS RANKS [VARIABLE=VALUE...] PROGRAM [ARGS]: one job with a round for each list, which must be served.
# The program must call job_start_round.
walk() {
    local lists
    read -ra lists <<<"${1//$'\n'/ }"
    ((${#lists[@]})) || fail "there is no algorithm to force"
    RUNTIME=$WALKER LAUNCH_SECONDS=$((240 + 60 * ${#lists[@]})) job "$3" WALK="${lists[*]}" "${@:4}"
    expect_served "$(IFS=, && echo "${lists[*]}")" "$2"
    expect_no_warning
}

# job_each LISTS REASONS RANKS [VARIABLE=VALUE...] PROGRAM [ARGS]: the same with a job for each list. This is slower, but
# takes any program, and each list meets the runtime's start and end.
job_each() {
    [[ $1 ]] || fail "there is no algorithm to force"
    local list
    for list in $1; do
        job "$3" TUTTI_FORCE="$list" "${@:4}"
        expect_served "$list" "$2"
        expect_no_warning
    done
}

# table_of LIST [NODES [PPN]]: prints a table with one rule for each entry of the list.
table_of() {
    local choice
    printf 'tutti_table: 1\ncollectives:\n'
    for choice in ${1//,/ }; do
        printf '  %s:\n    - {nodes: %s, ppn: %s, rules: [{up_to: max, algorithm: %s}]}\n' \
            "${choice%%:*}" "${2:-[1, 64]}" "${3:-[1, 64]}" "${choice#*:}"
    done
}
