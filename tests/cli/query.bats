#!/usr/bin/env bats
# The commands that read the results database: query, explain --db and report.
# shellcheck disable=SC2154 # bats sets stderr
# bats file_tags=no_mpi
load common
load results

setup_file() {
    invent_results "$BATS_FILE_TMPDIR/tutti.db" 2 2
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cp "$BATS_FILE_TMPDIR/tutti.db" .
}

# answer FILTER ARGUMENT...: what jq makes of a query.
answer() {
    "$TUTTI" query --json "${@:2}" | jq -c "$1"
}

AWKWARD="=1+1 <script>alert(\"a\")</script>, it's & more"

use_awkward_names() {
    local text="'${AWKWARD//\'/\'\'}'"
    sqlite3 tutti.db "UPDATE clusters SET name = $text, cpu = $text, mpi = $text;
        UPDATE probe_hosts SET name = $text, fabric_host = name WHERE name = 'n7';
        UPDATE probe_findings SET host = $text, message = $text; UPDATE setting_records SET setting = $text;
        UPDATE timings SET algorithm = $text, choice = $text WHERE choice = 'knomial:radix=4'"
}

@test "runs shows each run with its mean speed-up" {
    [ "$(answer 'map([.run, .command, .cases])' runs)" = '[[1,"probe",0],[2,"tune",400],[3,"tune",400]]' ]
    [ "$(answer '.[2].speedup * .[2].speedup | round' runs)" = 6 ]
}

@test "winners are the current ones unless a run is named, at the nearest size" {
    [ "$(answer 'map(.run) | unique' winners)" = '[3]' ]
    [ "$(answer 'map([.run, .bytes, .choice])' winners --run 2 --collective MPI_Bcast --ppn 2 --bytes 7K)" = \
        '[[2,8192,"chain:chunk=64KiB"]]' ]
    [ "$(answer length winners --algorithm Chain --nodes 1 --buffers host)" = 200 ]
}

@test "candidates lists the winner, the rest by speed, then the failed" {
    [ "$(answer '[length, .[0].choice, .[0].status, .[1].winner_speedup, .[-1].status]' \
        candidates --collective bcast --bytes 4M --ppn 2)" = '[20,"chain:chunk=64KiB","winner",1.1,"hung"]' ]
}

@test "a candidate is shown as it did in the last stage that it reached" {
    sqlite3 tutti.db "INSERT INTO timings (case_id, stage, algorithm, choice, status, samples, seconds, speedup)
        SELECT cases.id, 'final', 'chain', 'chain:chunk=2KiB', 'ok', 5, 1, value FROM cases, json_each('[0.125, 0.5]')"
    [ "$(answer '.[-1] | [.stage, .samples, .speedup]' candidates --collective bcast --bytes 8 --ppn 2)" = \
        '["final",10,0.25]' ]
}

@test "the winner's lead comes from races that both ran in, however the machine drifted" {
    sqlite3 tutti.db "INSERT INTO timings (case_id, stage, algorithm, choice, status, samples, seconds, speedup)
        SELECT cases.id, 'final', 'knomial', 'knomial:radix=' || value, 'ok', 5, value, 100.0 / value
        FROM cases, json_each('[4, 5]')"
    [ "$(answer '.[] | select(.choice == "knomial:radix=5").winner_speedup' \
        candidates --collective bcast --bytes 8 --ppn 2)" = 1.25 ]
}

@test "crossovers gives the sizes on both sides of a change of winner" {
    [ "$(answer 'map([.below_bytes, .above_bytes, .below, .above])' crossovers --collective gather --ppn 8)" = \
        '[[4096,8192,"knomial:radix=4","chain:chunk=64KiB"]]' ]
}

@test "memory covers Tutti and the MPI, and labels projections" {
    [ "$(answer 'map(.total_bytes)' memory --collective bcast)" = '[67584,73728]' ]
    [ "$(answer '.[-1] | [.owner, .ranks, .basis]' memory)" = '["mpi",1024,"projection"]' ]
}

@test "a slow node is listed until a later probe finds it well" {
    [ "$(answer 'map([.host, .kind])' slow-nodes)" = '[["n7","slow_link"]]' ]
    sqlite3 tutti.db "CREATE TEMP TABLE again AS SELECT * FROM probe_hosts WHERE name = 'n7';
        UPDATE again SET id = NULL, run_id = 3; INSERT INTO probe_hosts SELECT * FROM again"
    [ "$(answer . slow-nodes)" = '[]' ]
}

@test "failures names the candidates that hung" {
    [ "$(answer 'map([.choice, .status, .first_bytes]) | unique' failures)" = \
        '[["chain:chunk=1KiB","hung",4194304]]' ]
}

