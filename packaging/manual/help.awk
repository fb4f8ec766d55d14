# Turns the --help of an argp program, printed with a very wide margin, into the body of a manual page.

/^(Usage|  or): / {
    if (NR == 1)
        heading(".SH", "SYNOPSIS")
    sub(/^[^:]*: +/, "")
    name = $1 " " $2
    print "\\fB" literal(name) "\\fR" literal(substr($0, length(name) + 1)) "\n.br"
    next
}

!part { heading(".SH", part = "DESCRIPTION") }
/^$/ { block(""); next }

part != "NOTES" && /^ [^ ].*:$/ {
    if (part != "OPTIONS")
        heading(".SH", part = "OPTIONS")
    heading(".SS", substr($0, 2, length($0) - 2))
    next
}

part != "NOTES" && /^(  -.,|      --)/ {
    if (part != "OPTIONS")
        heading(".SH", part = "OPTIONS")
    block("option")
    sub(/^ +/, "")
    match($0, /^(-., )?[^ ]+/)
    option = literal(substr($0, 1, RLENGTH))
    text = substr($0, RLENGTH + 1)
    sub(/=/, "\\fR=\\fI", option)
    sub(/^ +/, "", text)
    print ".TP\n\\fB" option "\\fR"
    if (text != "")
        print literal(text)
    next
}

open_block == "option" { sub(/^ +/, ""); print literal($0); next }
/^Examples?:$/ { part = "NOTES"; heading(".SH", "EXAMPLES"); next }
part == "OPTIONS" { heading(".SH", part = "NOTES") }
/^ / { block("example"); print literal(substr($0, 3)); next }
{ block("text"); print literal($0) }
