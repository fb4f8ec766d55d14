#!/usr/bin/env bats

# bats file_tags=no_mpi
load common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    SAMPLES=$ROOT/tests/fuzz
    cp "$SAMPLES/ibnetdiscover/ports.txt" ports
    cp "$SAMPLES/ibroute/routes.txt" routes
    printf 'SwitchName=a Nodes=n[0-3]\nSwitchName=b Nodes=n[4-7]\nSwitchName=top Switches=a,b\n' >tree
    echo 'n[0-7]' >hosts
}

@test "plan compares the schedules and names the link that sets the bound" {
    echo n1 n2 n3 >hosts
    run -0 --separate-stderr "$TUTTI" plan alltoall --topology ports --routes routes --hosts hosts
    [[ ${lines[1]} == 'bound: 2.0, on n1 port 1 -> leaf1' ]]
    [[ $(grep -Ec '^(shift|switch_sorted|leaf_padded|routed) +[23] ' <<<"$output") == 4 ]]
    [[ ${lines[-1]} == 'best: shift' ]]
}

@test "without routes only the shifts compete, and the output says why" {
    run -0 "$TUTTI" plan alltoall --topology tree --hosts hosts
    [[ $output == *'routes: none given'*'bound: 16.0'* && $output != *routed* ]]
}

@test "each schedule's dump sends between every pair once, one message a host and step" {
    for algorithm in shift switch_sorted leaf_padded routed; do
        "$TUTTI" plan alltoall --topology tree --hosts hosts --algorithm $algorithm --dump >dump
        [[ $(grep -Ec '^[0-9]+ n[0-7] n[0-7]$' dump) == 56 ]]
        for columns in 2,3 1,2 1,3; do
            [[ $(cut -d' ' -f$columns dump | sort -u | wc -l) == 56 ]]
        done
    done
}

@test "a dump spells hosts as the list does, and keeps those that the topology lacks" {
    printf 'N0.example.org:2\r\nstranger\r\n' >hosts
    "$TUTTI" plan alltoall --topology tree --hosts hosts --dump >dump 2>errors
    [[ $(<dump) == $'0 N0.example.org stranger\n0 stranger N0.example.org' ]]
    grep -q "'stranger' is not in the topology" errors
}

@test "files may be pipes, with a terminal's colour codes" {
    echo n1 n2 n3 >hosts
    run -0 "$TUTTI" plan alltoall --topology <(grep --color=always CA ports; grep -v CA ports) \
        --routes <(grep --color=always -E 'Unicast|$' routes) --hosts <(cat hosts)
    [[ $output == "$("$TUTTI" plan alltoall --topology ports --routes routes --hosts hosts 2>&1)" ]]
}

@test "prompts, slot counts and second spellings in a host list add no hosts" {
    for list in '[root@head ~]# scontrol show hostnames\nn0\nn4 # costs $ 5\n[root@head ~]# ' \
        'me@head:~$ cat hosts\nn0\nn4\nme@head:~$' 'root@head:/etc# cat hosts\nn0,n4' 'n0 4 n4 4' \
        '  16 n0\n  16 n4' 'n0 slots = 4\nn4 slots =4' 'n0\nN0\nn4\nn0.example.org'; do
        printf %b "$list" >hosts
        run -0 --separate-stderr "$TUTTI" plan alltoall --topology tree --hosts hosts --dump
        [[ $output == $'0 n0 n4\n0 n4 n0' ]]
    done
}

@test "a host list in UTF-16, of numbers alone or with an unexpanded variable is refused" {
    for case in '\xff\xfen\x00:not plain text' '1\n2:names no host' $'n0,$MORE:has no place'; do
        printf %b "${case%:*}" >hosts
        run -1 "$TUTTI" plan alltoall --topology tree --hosts hosts
        [[ $output == *"${case#*:}"* ]]
    done
}

@test "one file may hold the topology and its routes" {
    echo n1 n2 n3 >hosts
    run -0 "$TUTTI" plan alltoall --topology <(cat ports routes) --hosts hosts
    [[ $output == "$("$TUTTI" plan alltoall --topology ports --routes routes --hosts hosts 2>&1)" ]]
}

@test "a tree that has lost its top is pointed out" {
    run -0 "$TUTTI" plan alltoall --topology <(head -n 2 tree) --hosts hosts
    [[ $output == *'no switch joins n0 to n4'* ]]
    run -0 "$TUTTI" plan alltoall --topology tree --hosts hosts
    [[ $output != *'no switch joins'* ]]
}

@test "one host needs no schedule" {
    echo n0 >hosts
    run -0 "$TUTTI" plan alltoall --topology tree --hosts hosts
    [[ $output == *'sends nothing'* ]]
}

@test "hosts from another cluster, or too many, are a failure that says so" {
    echo 'x[1-2]' >hosts
    run -1 "$TUTTI" plan alltoall --topology tree --hosts hosts
    [[ $output == *"neither 'x1' nor any other"* ]]
    echo 'n[0-2048]' >hosts
    run -1 "$TUTTI" plan alltoall --topology tree --hosts hosts
    [[ $output == *'more than the 2048'* ]]
}

@test "a missing option, another collective or an unknown schedule is misuse" {
    run -2 "$TUTTI" plan alltoall --topology tree
    run -2 "$TUTTI" plan --topology tree --hosts hosts
    run -2 "$TUTTI" plan bcast --topology tree --hosts hosts
    run -2 "$TUTTI" plan alltoall --topology tree --hosts hosts --algorithm fastest
    [[ $output == *'choose shift, switch_sorted, leaf_padded or routed'* ]]
}

@test "a second file for one option is misuse, not a replacement for the first" {
    for option in --topology --routes --hosts; do
        run -2 "$TUTTI" plan alltoall --topology ports --routes routes --hosts hosts "$option" tree
        [[ $output == *"$option takes one file"* ]]
    done
}
