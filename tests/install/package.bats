#!/usr/bin/env bats
# The Debian package, with a back end for each MPI that is found, used outside the checkout.
# bats file_tags=alone
# shellcheck disable=SC2154  # bats sets stderr
load ../cli/common

@test "one package tunes and serves MPICH and Open MPI, through one module" {
    cd "$BATS_TEST_TMPDIR"
    package=$(env -u MPICC -u MPIEXEC MAKEFLAGS= make -s -j"$(nproc)" -C "$ROOT" BUILD="$BUILD" deb | tail -n 1)
    [[ $(dpkg-deb --field "$package" Depends) == *libyaml*'mpich | openmpi-bin' ]]
    dpkg-deb --extract "$package" .
    mkdir -p usr/etc/tutti
    for mpi in mpich openmpi; do
        usr/bin/tutti --version | grep "^back end $mpi,"
        MPIEXEC=mpiexec.$mpi launch 2 MPIEXEC= usr/bin/tutti tune --collectives allreduce --sizes 8:64 --budget 2s \
            --db $mpi.db -o usr/etc/tutti/$mpi.yaml
    done
    grep -q 'mpi: MPICH' usr/etc/tutti/mpich.yaml
    grep -q 'mpi: Open MPI' usr/etc/tutti/openmpi.yaml
    eval "$(MODULEPATH=$PWD/usr/share/modulefiles modulecmd bash load tutti)"
    for mpi in mpich openmpi; do
        mpicc.$mpi "$ROOT/tests/front/profiled.c" -o program
        run -0 --separate-stderr env TUTTI_STATS=1 timeout -k 5 60 mpiexec.$mpi -n 2 ./program
        [[ $stderr =~ ^tutti:\ allreduce\ [a-z_]+\ 20$ ]]
    done
}
