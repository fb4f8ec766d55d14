#!/usr/bin/env bats
# The commands that take a table and need no job: explain, run and algorithms.
# shellcheck disable=SC2154,SC2016 # bats sets stderr; the programs that are run expand their own variables
load common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cat >table.yaml <<'EOF'
tutti_table: 1
collectives:
  bcast:
    - nodes: [1, 4]
      ppn: 8
      rules:
        - {up_to: 512B, algorithm: shm_inline, speedup: 3}
        - {up_to: 8KiB, algorithm: chain, chunk: 1K, window: 2, speedup: 1.9}
        - {up_to: 1MiB, algorithm: native}
  reduce:
    - rules: [{algorithm: telepathy}]
device:
  bcast:
    - rules: [{algorithm: pipelined, segment: 1M}]
EOF
}

@test "explain names the algorithm, and the entry and rule that pick it" {
    run -0 "$TUTTI" explain table.yaml MPI_Bcast --bytes 8k --nodes 2 --ppn 8
    [ "$output" = "bcast of 8KiB, nodes 2, ppn 8: chain:chunk=1KiB:window=2
  speed-up   1.90x over native, when tuned
  entry      table.yaml:4, for nodes 1 to 4, ppn 8
  rule       table.yaml:8, for sizes above 512B up to 8KiB" ]
    run -0 "$TUTTI" explain . bcast --bytes 1G --nodes 8 --ppn 4
    [[ $output == *": native"*"table.yaml:4, the nearest"*"table.yaml:9, for sizes above 8KiB" ]]
    run -0 "$TUTTI" explain table.yaml bcast --bytes 8 --ppn 2 --buffers device
    [[ ${lines[0]} == *"in GPU memory"*": pipelined:segment=1MiB" ]]
}

@test "explain says why a call goes native" {
    run -0 "$TUTTI" explain table.yaml bcast --bytes 8 --nodes 9 --ppn 8
    [[ $output == *": native"*"more than 2x outside"* ]]
    run -0 "$TUTTI" explain table.yaml bcast --bytes 8 --nodes 2 --ppn 8
    [[ $output == *": native"*"shm_inline cannot apply"*"all ranks on one node"* && $output != *speed-up* ]]
    run -0 "$TUTTI" explain table.yaml barrier --ppn 8
    [[ $output == *": native"*"no entry"* ]]
    run -1 "$TUTTI" explain table.yaml reduce --bytes 8 --ppn 8
    [[ $output == *"table.yaml:11: reduce has no algorithm 'telepathy'"* ]]
}

@test "explain tells a broken table from misuse" {
    echo "surprise: 1" >>table.yaml
    run -1 "$TUTTI" explain table.yaml bcast --bytes 8 --ppn 8
    [[ $output == "tutti: table.yaml:15: unknown key 'surprise'"* ]]
    run -2 "$TUTTI" explain table.yaml bcast --ppn 8
    run -2 "$TUTTI" explain table.yaml broadcast --bytes 8 --ppn 8
    run -2 "$TUTTI" explain table.yaml bcast --bytes 8 --ppn 0
    run -2 "$TUTTI" explain table.yaml bcast --bytes 8 --nodes 65536 --ppn 65536
}

@test "the example in the table's manual is a valid table" {
    sed -n '/^```yaml/,/^```$/{/^```/!p}' "$ROOT/docs/table.md" >example.yaml
    run -0 --separate-stderr "$TUTTI" explain example.yaml alltoall --bytes 8 --nodes 4 --ppn 8
    [[ ${lines[0]} == *": bruck:radix=4" ]]
}

@test "algorithms lists each one once, with native for every collective" {
    "$TUTTI" algorithms | cut -d ' ' -f 1,2 >names
    [ -z "$(sort names | uniq -d)" ]
    [ "$(grep -c ' native$' names)" = "$(cut -d ' ' -f 1 names | sort -u | wc -l)" ]
    run -0 "$TUTTI" algorithms Bcast
    [[ $output == *"bcast chain  chunk="*"needs all ranks on one node"* && $output != *reduce* ]]
    run -2 "$TUTTI" algorithms broadcast
}

@test "run gives the program its arguments, a full table path and the runtime, and ends as it does" {
    run -7 "$TUTTI" run table.yaml -- sh -c 'echo "$TUTTI_TABLE|$LD_PRELOAD|$1|$2"; exit 7' sh --help 'a b'
    [ "$output" = "$(pwd -P)/table.yaml|$(realpath "$RUNTIME")|--help|a b" ]
    run -0 "$TUTTI" run table.yaml printf %s --help
    [ "$output" = --help ]
}

@test "run keeps other preloads, and replaces another copy of the runtime" {
    cp "$RUNTIME" .
    run -0 env LD_PRELOAD="$PWD/libtutti.so $CROWDED" "$TUTTI" run table.yaml -- printenv LD_PRELOAD
    [ "$output" = "$CROWDED:$(realpath "$RUNTIME")" ]
}

@test "run with a missing table warns once and the job still runs" {
    run -0 --separate-stderr launch 2 "$TUTTI" run absent.yaml -- "$BUILD/examples/collectives"
    [ "${#lines[@]}" = 12 ]
    [ "$(grep -c 'absent.yaml: cannot read' <<<"$stderr")" = 1 ]
}

@test "run explains a program that it cannot start, and misuse" {
    cp "$(type -P true)" here
    run -1 "$TUTTI" run table.yaml -- here
    [[ $output == *"put ./ before its name" ]]
    run -2 "$TUTTI" run table.yaml
    run -2 "$TUTTI" run -- echo hello
}

@test "every command has help with examples" {
    for command in $("$TUTTI" --help | awk '/^Examples/ { exit } /^  / { print $1 }'); do
        run -0 "$TUTTI" "$command" --help
        [[ $output == "Usage: tutti $command"*Example*"tutti $command"* ]]
    done
}

@test "a command's help has three spellings" {
    run -0 "$TUTTI" explain --help
    [ "$("$TUTTI" explain -h)" = "$output" ]
    [ "$("$TUTTI" help explain)" = "$output" ]
}
