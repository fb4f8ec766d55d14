# Reads what tests/gpu/speed printed, and fails unless every target is met at all sizes from 4 MiB, or for the bus
# from 64 MiB.
BEGIN {
    count = split("send alltoall scatter gather bus", patterns)
    for (i = 1; i <= count; i++)
        target[patterns[i]] = patterns[i] == "send" ? 1.8 : patterns[i] == "bus" ? 0.9 : 1.5
}

$1 in target && $2 >= ($1 == "bus" ? 64 : 4) * 2 ^ 20 && (!($1 in least) || $5 < least[$1]) {
    least[$1] = $5
}

END {
    for (i = 1; i <= count; i++) {
        name = patterns[i]
        speedup = name in least ? least[name] : 0
        failed += missed = speedup < target[name]
        printf "%-9s least speed-up %.2f, target %.1f: %s\n", name, speedup, target[name], missed ? "MISSED" : "met"
    }
    exit failed > 0
}
