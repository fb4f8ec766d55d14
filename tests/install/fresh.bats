#!/usr/bin/env bats
# From an archive or a clone to a tuned program outside the checkout, as a user who is not root.
# bats file_tags=alone
load ../cli/common

setup() {
    HOME_FOLDER=$(mktemp -d /tmp/tutti-user-XXXXXX)
    cd "$HOME_FOLDER" || return
}

teardown() {
    rm -rf "$HOME_FOLDER"
}

as_user() {
    local switch=()
    if ((EUID == 0)); then
        chown -R nobody "$HOME_FOLDER"
        switch=(setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups)
    fi
    timeout 1200 "${switch[@]}" env MAKEFLAGS= HOME="$HOME_FOLDER" BUILD=build "$@"
}

# install_and_use [TUNE_OPTION...]: installs the source in ./source, removes it, moves the installed tree and uses that.
install_and_use() {
    as_user make -s -C source -j "$(nproc)" install PREFIX="$HOME_FOLDER/first"
    cp source/examples/{demo,collectives.c} .
    rm -r source
    mv first tutti
    as_user "$MPICC" -O2 collectives.c -o program
    run -0 as_user TUTTI_STATS=1 ./demo tutti/bin/tutti ./program results --sizes 8:256K \
        --collectives allreduce,bcast,allgather,alltoall "$@"
    grep -E '^tutti: (allreduce|bcast|allgather|alltoall) [a-z_]+ [0-9]+$' <<<"$output" | grep -v ' native '
    grep '^Geometric mean.*the same results' <<<"$output" | sed 's/^/# /' >&3
    as_user tutti/bin/tutti report --db results/tutti.db
    as_user MANPATH=tutti/share/man man --warnings tutti 2>warnings | grep 'tutti tune'
    [ ! -s warnings ]
}

@test "Tutti installed from the archive tunes a program" {
    MAKEFLAGS='' make -s -C "$ROOT" dist DIST="$HOME_FOLDER/source.tar.gz"
    mkdir source
    tar -xf source.tar.gz -C source --strip-components=1
    install_and_use
}

@test "Tutti installed from a clone tunes a program" {
    git -C "$ROOT" ls-files --error-unmatch Makefile || skip "this is not a git checkout"
    git clone -q "file://$ROOT" source
    # The archive's test covers the default flags and budget.
    CFLAGS=-O1 install_and_use --budget 8s
}