@test "compare takes the last two runs with cases in common, or the two that are named" {
    [ "$(answer '[length, (map(.speedup) | unique)]' compare)" = '[400,[2]]' ]
    [ "$(answer 'map(.native_speedup) | unique' compare 3 2)" = '[0.5]' ]
    sqlite3 tutti.db "INSERT INTO run_records (id, cluster_id, command, nodes, ranks) VALUES (4, 1, 'tune', 1, 2);
        UPDATE cases SET run_id = 4 WHERE run_id = 3 AND ppn = 8"
    [ "$(answer '[length, .[0].before_run, .[0].after_run]' compare)" = '[200,2,4]' ]
}

@test "the aligned table has units, and SQL's keeps the values" {
    run -0 "$TUTTI" query winners --collective bcast --ppn 2 --bytes 64K
    [[ ${lines[1]} == *" 64KiB  chain:chunk=64KiB   8.5 us           17 us    2.00x  Invented CPU" ]]
    run -0 "$TUTTI" query "select 'Zürich' as site, 65536 as bytes union all select 'x', 8"
    [ "$output" = $'site    bytes\nZürich  65536\nx           8' ]
}

@test "SQL reads the views, with filters and Tutti's functions" {
    [ "$("$TUTTI" query --db tutti.db --csv 'select * from winners;' | wc -l)" = 401 ]
    run -0 "$TUTTI" query --csv --ppn 8 \
        "select max(parameter(choice, 'chunk')) as chunk, count(*) as n from winners where ppn = :ppn"
    [ "$output" = $'chunk,n\n65536,200' ]
    run -0 "$TUTTI" query --csv 'select run, bytes from winners where 0'
    [ "$output" = run,bytes ]
    [ "$(answer 'map(.view) | contains(["runs", "winners", "measurements"])' views)" = true ]
}

@test "SQL that would write anything is refused" {
    for sql in "delete from cases" "drop view winners" "attach 'other.db' as other" "vacuum into 'other.db'" \
        "pragma user_version = 9" "create temp table t (a)" "select 1; delete from cases"; do
        run -1 --separate-stderr "$TUTTI" query "$sql"
        [ -z "$output" ]
    done
    cmp tutti.db "$BATS_FILE_TMPDIR/tutti.db"
    [ ! -e other.db ]
}

@test "output that waits in a pager does not lock a calibration out" {
    "$TUTTI" query --csv 'select * from measurements' | {
        read -r
        sqlite3 tutti.db 'DELETE FROM timings'
        [ "$(wc -l)" = 16000 ]
    }
}

@test "a question or filter that would do nothing is refused with the cause" {
    run -2 "$TUTTI" query winner
    run -2 "$TUTTI" query candidates --collective bcast
    run -2 "$TUTTI" query compare 2
    run -2 "$TUTTI" query slow-nodes --ppn 2
    [[ $output == *"--ppn does not apply to slow-nodes"* ]]
    run -2 "$TUTTI" query --nodes 1 'select * from winners'
    run -1 "$TUTTI" query winners --run 9
    [[ $output == *"no run 9"* ]]
    run -1 "$TUTTI" query winners --cluster "x' or '1"
    [[ $output == *"no cluster"* ]]
    run -1 "$TUTTI" query 'select nothing_here from winners'
    [[ $output == *"no such column: nothing_here"* ]]
    run -1 "$TUTTI" report --nodes 7
    [[ $output == *"no tuned shape matches"* ]]
    run -1 "$TUTTI" query --db absent.db runs
    [ ! -e absent.db ]
}

@test "names stay text in CSV, JSON and filters" {
    use_awkward_names
    [ "$("$TUTTI" query --json runs --cluster "$AWKWARD" | jq -r '.[0].cluster')" = "$AWKWARD" ]
    run -0 "$TUTTI" query --csv 'select cluster, -1 from runs limit 1'
    [ "${lines[1]}" = "\"'${AWKWARD//\"/\"\"}\",-1" ]
}

@test "explain adds the runners-up and the margin from the nearest measured case" {
    echo '{tutti_table: 1, collectives: {bcast: [{rules: [{algorithm: chain}]}]}}' >table.yaml
    run -0 --separate-stderr "$TUTTI" explain table.yaml bcast --bytes 3M --nodes 1 --ppn 6 --db tutti.db
    [[ $output == *"case is 4MiB, nodes 1, ppn 8, in run 3"* ]]
    [[ $output =~ winner\ +chain:chunk=64KiB.*runner-up\ +chain:chunk=(32|128)KiB[^$'\n']*margin\ \+10% ]]
    [[ $output =~ hung\ +chain:chunk=1KiB ]]
    run -0 --separate-stderr "$TUTTI" explain table.yaml barrier --ppn 2 --db tutti.db
    [[ $output == *"no measurements"* ]]
    run -0 --separate-stderr "$TUTTI" explain . barrier --ppn 2
    [[ $stderr == *"the table for this machine is ./table.yaml"* ]]
    sqlite3 tutti.db "UPDATE cases SET collective = 'gatherv' WHERE collective = 'bcast'"
    run -0 --separate-stderr "$TUTTI" explain table.yaml gatherv --ppn 8 --db tutti.db
    [[ $(grep -c '^  winner' <<<"$output") == 1 ]]
}

