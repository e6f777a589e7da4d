#compdef @PROGRAM@

local -a commands=(@NAMES@) specs
local command=- owner spellings value help spelling action

if ((CURRENT > 2 && ${commands[(Ie)$words[2]]})); then
    command=$words[2]
    shift words
    ((CURRENT--))
else
    specs=("1: : _alternative 'commands:command:($commands)' 'files:file:_files'")
fi

while IFS=$'\t' read -r owner spellings value help; do
    [[ $owner == $command ]] || continue
    case $value in
    *DIR* | *FOLDER*) action='_files -/' ;;
    *FILE* | *PATH* | *INPUT* | OUT) action=_files ;;
    PID) action=_pids ;;
    [a-z]*\|*) action="(${value//|/ })" ;;
    *) action=' ' ;;
    esac
    [[ $help == - ]] && help= || help="[${help//(#m)[\[\]\\]/\\$MATCH}]"
    for spelling in $=spellings; do
        if [[ $spelling == verb ]]; then
            specs+=("1:verb:$action")
        elif [[ $value == - ]]; then
            specs+=("*$spelling$help")
        else
            specs+=("*$spelling=$help:${value//:/\\:}:$action")
        fi
    done
done <<'TABLE'
@TABLE@
TABLE

_arguments -S $specs '*:file:_files'
