# Turns a page of docs/ into the body of a manual page. A table's row becomes a paragraph under its first cell.

function inline(text,    done) {
    while (match(text, /\]\([^)]*\)/)) {
        done = substr(text, 1, RSTART - 1)
        text = substr(text, RSTART + RLENGTH)
        match(done, /\[[^[]*$/)
        text = substr(done, 1, RSTART - 1) substr(done, RSTART + 1) text
    }
    text = literal(text)
    while (match(text, /`|\*\*?/)) {
        mark = substr(text, RSTART, RLENGTH)
        if (open_mark == "`" && mark != "`")
            font = "\\[char42]" (mark == "**" ? "\\[char42]" : "")
        else
            font = (open_mark = open_mark ? "" : mark) ? (mark == "*" ? "\\fI" : "\\fB") : "\\fR"
        text = substr(text, 1, RSTART - 1) font substr(text, RSTART + RLENGTH)
    }
    return text
}

function cells_of(row, cells) {
    gsub(/^\| ?| ?\|$/, "", row)
    return split(row, cells, / ?\| ?/)
}

/^```/ { block(open_block == "example" ? "" : "example"); next }
open_block == "example" { print literal($0); next }
/^# / { heading(".SH", "DESCRIPTION"); next }
/^## / { heading(".SH", toupper(substr($0, 4))); next }
/^### / { heading(".SS", substr($0, 5)); next }
/^$/ { block(""); next }
/^\|[-:| ]*$/ { next }
/^\|/ && open_block != "table" { block("table"); cells_of($0, titles); next }

/^\|/ {
    count = cells_of($0, cells)
    if (cells[1] != "")
        label = cells[1]
    first = 2
    print ".TP"
    if (count > 3)
        print inline(cells[first++]) " (" tolower(inline(label)) ")"
    else
        print inline(label)
    print inline(cells[first])
    while (++first <= count)
        if (cells[first] != "")
            print ".br\n" inline(titles[first] ": " cells[first])
    next
}

/^(-|[0-9]+\.) / {
    block("list")
    print ".IP " ($1 == "-" ? "\\(bu" : $1) " 4\n" inline(substr($0, length($1) + 2))
    next
}

open_block != "list" { block("text") }
{ sub(/^ +/, ""); print inline($0) }
