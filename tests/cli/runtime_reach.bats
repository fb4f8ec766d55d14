#!/usr/bin/env bats
# Other languages, other MPIs, and programs that use no MPI at all.
# shellcheck disable=SC2154  # bats sets stderr
load runtime

PYTHON=/usr/bin/python3

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

@test "Fortran is served through mpif.h, use mpi and use mpi_f08, in-place calls included" {
    for binding in 77 90 2008; do
        job_each "$(message_list) $(shared_list)" 'arguments are invalid' 3 "$PROGRAMS/fortran_$binding"
        (($(grep -c 'fell back' <<<"$stderr") == 1))
        launch_preloaded 2 "$PROGRAMS/fortran_$binding"
    done
}

@test "mpi4py is served" {
    vendor=$("$PYTHON" -c 'import mpi4py; mpi4py.rc.initialize = False; from mpi4py import MPI; print(MPI.get_vendor()[0])') ||
        skip "mpi4py is not installed"
    if is_open_mpi; then [[ $vendor == 'Open MPI' ]]; else [[ $vendor == MPICH ]]; fi || skip "mpi4py is built for $vendor"
    for list in "$(message_list)" "$(shared_list)"; do
        # crowded.so cannot find a UCX that was opened privately.
        job 3 LD_PRELOAD="$RUNTIME" TUTTI_FORCE="$list" "$PYTHON" "$ROOT/tests/mpi/collectives.py"
        expect_served "$(only '[^r][a-z]*' "$list")"
    done
}

@test "the preload is harmless in a shell, Python and the launcher" {
    preloaded=(env LD_PRELOAD="$CROWDED:$RUNTIME" LD_BIND_NOW=1 TUTTI_TABLE=absent.yaml TUTTI_STATS=1)
    run -0 "${preloaded[@]}" bash -c 'echo a | cat'
    [[ $output == a ]]
    run -0 "${preloaded[@]}" "$PYTHON" -c 'print("b")'
    [[ $output == b ]]
    run -0 --separate-stderr "${preloaded[@]}" TUTTI_TABLE= TUTTI_FORCE="$(shared_list)" \
        timeout 240 "$MPIEXEC" -n 2 "$PROGRAMS/repeat" all 1 8
    expect_served "$(shared_list)"
}

@test "a serial program keeps its own stand-ins for MPI" {
    cat >stubs.c <<'EOF'
int MPI_Barrier(long communicator) { return communicator; }
void mpi_barrier_(int *communicator, int *ierror) { *ierror = *communicator; }
EOF
    cat >serial.c <<'EOF'
int MPI_Barrier(long);
void mpi_barrier_(int *, int *);
int main(void) { int three = 3, ierror = 0; mpi_barrier_(&three, &ierror); return MPI_Barrier(4) + ierror; }
EOF
    cc -shared -fPIC stubs.c -o libstubs.so
    cc serial.c "$PWD/libstubs.so" -o serial
    run -7 env LD_PRELOAD="$RUNTIME" ./serial
}

@test "under an MPI with another ABI it says so once and steps aside, in C and Fortran" {
    if is_open_mpi; then other=mpich; else other=openmpi; fi
    command -v "mpicc.$other" >/dev/null || skip "$other is not installed"
    "mpicc.$other" -w -D_GNU_SOURCE -I"$ROOT" "$ROOT"/tests/{mpi/reference,support/{job,operand,arena,trial,defect}}.c -o in_c
    for binding in 77 2008; do
        "mpif90.$other" -w -fallow-argument-mismatch -DBINDING=$binding "$ROOT/tests/mpi/fortran.F90" -o in_$binding
    done
    list=$(shared_list)
    for program in in_c in_77 in_2008; do
        MPIEXEC=mpiexec.$other job 3 TUTTI_FORCE="$list" "./$program"
        expect_one_warning 'built for .*, but this program uses'
    done
}

@test "the runtime exports only MPI's names and its own, and needs only libc and libyaml" {
    run -0 nm --dynamic --defined-only --just-symbols "$RUNTIME"
    run ! grep -Ev '^(P?MPI_|mpi_|tutti_|__odr_asan)' <<<"$output"
    run -0 readelf --dynamic "$RUNTIME"
    run ! grep -P 'NEEDED.*\[(?!lib(c|dl|pthread|yaml-0|asan|ubsan|tsan)\.|ld-linux)' <<<"$output"
}