@test "the report draws every section, and needs nothing outside itself" {
    "$TUTTI" report -o page.html
    for text in "<b>2.45x</b>" "knomial:radix=4, 3.00x at 8B" "<polygon" "bcast of 2MiB" "Hosts: 32. Switches: 6." \
        "<title>n7 n7 has a fifth" "<title>n7: 5 GB/s" "default, projection" "default: communicator each"; do
        grep -qF "$text" page.html
    done
    run -1 grep -Ei '(src|href)=|url\(|<script|@import|\b(nan|inf)\b' page.html
}

@test "names stay text in the report, whose markup is balanced" {
    use_awkward_names
    "$TUTTI" report
    run -1 grep -F '<script' report.html
    sed -e 's/<meta[^>]*>//g' -e 's/&\(times\|middot\);//g' -e 's/<details open/<details/' report.html |
        python3 -c 'import sys, xml.etree.ElementTree as tree; print(tree.parse(sys.stdin).findtext(".//h1"))' >title
    [ "$(cat title)" = "Tutti on $AWKWARD" ]
}

@test "a report without timings says how to get them" {
    sqlite3 tutti.db 'DELETE FROM timings; DELETE FROM cases; DELETE FROM setting_records'
    run -0 "$TUTTI" report -o -
    [[ $output == *"<code>tutti tune</code>"*"Hosts: 32"*"<code>tutti settings</code>"* ]]
}

@test "a failed report replaces neither the database nor an older page" {
    run -1 "$TUTTI" report -o ./tutti.db
    cp tutti.db other.db
    run -1 "$TUTTI" report --db other.db -o tutti.db
    cmp tutti.db "$BATS_FILE_TMPDIR/tutti.db"
    "$TUTTI" report && cp report.html older
    sqlite3 tutti.db 'DROP TABLE memory_fits'
    run -1 "$TUTTI" report
    cmp report.html older
}

@test "no output takes the place of an unrelated file" {
    echo "my notes" >notes
    echo "SwitchName=leaf Nodes=n[1-2]" >topology.conf
    for command in "report -o" "export --format yaml -o" "probe --topology topology.conf --save-fabric"; do
        # shellcheck disable=SC2086
        run -1 "$TUTTI" $command notes
        [[ $output == *"notes exists and is not a"* && $(<notes) == "my notes" ]]
        # shellcheck disable=SC2086
        "$TUTTI" $command own.yaml && "$TUTTI" $command own.yaml
        rm own.yaml
    done
}

@test "an algorithm has one colour throughout the report" {
    sqlite3 tutti.db "UPDATE timings SET algorithm = 'first' || (case_id / 20 % 12) WHERE choice = 'knomial:radix=4'"
    "$TUTTI" report -o - | grep -o "background:[^']*'></i>[a-z0-9]*<" | grep -E 'first|chain' | sort -u >legend
    [[ $(wc -l <legend) == 13 && $(cut -d "'" -f 1 legend | sort -u | wc -l) == 13 ]]
}

@test "the report says by the headline that timings are unreliable" {
    sqlite3 tutti.db "INSERT INTO probe_findings VALUES (3, 'noisy_node', NULL, 'ranks are busy, so timings are unreliable')"
    run -0 "$TUTTI" report -o -
    [[ ${output%%<figure>*} == *"geometric mean"*"In run 3, ranks are busy, so timings are unreliable"* ]]
    run -0 "$TUTTI" report --run 2 -o -
    [[ $output != *"class='doubt'"* ]]
}

@test "no runner-up looks faster than the winner" {
    echo '{tutti_table: 1, collectives: {bcast: [{rules: [{algorithm: chain}]}]}}' >table.yaml
    # In a later race the machine was faster, and radix 3 was ahead.
    sqlite3 tutti.db "INSERT INTO timings (case_id, stage, algorithm, choice, status, samples, seconds, speedup)
        SELECT cases.id, 'final', 'knomial', 'knomial:radix=' || value, 'ok', 5, value * 1e-9, 100.0 / value
        FROM cases, json_each('[3, 4, 5]')"
    run -0 --separate-stderr "$TUTTI" explain table.yaml bcast --bytes 8 --ppn 2 --db tutti.db
    [[ $output =~ winner\ +knomial:radix=4\ +334\ ns\ +3.00x && $output =~ radix=5\ +417\ ns\ +2.40x ]]
    [[ $output != *radix=3* && $output == *"1 more led by too little"* ]]
}

