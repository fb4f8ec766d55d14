#!/usr/bin/env bats
# Real sites' InfiniBand and Slurm files against the counts in their SOURCES.md.

load ../cli/common

setup() {
    SITES=${SHARED:-$ROOT/../shared}/sites
    cd "$BATS_TEST_TMPDIR" || return
}

# noted FILE PATTERN: the number that the pattern's group matches in the file's entry, or 0.
noted() {
    [[ $(grep -A3 -F "## ${1#"$SITES"/}" "$SITES/SOURCES.md") =~ $2 ]] && echo "${BASH_REMATCH[1]}" || echo 0
}

# has FIELD NUMBER
has() {
    echo "$1: expected $2"
    [[ $(jq ".fabric.$1" probe.json) == "$2" ]]
}

@test "every ibnetdiscover file gives its counts, but for the malformed one" {
    for file in "$SITES"/infiniband/*.txt; do
        echo "$file"
        if [[ $file == *-bad.txt ]]; then
            run -1 "$TUTTI" probe --topology "$file"
            [[ $output == *'-bad.txt:10: the file ends without a single cable'* ]]
            continue
        fi
        "$TUTTI" probe --topology "$file" --json --save-fabric saved >probe.json
        has switches "$(noted "$file" '([0-9]+) switches')"
        has leaves "$(noted "$file" '([0-9]+) with a')"
        has links "$(noted "$file" '([0-9]+) links')"
        has aggregation_nodes "$(noted "$file" '([0-9]+) SHARP')"
        # The adapters with a default description are one first word there, and a host each here.
        unnamed=$(grep -c '^Ca.*# "MT[0-9]' "$file" || true)
        has unnamed_hosts "$unnamed"
        has hosts $(($(noted "$file" '([0-9]+) distinct first') + (unnamed ? unnamed - 1 : 0)))
        # That count takes a link's speed from one end, which hides this file's 1x links.
        [[ $file == *voltaire* ]] && continue
        for speed in SDR:8 DDR:16 QDR:32 FDR10:40 FDR:54 EDR:100 HDR:200 NDR:400; do
            [[ $(grep -Ec "^link 4 ${speed#*:}[0-9]{3} " saved) == "$(noted "$file" "'4x${speed%:*}': ([0-9]+)")" ]]
        done
    done
}

@test "every route file gives its tables and unroutable pairs" {
    for file in "$SITES"/infiniband/*.ibroute; do
        "$TUTTI" probe --topology "${file%.ibroute}.txt" --routes "$file" --json >probe.json
        has routed_switches "$(noted "$file" '([0-9]+) tables')"
        has unroutable_pairs "$(noted "$file" "'unroutable': ([0-9]+)")"
    done
}

@test "every Slurm file gives its counts, but for the one with a loop" {
    for file in "$SITES"/slurm/*.conf; do
        echo "$file"
        if [[ $file == *sharp-guids.conf ]]; then
            run -1 "$TUTTI" probe --topology "$file"
            [[ $output == *"guids.conf:47: switch 'ibsw47' is below itself"* ]]
            continue
        fi
        "$TUTTI" probe --topology "$file" --json >probe.json
        has switches "$(noted "$file" '([0-9]+) (switches|blocks)')"
        has leaves "$(noted "$file" '([0-9]+) (leaves|blocks)')"
        has hosts "$(noted "$file" '([0-9]+) (distinct )?nodes')"
    done
}
