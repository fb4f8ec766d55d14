# What the converters to roff share.

# Text that roff prints as it is.
function literal(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    return "\\&" text
}

# Starts "text", "example" or any other kind of block, unless that is the open one. "" closes it.
function block(kind) {
    if (kind == open_block)
        return
    if (open_block == "example")
        print ".EE\n.RE"
    if (kind == "example")
        print ".PP\n.RS 2\n.EX"
    else if (kind == "text" && !after_heading)
        print ".PP"
    if (kind != "")
        after_heading = 0
    open_block = kind
}

function heading(macro, title) {
    block("")
    print macro " " title
    after_heading = 1
}

END { block("") }
