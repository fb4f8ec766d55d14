#!/usr/bin/env bats
load common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    DECIDE=$BUILD/tests/export/decide
    PATH=$(dirname "$(command -v "$MPIEXEC")"):$PATH
    FORMAT=mpich OTHER_FORMAT=openmpi HALVING=reduce_scatter_allgather
    if is_open_mpi; then FORMAT=openmpi OTHER_FORMAT=mpich HALVING=rabenseifner; fi
}

export_rules() {
    bounded "$TUTTI" export --format "$FORMAT" --db native.db --timeout 240 "$@"
}

# under FOLDER RANKS PROGRAM [ARGS]: a job with an export switched on, and Tutti not loaded.
under() {
    # shellcheck source=/dev/null
    (. "$1/env.sh" && launch "${@:2}")
}

# forced ALLREDUCE REDUCE_SCATTER_BLOCK CALL...: the stacks with the library's own switches set.
forced() {
    launch 4 OMPI_MCA_coll_tuned_use_dynamic_rules=1 MPIR_CVAR_DEVICE_COLLECTIVES=none \
        OMPI_MCA_coll_tuned_allreduce_algorithm="$1" OMPI_MCA_coll_tuned_reduce_scatter_block_algorithm="$2" \
        MPIR_CVAR_ALLREDUCE_INTRA_ALGORITHM="$1" MPIR_CVAR_REDUCE_SCATTER_BLOCK_INTRA_ALGORITHM="$2" \
        "$PROGRAMS/first_touch" "${@:3}"
}

# ran CALL FILE: whether all functions on the call's stack in FILE are on its stack in the file "ruled".
ran() {
    local stack function
    stack="$(grep "^$1 " ruled) "
    grep -q "^$1 ." "$2" || return 2
    # shellcheck disable=SC2013
    for function in $(grep "^$1 " "$2"); do [[ $stack == *"$function "* ]] || return 1; done
}

@test "exported rules change the algorithm at the intended size, at two communicator sizes" {
    # A rule ends halfway to the next measured size: at 192 bytes on 2 ranks, and at 384 on 4.
    "$DECIDE" store native.db <<EOF
allreduce 2 128 $HALVING
allreduce 2 256 recursive_doubling
allreduce 4 256 recursive_doubling
allreduce 4 512 $HALVING
reduce_scatter_block 2 128 recursive_halving
reduce_scatter_block 2 256 recursive_doubling
reduce_scatter_block 4 256 recursive_doubling
reduce_scatter_block 4 512 recursive_halving
EOF
    run -0 export_rules -o "it's \$HOME"
    [[ $output == *"confirmed 8 of 8 rules"* ]]

    local halving=({allreduce,reduce_scatter_block}:{2:192,4:392}) doubling=({allreduce,reduce_scatter_block}:{2:200,4:384})
    under "it's \$HOME" 4 "$PROGRAMS/first_touch" "${halving[@]}" "${doubling[@]}" >ruled
    forced "$HALVING" recursive_halving "${halving[@]}" "${doubling[@]}" >halving
    forced recursive_doubling recursive_doubling "${halving[@]}" "${doubling[@]}" >doubling
    for call in "${halving[@]}"; do
        run -0 ran "$call" halving
        run -1 ran "$call" doubling
    done
    for call in "${doubling[@]}"; do
        run -0 ran "$call" doubling
        run -1 ran "$call" halving
    done
}

@test "every algorithm that can be exported passes the awkward calls, with no preload" {
    local n=1 sizes
    read -ra sizes <<<"${EXPORT_RANKS:-3 4}"
    while run "$DECIDE" nth $n "$PWD" && ((status == 0)); do
        for ranks in "${sizes[@]}"; do
            echo "algorithm $n on $ranks ranks"
            under . "$ranks" "$PROGRAMS/arguments" >/dev/null
        done
        n=$((n + 1))
    done
    ((status == 3 && n > 4))
}

@test "a native sweep times the library's algorithms, and its results export" {
    run -0 launch 2 "$TUTTI" tune --native --db native.db --collectives allreduce --sizes 8:64 --budget 2s
    sized() { "$TUTTI" query --db native.db --csv "select distinct algorithm from measurements where family = 'mpi' and bytes = $1"; }
    run -0 sized 64
    [[ $output == *recursive_doubling* && $output == *"$HALVING"* ]]
    # One double cannot be halved, so the library would silently run another algorithm.
    run -0 sized 8
    [[ $output == *recursive_doubling* && $output != *"$HALVING"* ]]
    run -0 export_rules -o rules
    grep -q "='$PWD/rules/" rules/env.sh
}

@test "an unsafe winner is left out, with the reason" {
    if is_open_mpi; then
        "$DECIDE" store native.db <<<"allreduce 2 4096 ring"
        reason="Left out of allreduce: ring*not commutative"
    else
        "$DECIDE" store native.db <<<"reduce_scatter_block 2 4096 noncommutative"
        reason="Left out of reduce_scatter_block: noncommutative*padding"
    fi
    run -0 export_rules -o rules
    [[ $output == *"there are no rules"* && $output == *$reason* ]]
}

