#!/usr/bin/env bats
# How a job loads its table and settings, and picks from them.
# shellcheck disable=SC2154  # bats sets stderr
load runtime

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    FIRST=$(algorithm_in "$(message_list)" bcast)
    SECOND=$(algorithm_in "$(shared_list)" bcast)
    table_of "bcast:$FIRST" >table.yaml
}

# bcasts RANKS [VARIABLE=VALUE...] [WRAPPER...]: 20 small ones.
bcasts() {
    job "$@" "$PROGRAMS/repeat" bcast 20 8
}

@test "without a table every call is native, in silence" {
    run -0 --separate-stderr launch_preloaded 2 "$PROGRAMS/repeat" all 2 8
    [[ -z $output && $stderr != *tutti* ]]
    bcasts 2
    expect_all_native 'no table'
}

@test "a table serves from the first call, and forcing overrides it" {
    bcasts 2 TUTTI_TABLE=table.yaml
    (($(calls_of bcast native) == 0 && $(calls_of bcast "$FIRST") == 20))
    expect_no_warning
    bcasts 2 TUTTI_TABLE=table.yaml TUTTI_FORCE="bcast:$SECOND"
    (($(calls_of bcast "$SECOND") == 20))
}

@test "size rules include their upper end, and the last extends upward" {
    cat >table.yaml <<EOF
tutti_table: 1
collectives:
  bcast:
    - rules:
        - {up_to: 100, algorithm: $FIRST}
        - {up_to: 1KiB, algorithm: native}
        - {up_to: 4KiB, algorithm: $SECOND}
EOF
    job 2 TUTTI_TABLE=table.yaml "$PROGRAMS/repeat" bcast 1 1 100 101 1024 1025 4096 4097 100000
    (($(calls_of bcast "$FIRST") == 2 && $(calls_of bcast native) == 2))
    (($(calls_of bcast "$SECOND") == 4))
}

@test "a shape between measured ones uses the nearest" {
    cat >table.yaml <<EOF
tutti_table: 1
collectives:
  bcast:
    - {nodes: 1, ppn: 2, rules: [{algorithm: $FIRST}]}
    - {nodes: 1, ppn: 8, rules: [{algorithm: $SECOND}]}
EOF
    bcasts 3 TUTTI_TABLE=table.yaml
    expect_served "bcast:$FIRST"
    bcasts 6 TUTTI_TABLE=table.yaml
    expect_served "bcast:$SECOND"
}

@test "a shape more than 2x outside the table goes native" {
    table_of "bcast:$FIRST" 1 2 >table.yaml
    bcasts 4 TUTTI_TABLE=table.yaml
    expect_served "bcast:$FIRST"
    bcasts 5 TUTTI_TABLE=table.yaml
    expect_all_native 'no rule'
    bcasts 4 "$WITH_NODES" NODES=0011 TUTTI_TABLE=table.yaml
    expect_all_native 'no rule'
    table_of "bcast:$FIRST" 2 1 >table.yaml
    bcasts 3 "$WITH_NODES" NODES=012 TUTTI_TABLE=table.yaml
    expect_served "bcast:$FIRST"
    bcasts 5 "$WITH_NODES" NODES=01234 TUTTI_TABLE=table.yaml
    expect_all_native 'no rule'
}

@test "only the first rank reads the table" {
    bcasts 4 TUTTI_TABLE=/proc/self/fd/99 "$ON_RANK" 0 'exec 99<table.yaml'
    expect_served "bcast:$FIRST"
    expect_no_warning
}

@test "a missing table gives one warning, however many ranks and communicators there are" {
    job 4 TUTTI_TABLE=absent.yaml "$PROGRAMS/reference" 100 1
    expect_one_warning 'absent.yaml.*No such file'
    expect_all_native
}

@test "a broken table gives one warning with its file, line and cause" {
    echo '  bcats: []' >>table.yaml
    bcasts 3 TUTTI_TABLE=table.yaml
    expect_one_warning 'table.yaml:5: .*bcats'
    expect_all_native
    echo 'tutti_table: 2' >table.yaml
    bcasts 3 TUTTI_TABLE=table.yaml
    expect_one_warning 'table.yaml:1: .*version'
    expect_all_native
}

@test "a table saved by another editor means the same" {
    printf '\xef\xbb\xbf# edited\r\ntutti_table: "1"\r\ncollectives:\r\n  BCast:\r\n  - rules:\r\n    - up_to: 64K # small\r\n      algorithm: %s\r\n' \
        "${FIRST^^}" >'my table.yaml'
    bcasts 2 TUTTI_TABLE='my table.yaml'
    expect_served "bcast:$FIRST"
    expect_no_warning
}

