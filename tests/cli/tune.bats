#!/usr/bin/env bats
# shellcheck disable=SC2154
load tune

@test "tune writes a rule for every collective, stores its evidence, and says how to use the table" {
    run -0 --separate-stderr tune -o node.yaml --budget 1
    [[ $output == *"Confirmed speed-ups on 1 x 2 ranks"* && $output == *"tutti run $(pwd -P)/node.yaml -- "* ]]
    for collective in $("$TUTTI" algorithms | awk '$2 == "native" { print $1 }'); do
        grep -q "^  $collective:" node.yaml
    done
    [[ $(sql "select count(distinct collective) from winners") == 44 ]]
    [[ $(sql "select count(*) from measurements where status <> 'ok'") == 0 ]]
    [[ $(sql "select status from runs") == complete ]]
    [[ $(sql "select min(shared_bytes) > 0 from measurements where algorithm like 'shm%'") == 1 ]]
}

@test "one launch tunes several shapes, with the other ranks sitting out" {
    launch 3 "$TUTTI" tune --budget 1 --sizes 8 --ppn 2,3 --collectives MPI_Allreduce,scatterv
    [[ $(sql "select group_concat(distinct ppn) from (select ppn from winners order by 1)") == '"2,3"' ]]
    [[ $(sql "select count(*) from measurements where status <> 'ok'") == 0 ]]
}

# bats test_tags=alone
@test "started bare, tune launches itself" {
    (($(nproc) > 1)) || skip "this needs two cores"
    local few_cores=()
    (($(nproc) <= 8)) || few_cores=(taskset -c 0-7)
    timeout 240 "${few_cores[@]}" "$TUTTI" tune --budget 0.3 --collectives barrier
    grep -q '^  barrier:' tutti.yaml
}

@test "runs at once add up, one table a cluster" {
    tune --cluster a --collectives bcast -o a1.yaml &
    local first=$!
    tune --cluster "b's: cluster" --collectives gather -o b.yaml
    wait $first
    tune --cluster a --collectives reduce -o a2.yaml
    [[ $(grep -Eo '^  [a-z]+:' a2.yaml | tr -d ' \n') == bcast:reduce: ]]
    [[ $(grep -Eo '^  [a-z]+:' b.yaml | tr -d ' \n') == gather: ]]
}

@test "a small --memory keeps what does not fit out of the table" {
    tune --collectives allreduce --memory 4KiB
    grep -q '^memory: 4KiB' tutti.yaml
    run -1 grep shm_ tutti.yaml
    [[ $(sql "select max(scratch_bytes + shared_bytes + pinned_bytes) <= 4096 from measurements") == 1 ]]
}

@test "tune --profile measures what an application was recorded doing" {
    printf 'alltoall 1 2 32 1000 0.5\n' >profile.txt
    launch 2 "$TUTTI" tune --budget 0.3 --profile profile.txt
    [[ $(sql "select distinct collective from winners") == alltoall ]]
    [[ $(sql "select max(bytes) <= 64 from winners") == 1 ]]
    run -0 "$TUTTI" explain tutti.yaml alltoall --bytes 256K --ppn 2
    [[ $output == *": native"* && $output != *speed-up* ]]
}

@test "a run that forgets --db, --cluster and --memory adds to the table, and restore takes it back" {
    tune --db site.db --cluster north --memory 8MiB --collectives bcast
    echo "# checked on Monday" >>tutti.yaml
    cp tutti.yaml before
    run -0 tune --collectives reduce
    [[ $output == *"Changes to tutti.yaml:"*"To go back: tutti restore tutti.yaml 2"* ]]
    [[ $(sql "select cluster from runs") == north && $(sqlite3 tutti.db 'SELECT memory_bytes FROM run_records') == 8388608 ]]
    grep -q '^  reduce:' tutti.yaml
    [[ $(diff before tutti.yaml | grep '^<' | grep -vc tuned:) == 0 ]]
    cp tutti.yaml after
    "$TUTTI" restore tutti.yaml
    cmp before tutti.yaml
    rm tutti.yaml
    "$TUTTI" restore tutti.yaml 3
    cmp after tutti.yaml
    run -0 "$TUTTI" restore --list tutti.yaml
    [[ $output == "version 1, "*"version 5, "*"(current)"* ]]
    run -1 "$TUTTI" restore tutti.yaml 9
    run -1 "$TUTTI" restore before
}

@test "a dry run shows the plan and its time without a job, and writes nothing" {
    mkdir empty && cd empty
    run -0 "$TUTTI" tune --dry-run --nodes 4,64 --ppn 1,32 --budget 0:10:00 --collectives bcast
    [[ $output =~ \ 64\ +32\  && $output == *"Expected time: 10m"* ]]
    [[ -z $(ls -A) ]]
}

@test "a dry run warns of files that the run could not use" {
    echo "not a database" >notes.txt
    run -0 --separate-stderr "$TUTTI" tune --dry-run --ppn 2 -o missing/table.yaml --db notes.txt
    [[ $stderr == *"missing/table.yaml: cannot write"*"notes.txt: file is not a database"* ]]
    run -0 --separate-stderr "$TUTTI" tune --dry-run --ppn 2
    [[ -z $stderr ]]
}

@test "a table never takes the place of a database" {
    sqlite3 site.db 'CREATE TABLE results (a)'
    cp site.db before
    run -1 tune -o site.db
    [[ $output == *"site.db is a database"* && ! -e tutti.db ]]
    cmp site.db before
}

@test "bad options are misuse, and name the option" {
    for option in --collectives=send --collectives= --sizes=1M:1K --sizes=8:1T --sizes=x --nodes=0 --ppn=1,x \
        --budget=0 --budget=soon --memory=0 --timeout=-1 --routes=r --cluster=; do
        run -2 "$TUTTI" tune "$option"
        [[ $output == *"${option%=*}"* ]]
    done
    run -2 "$TUTTI" tune -o same --db same
    run -2 "$TUTTI" tune --dry-run --resume
}

@test "what cannot work is refused before any measuring, and the old table stays" {
    echo "tutti_table: 1" >tutti.yaml
    echo "not a database" >notes.txt
    run -1 tune --nodes 2
    [[ $output == *"cannot tune 2 x 2 ranks"* ]]
    run -1 tune --db notes.txt
    [[ $output == *"notes.txt: file is not a database"* && $(cat notes.txt) == "not a database" ]]
    run -1 tune -o missing/table.yaml
    run -1 tune -o notes.txt
    [[ $output == *"notes.txt exists and is not a table"* && $(cat notes.txt) == "not a database" ]]
    run -1 launch 1 "$TUTTI" tune
    [[ $output == *"at least two ranks"* && $(cat tutti.yaml) == "tutti_table: 1" && ! -e tutti.db ]]
}

@test "a calibration across hosts saves the fabric beside the table" {
    needs_netcluster
    netcluster -l 2 -h 2 -c -t topology.conf -- \
        "$TUTTI" tune -o net.yaml --topology topology.conf --nodes 4 --collectives alltoall --sizes 16K --budget 2
    grep -q '^topology: net.fabric' net.yaml
    "$TUTTI" probe --topology net.fabric --json | grep -q '"hosts": 4'
    [[ $(sql "select count(*) from winners where nodes = 4 and ppn = 1") == 1 ]]
}

@test "a second file for one option is misuse, not a replacement for the first" {
    for option in --topology --routes --profile; do
        run -2 "$TUTTI" tune --dry-run "$option" first "$option" second
        [[ $output == *"$option takes one file"* ]]
    done
}