@test "an alltoall rule does not make MPICH read the send type of a call in place" {
    ! is_open_mpi || skip "Open MPI gets no alltoall rules"
    "$DECIDE" store native.db <<<"alltoall 2 4096 pairwise"
    run -0 export_rules -o rules
    [[ $output == *"confirmed 1 of 1 rules"* ]]
}

@test "an algorithm that this MPICH lacks is refused, also in a rule too large to check" {
    ! is_open_mpi || skip "Open MPI's rules hold numbers"
    # Version 4 has only the first, and version 5 only the second.
    printf 'barrier 4096 0 dissemination\nallreduce 4096 4096 ring\n' | "$DECIDE" store native.db
    run -1 export_rules -o rules
    [[ $output == *"selection files have no"* && ! -e rules/env.sh ]]
}

@test "rules that do not take effect fail the check, and leave the old export" {
    "$DECIDE" store native.db <<<"allreduce 2 4096 recursive_doubling"
    run -0 export_rules -o rules
    cp -r rules before
    "$DECIDE" store native.db <<<"allreduce 2 4096 $HALVING"
    OMPI_MCA_coll=^tuned MPIR_CVAR_ALLREDUCE_INTRA_ALGORITHM=recursive_doubling run -1 export_rules -o rules
    [[ $output == *"failed their check"*"allreduce $HALVING"*"ran another algorithm"* ]]
    diff -r before rules
}

@test "without native measurements export says how to get them" {
    run -1 export_rules -o rules
    [[ $output == *"tutti tune --native"* ]]
    "$DECIDE" store native.db </dev/null
    run -1 export_rules -o rules
    [[ $output == *"tutti tune --native"* ]]
    run -1 "$TUTTI" export --format "$OTHER_FORMAT" --db native.db -o rules
    [[ $output == *"tutti tune --native"* && ! -e rules ]]
}

# sets [VARIABLE=VALUE...]: how many variables rules/env.sh exports in a strict shell, after what it says.
sets() {
    env "$@" sh -euc '. rules/env.sh 2>&1; env | grep -c /rules/ || true'
}

@test "env.sh sets nothing, and says why, once its files or its MPI are not the same" {
    "$DECIDE" store native.db <<<"allreduce 2 4096 recursive_doubling"
    run -0 export_rules -o rules
    [[ $(sets) == [12] ]]
    mkdir other
    echo "another library" >other/libmpi.so.12
    [[ $(sets LD_LIBRARY_PATH="$PWD/other") == "tutti: env.sh sets nothing"*"/other/libmpi"*" is not the "*$'\n'0 ]]
    printf '#!/bin/sh\necho "Some MPI v99.0.2"\n' | tee other/mpichversion >other/ompi_info
    chmod +x other/*
    [[ $(sets PATH="$PWD/other:$PATH") == *"the MPI on the PATH is not"*$'\n'0 ]]
    mv rules moved && mkdir rules && cp moved/env.sh rules
    [[ $(sets) == *"is missing or has changed"*$'\n'0 ]]
    under moved 2 "$PROGRAMS/repeat" allreduce 2 4096
}

@test "export replaces neither another MPI's script nor a stranger's rules" {
    "$DECIDE" store native.db <<<"allreduce 2 4096 recursive_doubling"
    echo mine | tee mpich.json >openmpi.rules
    run -1 export_rules -o .
    [[ $output == *"did not write this file"* && $(cat mpich.json openmpi.rules | xargs) == "mine mine" ]]
    printf '# Written by tutti export. Source this file before the launcher.\n# For LAM 7.1.\n' >env.sh
    run -1 export_rules -o .
    [[ $output == *"is for another MPI"* ]]
}

@test "export does not replace a script that it did not write" {
    "$DECIDE" store native.db <<<"allreduce 2 4096 recursive_doubling"
    echo "module load mpi" >env.sh
    run -1 export_rules -o .
    [[ $output == *"did not write this file"* && $(<env.sh) == "module load mpi" ]]
}

@test "the yaml format rebuilds the table that tune wrote" {
    run -0 launch 2 "$TUTTI" tune --db own.db -o tuned.yaml --collectives bcast --sizes 8:8 --budget 1s
    run -0 "$TUTTI" export --format yaml --db own.db -o rebuilt.yaml
    cmp tuned.yaml rebuilt.yaml
    run -0 "$TUTTI" export --format YAML --db own.db -o folder
    cmp tuned.yaml folder/table.yaml
}

@test "export refuses misuse" {
    run -2 "$TUTTI" export -o rules
    run -2 "$TUTTI" export --format mvapich -o rules
    [[ $output == *"use mpich, openmpi or yaml"* ]]
}
