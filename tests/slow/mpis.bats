#!/usr/bin/env bats
# One installed tree under the MPIs in MPI_PREFIXES, none of which it was built with, except for the standard ABI.
# bats file_tags=alone
# shellcheck disable=SC2154  # bats sets stderr
load ../cli/runtime

TREE=$BATS_FILE_TMPDIR/tree
RUNTIME=$TREE/lib/libtutti.so
FRONT=$BUILD/tests/front
export TUTTI_TABLE=$ROOT/tests/cli/plain.yaml MPICH_CC=cc

setup_file() {
    local prefix compilers='mpicc.mpich mpicc.openmpi'
    for prefix in $MPI_PREFIXES; do
        [[ ! -x $prefix/bin/mpicc_abi ]] || compilers+=" $prefix/bin/mpicc_abi"
    done
    MAKEFLAGS='' make -s -j"$(nproc)" -C "$ROOT" install BUILD="$BUILD" MPICCS="$compilers" PREFIX="$TREE"
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# for_each_mpi FUNCTION: calls it with $prefix, $library and MPIEXEC set, for each library of each MPI.
for_each_mpi() {
    local prefix library count=0
    for prefix in $MPI_PREFIXES; do
        for library in "$prefix"/lib/libmpi{,_abi}.so; do
            [[ -e $library && ($library != *_abi.so || -e $prefix/include/mpi_abi.h) ]] || continue
            echo "under $library"
            I_MPI_ROOT=$prefix MPIEXEC=$prefix/bin/mpiexec "$1"
            count=$((count + 1))
        done
    done
    ((count > 0))
}

# compile NAME [FLAG...]. Intel's runtime package has no header, and takes MPICH's.
compile() {
    local flags=(-I"$prefix/include" -idirafter "$(pkg-config --variable=includedir mpich)")
    [[ $library != *_abi.so ]] || flags+=(-DMPI_ABI)
    cc -O2 -D_GNU_SOURCE "${flags[@]}" "$ROOT/tests/front/$1.c" "${@:2}" "$library" \
        -Wl,-rpath,"$prefix/lib",--allow-shlib-undefined -o "$1"
}

serves() {
    compile profiled
    compile profiler -shared -fPIC
    job 2 "$ON_RANK" 1 "LD_PRELOAD+=:$PWD/profiler" ./profiled written
    (($(calls_of allreduce shm_inline) == 20))
    [[ $output == 'saw 20' ]]
    compile module -shared -fPIC
    job 2 LD_PRELOAD="$RUNTIME" "$FRONT/host" "$FRONT/stand_in.so:start" ./module:{start,sum,sum_by_pointer} \
        "$FRONT/stand_in.so:barrier" ./module:stop
    (($(calls_of allreduce shm_inline) == 2))
}

@test "programs, private modules and profilers are served" {
    for_each_mpi serves
}

tunes() {
    local wanted=
    [[ $library != *_abi.so ]] || wanted=abi
    rm -f tutti.db tuned.yaml
    launch 2 MPIEXEC= TUTTI_MPI=$wanted "$TREE/bin/tutti" tune --collectives allreduce --sizes 8:64 --budget 2s -o tuned.yaml
    compile profiled
    job 2 TUTTI_TABLE=tuned.yaml ./profiled
    # A table from another MPI would be warned of.
    expect_no_warning
    [[ $stderr == *'tutti: allreduce '* && $stderr != *'fell back'* ]]
}

@test "tune works with the MPI whose launcher started it" {
    for_each_mpi tunes
}

# Sets $prefix, $library and MPIEXEC.
needs_open_mpi_5() {
    for prefix in $MPI_PREFIXES; do
        library=$prefix/lib/libmpi.so MPIEXEC=$prefix/bin/mpiexec
        [[ $("$MPIEXEC" --version) != *'Open MPI) '[5-9]* ]] || return 0
    done
    skip "needs Open MPI 5"
}

@test "every session is served, also after the MPI has ended and started again" {
    needs_open_mpi_5
    compile restarts
    job 2 ./restarts
    (($(calls_of allreduce shm_inline) == 300 && $(calls_of bcast shm_inline) == 300))
}

@test "a dead rank is reported under ULFM" {
    needs_open_mpi_5
    compile survivor
    run timeout -k 5 60 "$MPIEXEC" --with-ft ulfm -n 2 env LD_PRELOAD="$RUNTIME" ./survivor
    [[ $output == *PROC_FAILED* ]]
}

@test "the module reaches remote ranks under Open MPI 5" {
    needs_open_mpi_5
    expect_module_forwards "$TREE" --prtemca plm_ssh_agent "$ROOT/tests/front/remote_shell"
}
