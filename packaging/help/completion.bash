# Completes @PROGRAM@ in bash.

# A command, an option's spellings, its value and its help.
_@PROGRAM@_options() {
    cat <<'TABLE'
@TABLE@
TABLE
}

_@PROGRAM@() {
    local commands='@NAMES@' command=- word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}
    local owner spellings value options='' verbs='' wanted=-
    ((COMP_CWORD > 1)) && [[ " $commands " == *" ${COMP_WORDS[1]} "* ]] && command=${COMP_WORDS[1]}
    # bash makes three words of --format=json.
    [[ $word == = ]] && word=
    [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD - 2]}

    while IFS=$'\t' read -r owner spellings value _; do
        [[ $owner == "$command" ]] || continue
        if [[ $spellings == verb ]]; then verbs=${value//|/ }; else options+=" ${spellings##* }"; fi
        [[ " $spellings " == *" $before "* ]] && wanted=$value
    done < <(_@PROGRAM@_options)

    # Where nothing is offered, bash offers files.
    local offer=()
    case $wanted in
    *FILE* | *PATH* | *INPUT* | *DIR* | *FOLDER* | OUT) ;;
    PID) offer=(-W "$(cd /proc && echo [0-9]*)") ;;
    [a-z]*\|*) offer=(-W "${wanted//|/ }") ;;
    -)
        if [[ $word == -* ]]; then
            offer=(-W "$options")
        elif ((COMP_CWORD == 1)); then
            compopt -o filenames
            offer=(-f -W "$commands")
        elif ((COMP_CWORD == 2)) && [[ $verbs ]]; then
            offer=(-W "$verbs")
        fi
        ;;
    *) compopt +o default ;;
    esac
    COMPREPLY=()
    ((${#offer[@]})) || return 0
    while IFS= read -r value; do COMPREPLY+=("$value"); done < <(compgen "${offer[@]}" -- "$word")
}

complete -o default -F _@PROGRAM@ @PROGRAM@
