#compdef tutti
# Completion for tutti. It asks the command itself, so it always fits the installed version.

local -a choices
if (( ${words[(i)--]} < CURRENT )); then
    words=(${words[${words[(i)--]} + 1, CURRENT - 1]} "$words[CURRENT]")
    CURRENT=$#words
    _normal
elif (( CURRENT == 2 )) || [[ $words[2] == help ]]; then
    choices=(${(f)"$($words[1] --help 2>/dev/null | sed -nE '/^Examples/q; s/^  ([a-z-]+) +/\1:/p')"})
    _describe command choices
elif [[ $PREFIX == -* ]]; then
    choices=(${(f)"$(ARGP_HELP_FMT=rmargin=4000 $words[1] $words[2] --help 2>/dev/null |
        sed -nE 's/^  (-., |    )(--[a-z0-9-]+)[^ ]* */\2:/p')"})
    _describe option choices
else
    _files
fi
