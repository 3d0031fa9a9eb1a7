# shellcheck shell=bash
_lumafuse_chain() {
    local head=${1%"${1##*,}"} name
    while IFS= read -r name; do
        [[ -d $name ]] && name+=/
        COMPREPLY+=("$head$name")
    done < <(
        compgen -W "$(_lumafuse_filters)" -- "${1##*,}"
        compgen -o plusdirs -f -X '!*.cl' -- "${1##*,}"
    )
}

_lumafuse() {
    # Bash breaks words at = and :, so the whole word is taken from the line, and what comes before
    # the last break is left out of the answers.
    local line=${COMP_LINE:0:COMP_POINT} shown=$2 word before offer
    word=${line##*[[:space:]]}
    read -ra before <<<"${line%"$word"}"
    if [[ $word == --*=* ]]; then
        offer=$(_lumafuse_offer "${word%%=*}")
        word=${word#*=}
    else
        offer=$(_lumafuse_offer "${before[-1]}")
    fi
    COMPREPLY=()
    case $offer in
    NOTHING) ;;
    CHAIN)
        _lumafuse_chain "$word"
        COMPREPLY=("${COMPREPLY[@]#"${word%"$shown"}"}")
        compopt -o nospace 2>/dev/null
        ;;
    *'|'*) mapfile -t COMPREPLY < <(compgen -W "${offer//|/ }" -- "$word") ;;
    *)
        if [[ -z $offer && $word == -* ]]; then
            mapfile -t COMPREPLY < <(compgen -W "$(_lumafuse_options)" -- "$word")
            return
        fi
        mapfile -t COMPREPLY < <(
            compgen -f -- "$shown"
            ((${#before[@]} > 1)) || compgen -W 'devices filters bench get-models send' -- "$word"
        )
        compopt -o filenames 2>/dev/null
        ;;
    esac
    return 0
}

complete -F _lumafuse lumafuse