# Run 2 becomes another MPI's, and a probe finds another node type.
add_mpi_and_node_type() {
    sqlite3 tutti.db "INSERT INTO clusters VALUES (2, 'north', 'Invented CPU', 'Open MPI 4.1.4'), (3, 'north', 'Other CPU', 'Open MPI 4.1.6');
        UPDATE run_records SET cluster_id = 2 WHERE id = 2; UPDATE cases SET current = 1;
        INSERT INTO run_records (cluster_id, command, nodes, ranks) VALUES (3, 'probe', 1, 2)"
}

@test "queries, reports and exports select by MPI and processor, and show both" {
    add_mpi_and_node_type
    for question in runs winners crossovers failures memory "candidates --collective bcast --bytes 8"; do
        # shellcheck disable=SC2086
        [ "$(answer 'map([.mpi, .cpu]) | unique' $question --mpi openmpi-4.1 --cpu invented)" = '[["Open MPI 4.1.4","Invented CPU"]]' ]
    done
    [ "$(answer '.[0] | [.before_mpi, .after_cpu]' compare)" = '["Open MPI 4.1.4","Invented CPU"]' ]
    run -0 "$TUTTI" report --mpi openmpi --cpu invented
    [[ $output == *"north with Open MPI 4.1.4 on Invented CPU" ]]
    "$TUTTI" export --format yaml --mpi openmpi -o tables
    "$TUTTI" export --format yaml --mpi invented -o tables
    [[ $(grep -h -o 'mpi: [^,]*' tables/*.yaml | sort | xargs) == "mpi: Invented MPI 1.0 mpi: Open MPI 4.1.4" ]]
    run -1 "$TUTTI" query winners --mpi lam
    [[ $output == *"no run had that MPI"* ]]
}

@test "status lists what is calibrated, stale, missing, unused or broken" {
    add_mpi_and_node_type
    mkdir tables
    run -0 "$TUTTI" status
    [[ $output =~ missing\ +north\ +Invented\ MPI\ 1.0\ +Invented\ CPU[^$'\n']*$'\n'\ +the\ database\ has ]]
    printf 'tutti_table: 1\ncluster: {name: north, cpu: Invented CPU, mpi: Open MPI 4.1.4}\n' >tables/table.yaml
    sed 's/Open MPI 4.1.4/Invented MPI 1.0/' tables/table.yaml | tee tables/new.orig.yaml >tables/new.yaml
    echo "collectives: {bcast: [{nodes: 4, ppn: 8, rules: [{algorithm: chain}]}]}" >>tables/new.yaml
    run -0 "$TUTTI" status --db tutti.db tables
    [[ $output =~ calibrated\ +north\ +Invented\ MPI\ 1.0\ +Invented\ CPU\ +-\ +1\ of\ [0-9]+\ +4x8\ +tables/new.yaml ]]
    [[ $output =~ stale\ +north\ +Open\ MPI\ 4.1.4 && $output == *"Open MPI 4.1.6 has come since"* ]]
    [[ $output =~ missing\ +north\ +Open\ MPI\ 4.1.6\ +Other\ CPU && $output =~ unused.*new.orig.yaml ]]
    sed 's/north/gpu/; s/Invented CPU/Other CPU/' tables/new.yaml >tables/gpu.yaml
    sed 's/north/long/' tables/table.yaml >tables/long.yaml
    run -0 "$TUTTI" status
    [[ ! $output =~ missing\ +north[^$'\n']*Other\ CPU && $output =~ missing\ +gpu\ +Open\ MPI\ 4.1.6 ]]
    [[ $output =~ missing\ +long\ +Invented[^$'\n']*$'\n'\ +its\ jobs\ take\ [^$'\n']*tables/new.yaml ]]
    sed -i s/chain/chian/ tables/new.yaml
    run -1 "$TUTTI" status
    [[ $output == *broken*"tables/new.yaml:3: bcast has no algorithm 'chian'"* ]]
}

@test "a file system without locks is named at once" {
    for command in "query runs" "probe --topology $BATS_FILE_TMPDIR/tutti.db.conf --db new.db"; do
        # shellcheck disable=SC2086
        run -1 env LD_PRELOAD="$BUILD/tests/no_locks.so" timeout 20 "$TUTTI" $command
        [[ $output == *".db: its file system has no locks"* && ! -e new.db ]]
    done
}
