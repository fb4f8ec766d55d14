#!/usr/bin/env bats
# Real sites' hwloc files against the counts in their SOURCES.md.

load ../cli/common
load ../cli/probe

setup() {
    SITES=${SHARED:-$ROOT/../shared}/sites
    cd "$BATS_TEST_TMPDIR" || return
}

# number PATTERN: the number that the pattern's group matches in $entry, or 0.
number() {
    [[ $entry =~ $1 ]] && echo "${BASH_REMATCH[1]}" || echo 0
}

@test "every hwloc file gives its counts, or is refused where hwloc cannot load it" {
    for file in "$SITES"/hwloc/*.xml; do
        entry=$(grep -A3 "^## hwloc/${file##*/}" "$SITES/SOURCES.md")
        echo "$file"
        if ! "$TUTTI" probe --hwloc "$file" --json >probe.json 2>errors; then
            [[ $entry == *'refuses to load'* ]]
            grep -q "${file##*/}:3: XML version 3" errors
            continue
        fi
        [[ ! -s errors ]]
        numa=$(($(number ', ([0-9]+) NUMA nodes') - $(number '([0-9]+) of the [0-9]+ NUMA nodes are GPU')))
        is '.node | [.packages, .numa_nodes, .cores, .threads]' \
            "[$(number '([0-9]+) packages'),$numa,$(number '([0-9]+) cores'),$(number '([0-9]+) PUs')]"
        is '.node | [.gpus, .hcas]' "[$(number 'GPUs ([0-9]+)'),$(number '([0-9]+) HCAs')]"
        is '.node | .hcas == 0 or all(.gpu_list[]; .nearest_hca != null)' true
    done
}

@test "a saved node is found in its site's fabric by port GUID" {
    "$TUTTI" probe --hwloc "$SITES/hwloc/avakas-node001-v1.xml" --topology "$SITES/infiniband/avakas.txt" \
        --json >probe.json
    is '.hosts[0] | [.matched_by, .fabric_host]' '["guid","node001"]'
}
