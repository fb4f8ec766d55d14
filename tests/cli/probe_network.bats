#!/usr/bin/env bats
# tutti probe on emulated clusters. The links are slow so that they, not the processors, set every rate.

load common
load probe

setup() {
    needs_netcluster
    cd "$BATS_TEST_TMPDIR" || return
}

# probe_on 'BED OPTIONS' [PROBE OPTIONS]
probe_on() {
    local bed
    read -ra bed <<<"$1"
    netcluster -r 100 -u 100 "${bed[@]}" -- "$TUTTI" probe --json "${@:2}" >probe.json
}

LEAVES='.hosts | group_by(.leaf) | map(map(.host[4:] | tonumber) | sort) | sort'
SLOW='[.findings[] | select(.kind == "slow_link") | .host // (.message | split(":")[0])]'

@test "with shuffled placement and no file, the leaves are recovered and a throttled host is flagged" {
    probe_on '-s 7 -T 5:40' --save-fabric inferred
    is '[.hosts[].host] | . == sort' false
    is "$LEAVES" '[[0,1,2,3],[4,5,6,7]]'
    is "$SLOW" '["node5"]'
    is '.fabric | .source == "timing" and .confidence >= 0.6' true
    is '.health | .oversubscription > 1.5 and .hot_spot_slowdown > 2 and .rounds < 20 * 8' true
    is '[.health.scaling[].nodes]' '[2,4,8]'
    "$TUTTI" probe --topology inferred --json >probe.json
    is '.fabric | [.switches, .hosts, .links]' '[3,8,10]'
}

@test "with a file and uneven ranks, every level is measured and a throttled uplink is flagged" {
    probe_on '-l 3 -h 2 -s 1 -p 2,1 -U 1:40 -t topology.conf' --topology topology.conf --db results.db
    is "$LEAVES" '[[0,1],[2,3],[4,5]]'
    is '.hosts | sort_by(.host) | map(.ranks)' '[2,1,2,1,2,1]'
    is "$SLOW" '["switch leaf1 has a slow uplink"]'
    is '.health.levels | has("same_leaf") and has("across_leaves") and (has("same_node") or has("same_cache"))' true
    [[ $(sqlite3 results.db "SELECT leaf FROM hosts WHERE host = 'node3'") == leaf1 ]]
    [[ $(sqlite3 results.db 'SELECT nodes, ranks, switches FROM probes') == '6|9|4' ]]
}

@test "too few hosts to infer anything are still measured" {
    probe_on '-l 1 -h 3'
    is '[.fabric.source, (.health.levels | keys)]' '[null,["between_nodes"]]'
    is "$SLOW" '[]'
}
