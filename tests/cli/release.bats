#!/usr/bin/env bats
# The files in tests/data/0.1.0 are as the first release wrote them: table format 1, database 2, fabric file 1.
# shellcheck disable=SC2154 # bats sets stderr
load tune

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    STORED=$ROOT/tests/data/0.1.0
    cp "$STORED"/* .
}

# bats test_tags=no_mpi
@test "its table and fabric open whole" {
    run -0 "$TUTTI" verify --no-job site.yaml
    [[ $output == *": $(grep -c up_to: site.yaml) rules checked"* ]]
    local last
    last=$(sed -n '/^  bcast:/,/up_to: max/s/.*max, algorithm: \([a-z_]*\).*/\1/p' site.yaml)
    run -0 --separate-stderr "$TUTTI" explain site.yaml bcast --bytes 1G --ppn 2 --db site.db
    [[ ${lines[0]} == *": $last"* && $output == *"winner "* ]]
    "$TUTTI" probe --topology site.fabric --save-fabric again.fabric
    cmp site.fabric again.fabric
}

# bats test_tags=no_mpi
@test "its database is read whole, and is not changed by that" {
    for view in $(sqlite3 site.db "SELECT name FROM sqlite_master WHERE type = 'view'"); do
        [[ $(sql "select count(*) from $view" site.db) == "$(sqlite3 site.db "SELECT count(*) FROM $view")" ]]
    done
    [[ $(sql "select distinct cpu from winners" site.db) == "$(sqlite3 site.db 'SELECT cpu FROM clusters')" ]]
    run -1 "$TUTTI" query --db site.db "delete from cases"
    "$TUTTI" report --db site.db
    "$TUTTI" status --db site.db site.yaml
    "$TUTTI" export --format yaml --db site.db -o rebuilt.yaml
    grep -q '^  allreduce:' rebuilt.yaml
    cmp site.db "$STORED/site.db"
}

@test "a run on its profile adds to its table and database, and loses nothing of them" {
    local measurements
    measurements=$(sqlite3 site.db 'SELECT count(*) FROM measurements')
    sed -i 's/^cluster: .*/cluster: {name: example}/' site.yaml
    cp site.yaml before
    run -0 "$TUTTI" tune --dry-run --ppn 2 --profile program.profile
    [[ $output == *"Collectives:   bcast allreduce"* ]]
    launch 2 "$TUTTI" tune --budget 0.3 --profile program.profile --collectives allreduce --sizes 8:64 --db site.db -o site.yaml
    [[ $(sql "select count(*) from measurements where run = 1" site.db) == "$measurements" ]]
    diff <(sed '/^cluster/d; /^  allreduce/,/up_to: max/d' before) <(sed '/^cluster/d; /^  allreduce/,/up_to: max/d' site.yaml)
    "$TUTTI" restore site.yaml 1
    cmp before site.yaml
}
