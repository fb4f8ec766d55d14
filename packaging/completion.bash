# Completion for tutti. It asks the command itself, so it always fits the installed version.
# shellcheck shell=bash

_tutti()
{
    local word=${COMP_WORDS[COMP_CWORD]} command=${COMP_WORDS[1]} choices index
    for ((index = 2; index < COMP_CWORD; index++)); do
        [[ ${COMP_WORDS[index]} != -- ]] || return 0
    done
    if ((COMP_CWORD == 1)) || [[ $command == help ]]; then
        choices="--help --version $("$1" --help 2>/dev/null | awk '/^Examples/ { exit } /^  / { print $1 }')"
    elif [[ $word == -* ]]; then
        choices=$("$1" "$command" --usage 2>/dev/null | grep -oE -- '--[a-z][a-z0-9-]*')
    fi
    mapfile -t COMPREPLY < <(compgen -W "${choices-}" -- "$word")
}

complete -o default -o bashdefault -F _tutti tutti
