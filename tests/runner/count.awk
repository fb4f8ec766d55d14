# Copies a test's TAP output and adds its totals. The first input is tests/expected-skips; the second is the output,
# ended by "# exit status N".
#
#   suite   the configuration; without one, any skip is allowed
#   file    the test's path below tests/

FILENAME ~ /expected-skips$/ {
    if (index("," $1 ",", "," suite ",") && $2 == file) {
        sub(/^[^ ]+ +[^ ]+ +/, "")
        expected[$0] = 1
    }
    next
}

/^# exit status [0-9]+$/ {
    status = $NF
    next
}

/./ {
    print
    fflush()
}

/^(not )?ok / && match(tolower($0), / # skip/) {
    name = substr($0, 1, RSTART - 1)
    sub(/^(not )?ok [0-9]+ (- )?/, "", name)
    sub(/ in [0-9]+ms$/, "", name)
    if (suite == "" || name in expected || "*" in expected) {
        skipped++
    } else {
        print "not ok - tests/expected-skips does not let " suite " skip this: " name
        failed++
    }
    next
}

/^ok / { passed++ }
/^not ok / { failed++ }

END {
    if (!failed && (status != "0" || passed + skipped == 0)) {
        print "not ok - " file " ended with status " status " after " passed + 0 " tests"
        failed = 1
    }
    print passed + 0 " passed, " failed + 0 " failed" (skipped ? ", " skipped " skipped" : "")
    exit failed > 0
}
