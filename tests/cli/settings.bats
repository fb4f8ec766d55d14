#!/usr/bin/env bats
load common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export UCX_NET_DEVICES=lo OMPI_MCA_btl_tcp_if_include=lo
}

settings() {
    bounded "$TUTTI" settings --repeats 1 --timeout 240 "$@"
}

query() {
    "$TUTTI" query --db tutti.db --csv "$1" | tail -n +2 | tr -d '\r'
}

# A launcher that starts nothing. It reports $COST as the time and the memory, with 1,000 bytes more for each
# rank, or fails as $FAULT says, and keeps each command line in the file "launches".
make_model_launcher() {
    cat >model <<'EOF'
#!/bin/bash
ranks=8 COST=100
echo "$*" >>launches
[[ $1 != -n ]] || { ranks=$2; shift 2; }
for word; do [[ $word != COST=* && $word != FAULT=* ]] || declare "${word?}"; done
[[ $FAULT != lucky || $(grep -c FAULT=lucky launches) == 1 ]] || COST=101
[[ $FAULT != crash ]] || { echo "no such transport" >&2; kill -SEGV $$; }
[[ $FAULT != hang ]] || exec sleep 600
((ranks == 8)) && seconds=$COST || seconds=nan
echo "tutti-result: 1 $ranks 1 1 $((COST + 1000 * ranks)) 1 1 1 $seconds 1 1 1 1 1 1 2 2 0"
EOF
    chmod +x model
}

@test "settings measures memory for two transports, its growth, and the three threading modes" {
    local transport=ucx-tcp-only
    ! is_open_mpi || transport=ob1-tcp-only
    cat >site.yaml <<<"candidates: [{name: typo, env: {MPIR_CVAR_NO_SUCH_THING: 1}}]"
    mkdir "mpi=it's here" && cp -r "$BUILD"/{bin,lib} "mpi=it's here"
    TUTTI="./mpi=it's here/bin/tutti" run -0 settings --launcher "$MPIEXEC -n 2" --candidates site.yaml --only $transport,typo --ranks 4 \
        --project 1000 --goal threads
    [[ $output == *"one process a core"*"threads, shared communicator"*"threads, communicator each"* ]]
    [[ $output == *"projection"* && $output == *"unavailable: MPIR_CVAR_NO_SUCH_THING is not available"* ]]
    [[ $(query "select count(*) from thread_rates where messages_per_second > 0 and collectives_per_second > 0") == 3 ]]
    [[ $(query "select count(*) from mpi_memory where basis = 'measured' and 0 < traffic_pss_bytes
                and traffic_pss_bytes < traffic_peak_bytes") == 4 ]]
    [[ $(query "select count(*) from mpi_memory where basis = 'projection' and ranks = 1000") == 2 ]]
    [[ $(query "select count(distinct traffic_pss_bytes) from settings where status = 'ok'") == 2 ]]
}

@test "settings that crash or hang are recorded, and the sweep goes on to recommend another" {
    make_model_launcher
    cat >site.yaml <<'EOF'
candidates:
  - {name: crashes, env: {COST: 1, FAULT: crash}}
  - {name: hangs, env: {COST: 1, FAULT: hang}}
  - name: good
    env:
      COST: 50
      TEXT: it's $(touch attacked) `touch attacked`; "$HOME" \
EOF
    run -0 settings --launcher ./model --timeout 3 --candidates site.yaml --only site --project 100 -o out
    [[ $output == *"Recommended for speed: good, 2.00x"* ]]
    [[ $(query "select setting, status, recommended_for from settings" | xargs) == \
        "default,ok, crashes,crashed, hangs,hung, good,ok,speed" ]]
    [[ $(query "select detail from settings where setting = 'crashes'") == "no such transport" ]]
    [[ $(query "select traffic_pss_bytes from mpi_memory where setting = 'good' and basis = 'projection'") == 100050 ]]
    # shellcheck disable=SC2016
    [[ $(sh -c '. out/env.sh && printf %s "$TEXT"') == "$(sed -n 's/ *TEXT: //p' site.yaml)" && ! -e attacked ]]
}

@test "a list of transports is confirmed and written with those for GPU memory" {
    make_model_launcher
    cat >site.yaml <<<"candidates: [{name: a, env: {COST: 50, UCX_TLS: 'rc,sm,self', OMPI_MCA_btl: 'tcp,vader,self'}},
        {name: b, env: {UCX_TLS: '^cuda_ipc,tcp', OMPI_MCA_btl: '^smcuda'}}]"
    run -0 settings --launcher ./model --candidates site.yaml --only a -o chosen.sh
    grep -qx "export UCX_TLS='rc,sm,self,cuda,rocm,ze'" chosen.sh
    grep -qx "export OMPI_MCA_btl='^ofi,openib,portals4,uct,ugni,usnic'" chosen.sh
    grep -q self,cuda,rocm launches
    run -0 "$TUTTI" settings --list --candidates site.yaml --only transport,b
    [[ $output == *" UCX_TLS=^tcp OMPI_MCA_btl=" && $(grep 'UCX_TLS=[^^]' <<<"$output" | grep -vc cuda,rocm) == 0 ]]
}

@test "the default stays when a setting's lead does not repeat" {
    make_model_launcher
    cat >site.yaml <<<"candidates: [{name: lucky, env: {COST: 50, FAULT: lucky}}, {name: same, env: {COST: 98}}]"
    run -0 settings --launcher ./model --candidates site.yaml --only site -o chosen.sh
    [[ $output == *"Recommended for speed: default. lucky led the search"* ]]
    run -1 grep export chosen.sh
}

@test "launches of different settings are interleaved" {
    make_model_launcher
    cat >site.yaml <<<"candidates: [{name: a, env: {COST: 101}}, {name: b, env: {COST: 102}}]"
    run -0 settings --launcher ./model --candidates site.yaml --only site --repeats 3
    [[ $(query "select setting from setting_launches where workload = 'speed'" | xargs) == \
        "default a b a b default b default a" ]]
}

@test "a candidate's variable that is already set is pointed out" {
    make_model_launcher
    cat >site.yaml <<<"candidates: [{name: a, env: {COST: 101}}]"
    COST=7 run -0 settings --launcher ./model --candidates site.yaml --only site
    [[ $output == *"COST=7 is already set"* ]]
    COSTS=7 run -0 settings --launcher ./model --candidates site.yaml --only site
    [[ $output != *"already set"* ]]
}

@test "a launcher that does not work is an error, and nothing is recommended" {
    run -1 settings --launcher ./missing
    [[ $output == *"cannot start './missing'"*"check --launcher"* && ! -e tutti-settings/env.sh ]]
    # shellcheck disable=SC2016
    run -1 settings --launcher '$(touch attacked)'
    [[ $output == *"is not a program and its options"* && ! -e attacked ]]
}

@test "settings refuses misuse, and a bad file before any launch" {
    run -2 settings --goal beauty
    run -2 settings --ranks 2,,4
    run -1 settings --only nonesuch
    printf 'candidates:\n  - name: a\n    env: {"A B": 1}\n' >site.yaml
    run -1 settings --candidates site.yaml
    [[ $output == *"site.yaml:3: 'A B' is not a variable's name"* && ! -e tutti.db ]]
}
