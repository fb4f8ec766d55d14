# What the simulations share: a fat tree with leaves of 16 hosts, 8 spines and links of 100 Gbit/s, and jobs with one
# rank per host. Computation is free, and SimGrid's TCP acknowledgement traffic is off.
# shellcheck shell=bash
set -euo pipefail
per_leaf=16 spines=8

# write_platform LEAVES
write_platform() {
    cat <<XML
<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <cluster id="tree" prefix="node" suffix="" radical="0-$(($1 * per_leaf - 1))" speed="1Gf"
           bw="100Gbps" lat="100ns" sharing_policy="SPLITDUPLEX" loopback_bw="1000Gbps" loopback_lat="0"
           topology="FAT_TREE" topo_parameters="2;$per_leaf,$1;1,$spines;1,1"/>
</platform>
XML
}

# write_hosts LEAVES HOSTS PLACEMENT: the scattered order comes from a fixed generator, so that runs repeat on any machine.
write_hosts() {
    local host key=1
    for ((host = 0; host < $1 * per_leaf; host++)); do
        key=$((key * 48271 % 2147483647))
        [[ $3 == scattered ]] && echo "$key node$host" || echo "$host node$host"
    done | sort -n | awk -v count="$2" 'NR <= count { print $2 }'
}

# simulate PROGRAM LEAVES HOSTS PLACEMENT OPTION...: times the cases on standard input; see simulated.c.
simulate() (
    folder=$(mktemp -d)
    trap 'rm -rf "$folder"' EXIT
    cat >"$folder/cases"
    write_platform "$2" >"$folder/platform.xml"
    write_hosts "$2" "$3" "$4" >"$folder/hosts"
    options=("${@:5}")
    ulimit -S -t "${LIMIT:-3600}" -c 0
    smpirun -np "$3" -platform "$folder/platform.xml" -hostfile "$folder/hosts" --cfg=smpi/simulate-computation:no \
        --cfg=smpi/privatization:no --cfg=network/crosstraffic:0 --cfg=smpi/shared-malloc-blocksize:16777216 \
        --log=root.thres:error "${options[@]/#/--cfg=}" "$1" "$2" "$per_leaf" "$spines" "$folder/cases"
)
