# Turns `tutti algorithms` into TUTTI_FORCE lists, a line each, that between them name every algorithm. Each list has
# one algorithm for every collective, so that a single launch tests many.
#
#   with, without   patterns that an algorithm's line must and must not match
#   values          the parameters: preset, least, most, or odd (small, and no power of two)

function number(text) {
    return text * (text ~ /KiB/ ? 2 ^ 10 : text ~ /MiB/ ? 2 ^ 20 : text ~ /GiB/ ? 2 ^ 30 : 1)
}

function value(least, most, odd) {
    odd = least ~ /B/ ? number(least) + 1002 : 3
    if (values == "least" || (values == "odd" && odd < number(least)))
        return least
    return values == "odd" && (most == "max" || odd < number(most)) ? odd : most == "max" ? "1GiB" : most
}

$2 != "native" && $0 ~ with && $0 !~ without {
    choice = $1 ":" $2
    for (i = 3; i <= NF && values != "preset"; i++)
        if (split($i, parts, "=") == 2)
            choice = choice ":" parts[1] "=" value(substr($(i + 1), 2), substr($(i + 3), 1, length($(i + 3)) - 1))
    if (values != "preset" && choice !~ /=/)
        next
    if (!counts[$1])
        collectives[collective_count++] = $1
    choices[$1, counts[$1]++] = choice
    if (counts[$1] > list_count)
        list_count = counts[$1]
}

END {
    for (list = 0; list < list_count; list++)
        for (i = 0; i < collective_count; i++)
            printf "%s%s", choices[collectives[i], list % counts[collectives[i]]], i + 1 < collective_count ? "," : "\n"
}
