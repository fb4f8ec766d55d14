#!/usr/bin/env bats
# Installing what is already built, and setting a machine up. tests/install/ builds from nothing.
# shellcheck disable=SC2016 # the programs that are run expand their own variables
load common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    HERE=$(pwd -P)
}

make_without_building() {
    local built=("$TUTTI" "$BUILD"/lib/*.so "$BUILD"/lib/tutti/*)
    MAKEFLAGS='' make -s -C "$ROOT" "${built[@]/#/--old-file=}" BUILD="$BUILD" "$@"
}

@test "install honours PREFIX and DESTDIR, and uninstall removes only what it installed" {
    make_without_building install PREFIX=/opt/it\'s\ tutti DESTDIR="$HERE/stage"
    cd "stage/opt/it's tutti"
    ls bin/tutti lib/libtutti.so include/tutti.h lib/pkgconfig/tutti.pc share/modulefiles/tutti/* \
        share/doc/tutti/docs/table.md
    ls lib/tutti/{libtutti,worker}-"$ABI".so share/man/{man1/tutti{,-explain}.1,man5/tutti-table.5,man7/tutti-environment.7}
    touch lib/other.so
    make_without_building uninstall PREFIX=/opt/it\'s\ tutti DESTDIR="$HERE/stage"
    [ "$(find . -type f -o -name '*tutti*')" = ./lib/other.so ]
}

@test "an installed tree works after a move, through a link, and from a path with a blank" {
    make_without_building install PREFIX="$HERE/first"
    mv first "moved here"
    ln -s "moved here/bin/tutti" link
    ./link run table.yaml -- cat /proc/self/maps | grep -qF "$HERE/moved here/lib/libtutti.so"
    mv "moved here" last
    [ "$(realpath "$(PKG_CONFIG_PATH=last/lib/pkgconfig pkg-config --variable=libdir tutti)")" = "$HERE/last/lib" ]
}

@test "run refuses a tree that cannot be preloaded" {
    make_without_building install PREFIX="$HERE/a:b"
    run -1 a:b/bin/tutti run table.yaml -- true
    [[ $output == *"cannot be preloaded"* ]]
    rm a:b/lib/libtutti.so
    run -1 a:b/bin/tutti run table.yaml -- true
    [[ $output == *"lib/libtutti.so: No such file"* ]]
}

@test "the module preloads Tutti once its tree holds a table, and unloads cleanly" {
    command -v modulecmd || skip "Environment Modules is not installed"
    make_without_building install PREFIX="$HERE/tree"
    local session='module() { eval "$(modulecmd bash "$@")"; }
        module load tutti; echo "$(command -v tutti)|${TUTTI_TABLE-}|${LD_PRELOAD-}"
        module unload tutti; echo "${TUTTI_TABLE-}|${LD_PRELOAD-}"'
    run -0 env MODULEPATH="$HERE/tree/share/modulefiles" bash -c "$session"
    [ "$output" = "$HERE/tree/bin/tutti||"$'\n|' ]
    install -D /dev/null tree/etc/tutti/site.yaml
    run -0 env MODULEPATH="$HERE/tree/share/modulefiles" bash -c "$session"
    [ "$output" = "$HERE/tree/bin/tutti|$HERE/tree/etc/tutti|$HERE/tree/lib/libtutti.so"$'\n|' ]
}

@test "the module makes Open MPI forward the preload, beside a user's own -x" {
    is_open_mpi || skip "MPICH's launcher forwards every variable"
    command -v modulecmd || skip "Environment Modules is not installed"
    for tree in "$HERE/tree" "$HERE/a tree"; do
        make_without_building install PREFIX="$tree"
        expect_module_forwards "$tree" --mca plm_rsh_agent "$ROOT/tests/front/remote_shell"
    done
}

@test "the manual pages have every command and option, and the completion offers them" {
    make_without_building install PREFIX="$HERE/tree"
    # shellcheck source=/dev/null
    source tree/share/bash-completion/completions/tutti
    offers() {
        COMP_WORDS=(tutti "$@") COMP_CWORD=$#
        _tutti "$TUTTI"
    }
    offers expl
    [[ ${COMPREPLY[*]} == explain ]]
    offers tune --bud
    [[ ${COMPREPLY[*]} == --budget ]]
    offers ''
    for command in "${COMPREPLY[@]:2}"; do
        grep -qF "tutti\\-$command (1)" tree/share/man/man1/tutti.1
        offers "$command" --
        for option in "${COMPREPLY[@]}"; do
            grep -A 1 '^\.TP' "tree/share/man/man1/tutti-$command.1" | tr -d "\\\\" | grep -qF -- "$option"
        done
    done
    grep -q up_to tree/share/man/man5/tutti-table.5
    grep -q TUTTI_TABLE tree/share/man/man7/tutti-environment.7
}

@test "TUTTI_MPI chooses the MPI, and a wrong value is explained" {
    run -0 "$TUTTI" --version
    [[ ${lines[1]} == "back end $ABI, for "*" (the default)" ]]
    TUTTI_MPI=$ABI "$TUTTI" algorithms barrier
    TUTTI_MPI=$(sed -n 2p "$BUILD/lib/tutti/$ABI.mpi") "$TUTTI" algorithms barrier
    run -1 env TUTTI_MPI=lam "$TUTTI" algorithms
    [[ $output == *"TUTTI_MPI is 'lam'"* ]]
    run -1 env TUTTI_MPI="$CROWDED" "$TUTTI" algorithms
    [[ $output == *"not an MPI that Tutti knows"* ]]
    run -0 env TUTTI_MPI=lam "$TUTTI" run table.yaml -- true
    run -0 readelf --dynamic "$TUTTI"
    [[ $output != *libmpi* ]]
}

@test "the archive holds every source file and nothing built" {
    git -C "$ROOT" ls-files --error-unmatch Makefile || skip "this is not a git checkout"
    make_without_building dist DIST="$HERE/dist.tar.gz"
    tar -tf dist.tar.gz | cut -d / -f 2- | sort >archived
    run -0 comm -13 archived <(git -C "$ROOT" ls-files | sort)
    [ -z "$output" ]
    run -1 grep -E '^build|\.o$' archived
}

# A machine on which only the commands in ./bin exist, and whose compiler finds no yaml.h.
fake_machine() {
    mkdir bin
    ln -s "$(type -P cat)" "$(type -P env)" "$(type -P make)" "$(type -P grep)" "$(type -P objdump)" bin/
    printf '#!/bin/sh\n! grep -q yaml.h\n' | tee bin/cc >bin/mpicc.mpich
    chmod +x bin/cc bin/mpicc.mpich
}

@test "set-up names what is missing where there is no apt" {
    fake_machine
    run -1 env PATH="$HERE/bin" "$ROOT/packaging/setup" build
    [ "${lines[0]}" = "setup: these are missing: libyaml-dev" ]
}

@test "set-up says what is missing, then installs just that" {
    fake_machine
    printf '#!/bin/sh\necho apt-get "$@"\n' | tee bin/apt-get >bin/dpkg-query
    printf '#!/bin/sh\nexec "$@"\n' >bin/sudo
    chmod +x bin/apt-get bin/dpkg-query bin/sudo
    run -0 env PATH="$HERE/bin" "$ROOT/packaging/setup" build
    [[ ${lines[0]} == "setup: installing"*": libyaml-dev" ]]
    [[ ${lines[-1]} == "apt-get"*"install -y --no-install-recommends libyaml-dev" ]]
}
