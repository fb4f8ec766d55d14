# An invented results database whose right answers are known, for the tests and the benchmark of its readers.
# shellcheck shell=bash

# invent_results FILE SHAPES LEAVES: run 1 probes LEAVES leaves of 16 hosts, of which n7 is slow, and has the
# settings. Runs 2 and 3 tune SHAPES shapes with 4,000 measurements each; in run 3 everything takes half the time.
# Native takes (1 + bytes / 4096) us in run 3. Up to 4 KiB knomial:radix=4 wins by 3x, and above it
# chain:chunk=64KiB by 2x. chain:chunk=1KiB hangs at 4 MiB.
invent_results() {
    local leaf
    for ((leaf = 0; leaf < $3; leaf++)); do
        echo "SwitchName=leaf$leaf Nodes=n[$((16 * leaf))-$((16 * leaf + 15))]"
    done >"$1.conf"
    printf "SwitchName=spine%d Switches=leaf[0-$(($3 - 1))]\n" 0 1 2 3 >>"$1.conf"
    "$TUTTI" probe --topology "$1.conf" --db "$1" >/dev/null
    sqlite3 -bail "$1" ".parameter set :shapes $2" ".parameter set :hosts $((16 * $3))" \
        ".read '${BASH_SOURCE[0]%.bash}.sql'"
}
