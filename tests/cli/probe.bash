# shellcheck shell=bash

# is FILTER EXPECTED: what jq makes of probe.json.
is() {
    local found
    found=$(jq -c "$1" probe.json)
    [[ $found == "$2" ]] && return
    printf '%s\n  is %s, not %s\n' "$1" "$found" "$2"
    jq -r '.findings[].message' probe.json
    return 1
}