@test "a table from another processor or MPI gives one warning, and is used" {
    for cluster in 'cpu: Cray-1' 'mpi: LAM 7.1'; do
        { cat table.yaml && echo "cluster: {$cluster}"; } >foreign.yaml
        bcasts 3 TUTTI_TABLE=foreign.yaml
        expect_one_warning "foreign.yaml.*${cluster#* }"
        expect_served "bcast:$FIRST"
    done
}

@test "a rule whose algorithm cannot apply, or does not exist, goes native" {
    inapplicable=$(only allreduce "$(force_lists preset 'several nodes')" | sed -n 1p)
    table_of "$inapplicable" >table.yaml
    job 3 TUTTI_TABLE=table.yaml "$PROGRAMS/repeat" all 3 8
    expect_all_native 'does not apply'
    table_of "$inapplicable,bcast:$FIRST" >table.yaml
    job 3 TUTTI_TABLE=table.yaml "$PROGRAMS/repeat" all 9 8
    expect_served "bcast:$FIRST"
    [[ $stderr == *'fell back: the algorithm does not apply'* ]]
    table_of bcast:telepathy >table.yaml
    bcasts 3 TUTTI_TABLE=table.yaml
    expect_one_warning 'table.yaml:4: .*telepathy'
    expect_all_native
}

@test "a mistake in TUTTI_FORCE gives one warning, and the other entries hold" {
    bcasts 3 TUTTI_FORCE="reduce:telepathy, BCAST:${FIRST^^}"
    expect_one_warning 'TUTTI_FORCE.*telepathy'
    expect_served "bcast:$FIRST"
}

@test "settings that differ between ranks, or that only some have, go native with one warning" {
    table_of "bcast:$SECOND" >other.yaml
    rank=0
    for change in 'unset TUTTI_TABLE' 'unset TUTTI_TABLE' TUTTI_TABLE=other.yaml "export TUTTI_FORCE=bcast:$SECOND" 'export TUTTI_EXACT=1' \
        'export TUTTI_REPRODUCIBLE=1' 'export I_MPI_CBWR=1'; do
        job 3 TUTTI_TABLE=table.yaml "$ON_RANK" $((rank++ % 3)) "$change" "$PROGRAMS/repeat" all 2 8
        expect_one_warning differ
        expect_all_native differ
    done
}

@test "ranks may differ in TUTTI_STATS" {
    bcasts 3 TUTTI_TABLE=table.yaml "$ON_RANK" 1 'unset TUTTI_STATS'
    expect_served "bcast:$FIRST"
    expect_no_warning
}

@test "a job whose ranks have different settings works on every kind of communicator" {
    job 4 TUTTI_FORCE="$(shared_list)" "$ON_RANK" 1 "TUTTI_FORCE=$(message_list)" "$PROGRAMS/communicators"
    expect_all_native differ
    expect_one_warning differ
}

# Prints the instructions that each collective spends outside the MPI's own, on each rank.
count_instructions() {
    # Counting starts on entering the runtime's function, and pauses inside the library's.
    local toggles=(--toggle-collect={stub_,P}MPI_{All,Barrier,Bcast,Gather,Reduce,Sca,Exscan}'*')
    rm -f counts.*
    launch_preloaded 2 "$@" valgrind -q --tool=callgrind --instr-atstart=no --collect-atstart=no "${toggles[@]}" \
        --callgrind-out-file=counts.%p "$PROGRAMS/instructions" >&2
    awk '/^desc: Trigger: Client/ { name = $NF } /^totals: [1-9]/ { print name, $2 / 100 }' counts.*.* | sort
}

@test "a call that goes native costs at most 100 instructions" {
    [[ -z $SANITIZE ]] || skip "valgrind cannot run sanitized programs"
    # Native for the small calls that are counted, in a table that serves larger ones. On one node such a call also
    # waits to hear its leader's size, which cannot be counted in instructions.
    table_of "$(message_list)" | sed -E '/barrier|alltoall[vw]|  gatherv|scatterv/,+1d; s/rules: \[/&{up_to: 1KiB, algorithm: native}, /' >table.yaml
    for table in '' table.yaml; do
        count_instructions "$WITH_NODES" NODES=01 TUTTI_TABLE=$table >instructions
        cat instructions
        awk '$2 > 100 { bad++ } END { exit bad || NR != 38 }' instructions
    done
}
