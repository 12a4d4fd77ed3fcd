# Completion for talweg. The words come from its own --help and its list of plugins.
# shellcheck shell=bash
_talweg() {
    local current=${COMP_WORDS[COMP_CWORD]} command=${COMP_WORDS[1]} words=
    local entries='s/^  \([^ ][^ ]*\) .*/\1/p'
    if ((COMP_CWORD == 1)); then
        words=$("$1" --help | sed -n "$entries")
    elif [[ $current == -* ]]; then
        words=$("$1" "$command" --help 2>/dev/null | sed -n "$entries")
    elif [[ $command == new ]] && ((COMP_CWORD == 2)); then
        words='problem layer loss optimizer search constraint hessian analysis reader report verdict'
    elif [[ $command == new && ${COMP_WORDS[COMP_CWORD - 1]} == --from ]]; then
        # A heading is the kind's plural, which shares its first four letters.
        local kind=${COMP_WORDS[2]//[^a-z]/}
        words=$("$1" plugins 2>/dev/null | sed -n "/^${kind:0:4}/,/^\$/$entries")
    elif [[ $command == plugins ]]; then
        words=$("$1" plugins 2>/dev/null | sed -n "$entries")
    fi
    # Not compgen, which would expand the words as the shell does.
    local word
    COMPREPLY=()
    for word in $words; do
        [[ $word == "$current"* ]] && COMPREPLY+=("$word")
    done
    return 0
}
complete -o default -F _talweg talweg
