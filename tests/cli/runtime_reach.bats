#!/usr/bin/env bats
# Other languages, other MPIs, and programs that use no MPI at all.
# shellcheck disable=SC2154  # bats sets stderr
load runtime

PYTHON=/usr/bin/python3
FRONT=$BUILD/tests/front
PROFILER=$FRONT/profiler.so
PLAIN=TUTTI_TABLE=$ROOT/tests/cli/plain.yaml

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

@test "Fortran is served through mpif.h, use mpi and use mpi_f08, in-place calls included" {
    posts=iallreduce:shm_posted,ibarrier:shm_posted,ineighbor_allgather:shm_posted
    for binding in 77 90 2008; do
        job_each "$(message_list),$posts $(shared_list),$posts" 'arguments are invalid' 3 "$PROGRAMS/fortran_$binding"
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

@test "the preload leaves Tutti's own commands with the MPI as it is" {
    job 2 TUTTI_TABLE=absent.yaml "$TUTTI" probe --json
    [[ $output == *'"mpi"'* && $stderr != *absent.yaml* ]]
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

@test "private modules are served, in C and Fortran, and a stand-in beside them keeps its own calls" {
    local stand_in=("$FRONT"/stand_in.so:{start,barrier,sum,fortran_barrier}) module=$FRONT/module.so
    local sums=("$module":{sum,sum_by_pointer} "$FRONT/fortran.so:fortran_sum")
    job 2 LD_PRELOAD="$RUNTIME" "$PLAIN" "$FRONT/host" "${stand_in[@]}" "$FRONT/fortran.so" "$module:start" "${sums[@]}" \
        "${stand_in[@]}" "$module:stop"
    (($(calls_of allreduce shm_inline) == 3))
    [[ $stderr != *barrier* ]]
    # Open MPI joins the global scope when it starts, so with or without Tutti a stand-in that binds later gets that.
    ! is_open_mpi || stand_in=()
    # The MPI is loaded twice, the Fortran binding late, and only rank 1 binds its names lazily.
    job 2 LD_PRELOAD="$RUNTIME" "$PLAIN" "$ON_RANK" 1 "export LAZY=1" "$FRONT/host" "-$module" "$module:start" "${stand_in[@]}" \
        "${sums[@]}" "$module:stop"
    (($(calls_of allreduce shm_inline) == 3))
    [[ $stderr != *barrier* ]]
}

@test "a function exists under the preload exactly if it does without" {
    run -0 "$FRONT/host" "$FRONT/module.so:print_names"
    [[ $output == [01]' '* && $output == "$(LD_PRELOAD=$RUNTIME "$FRONT/host" "$FRONT/module.so:print_names")" ]]
}

@test "a profiler sees every call and Tutti serves it, before or after Tutti, on some ranks, however it passes calls on" {
    job 5 "$PLAIN" "$ON_RANK" 1 "LD_PRELOAD=$PROFILER:\$LD_PRELOAD" "$ON_RANK" 2 "LD_PRELOAD+=:$PROFILER" \
        "$ON_RANK" 3 "LD_PRELOAD+=:$PROFILER; export NEXT_NAME=MPI_Allreduce" \
        "$ON_RANK" 4 "LD_PRELOAD=$PROFILER:\$LD_PRELOAD; export NEXT_NAME=PMPI_Allreduce" "$FRONT/profiled" written
    [[ $(grep -c '^saw 20$' <<<"$output") == 4 && $(<written) == xxxxx ]]
    (($(calls_of allreduce shm_inline) == 20 && $(calls_of barrier shm_dissemination) == 10))
}

@test "without a profiler the PMPI_ collectives are the MPI's own, but the PMPI_ constructors are seen" {
    job 2 "$PLAIN" "$FRONT/profiled"
    (($(calls_of allreduce shm_inline) == 20))
    [[ $stderr != *barrier* ]]
}

@test "Tutti and a profiler may be linked in, in any order" {
    with_tutti=(-L"$BUILD/lib" "-Wl,-rpath,$BUILD/lib" -ltutti)
    "$MPICC" -Wl,--as-needed "$ROOT/tests/front/profiled.c" "${with_tutti[@]}" "$PROFILER" -o tutti_first
    "$MPICC" -Wl,--as-needed -D_GNU_SOURCE -no-pie -fno-pie "$ROOT"/tests/front/profile{d,r}.c "${with_tutti[@]}" -o tutti_last
    run -0 --separate-stderr bounded env TUTTI_STATS=1 "$PLAIN" "$MPIEXEC" -n 1 ./tutti_first : -n 1 ./tutti_last
    [[ $output == $'saw 20\nsaw 20' ]]
    (($(calls_of allreduce shm_inline) == 20))
}

@test "programs built for the address sanitizer or for gprof are served" {
    "$MPICC" -fsanitize=address "$ROOT/tests/front/profiled.c" -o sanitized
    "$MPICC" -pg "$ROOT/tests/front/profiled.c" -o timed
    preloaded=(env LD_PRELOAD="$RUNTIME" ASAN_OPTIONS=detect_leaks=0 TUTTI_STATS=1 "$PLAIN")
    run -0 --separate-stderr bounded "$MPIEXEC" -n 1 "${preloaded[@]}" ./sanitized : -n 1 "${preloaded[@]}" ./timed
    (($(calls_of allreduce shm_inline) == 20))
}

@test "one rank's fault tolerance, or GPU memory that Tutti cannot reach, leaves all ranks' calls to the MPI" {
    for name in libamdhip64.so.6 libze_loader.so.1 libcuda.so.1; do
        cc -shared -x c /dev/null -o $name
    done
    job 2 "$PLAIN" "$ON_RANK" 1 "LD_PRELOAD+=:$PWD/libamdhip64.so.6" "$FRONT/profiled"
    expect_all_native 'GPU memory'
    job 2 "$PLAIN" "$ON_RANK" 1 "export TUTTI_CUDA=1; LD_PRELOAD+=:$PWD/libcuda.so.1" "$FRONT/profiled"
    expect_all_native 'GPU memory'
    [[ $stderr == *"TUTTI_CUDA is set, but GPU buffers cannot be served: "* ]]
    job 2 "$PLAIN" TUTTI_REPRODUCIBLE=1 "$ON_RANK" 1 "LD_PRELOAD+=:$PWD/libze_loader.so.1" "$FRONT/profiled"
    expect_one_warning 'TUTTI_REPRODUCIBLE has no effect: .*GPU memory'
    job 2 "$PLAIN" TUTTI_HOST_BUFFERS=1 "$ON_RANK" 1 "LD_PRELOAD+=:$PWD/libze_loader.so.1" "$FRONT/profiled"
    (($(calls_of allreduce shm_inline) == 20))
    job 2 "$PLAIN" "$ON_RANK" 1 "export MPIR_CVAR_ENABLE_FT=1" "$FRONT/profiled"
    expect_all_native 'fault tolerance'
}

@test "a back end that cannot be loaded is named, and the job runs without it" {
    install -D "$RUNTIME" broken/libtutti.so
    install -D /dev/null "broken/tutti/${BACK_END##*/}"
    RUNTIME=$PWD/broken/libtutti.so job 1 "$PLAIN" "$FRONT/profiled"
    expect_one_warning "${BACK_END##*/}.*runs without Tutti"
}

@test "where the system denies the change to the MPI's symbols, that is said, and the job runs without Tutti" {
    cat >deny.c <<'EOF'
#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
int mprotect(void *start, size_t bytes, int protection)
{
    Dl_info caller;
    if (dladdr(__builtin_return_address(0), &caller) && strstr(caller.dli_fname, "/libtutti.so"))
        return errno = EACCES, -1;
    return syscall(SYS_mprotect, start, bytes, protection);
}
EOF
    cc -D_GNU_SOURCE -shared -fPIC deny.c -o deny.so
    job 1 "$PLAIN" LD_PRELOAD="$PWD/deny.so:$RUNTIME" "$FRONT/profiled"
    expect_one_warning 'cannot intercept .*Permission denied'
    [[ $stderr != *allreduce* ]]
}

@test "under an MPI with no back end it steps aside, in C and Fortran, and says so only with the statistics" {
    if is_open_mpi; then other=mpich; else other=openmpi; fi
    command -v "mpicc.$other" >/dev/null || skip "$other is not installed"
    "mpicc.$other" -w -D_GNU_SOURCE -I"$ROOT" "$ROOT"/tests/{mpi/reference,support/{job,operand,arena,trial,defect}}.c -o in_c
    for binding in 77 2008; do
        "mpif90.$other" -w -fallow-argument-mismatch -DBINDING=$binding "$ROOT/tests/mpi/fortran.F90" -o in_$binding
    done
    list=$(shared_list)
    for program in in_c in_77 in_2008; do
        MPIEXEC=mpiexec.$other job 3 TUTTI_FORCE="$list" "./$program"
        expect_one_warning 'this program uses .*, for which no back end is installed'
    done
    MPIEXEC=mpiexec.$other job 2 TUTTI_STATS=0 "$PLAIN" ./in_77
    [[ $stderr != *tutti* ]]
}

@test "a process without MPI loads nothing but the front, which defines none of MPI's names" {
    run -0 nm --dynamic --defined-only "$RUNTIME"
    run ! grep -Ev '^0+ | (tutti_|__odr_asan|__gmon_start__$|__asan_default_options$)' <<<"$output"
    run -0 readelf --dynamic "$RUNTIME"
    run ! grep -P 'NEEDED.*\[(?!lib(c|dl|pthread|asan|ubsan|tsan)\.|ld-linux)' <<<"$output"
    run -0 env LD_PRELOAD="$RUNTIME" "$PLAIN" cat /proc/self/maps
    [[ $output == *"/libtutti.so"* && $output != *libtutti-* ]]
}

@test "the back end exports only its own names, and needs only libc and libyaml" {
    run -0 nm --dynamic --defined-only --just-symbols "$BACK_END"
    run ! grep -Ev '^(tutti_|__odr_asan)' <<<"$output"
    run -0 readelf --dynamic "$BACK_END"
    run ! grep -P 'NEEDED.*\[(?!lib(c|dl|pthread|yaml-0|asan|ubsan|tsan)\.|ld-linux)' <<<"$output"
}
