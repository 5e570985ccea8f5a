# shellcheck shell=bash
# Commands and options come from the program's own help.

_jitprobe() {
  local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
  local command=${COMP_WORDS[1]} choices='' prefix='' index
  COMPREPLY=()
  for ((index = 1; index < COMP_CWORD; ++index)); do
    [[ ${COMP_WORDS[index]} == -- ]] || continue
    if ((index + 1 == COMP_CWORD)); then mapfile -t COMPREPLY < <(compgen -c -- "$word"); fi
    return
  done
  [[ $command == -* ]] && command=run
  if [[ $previous == --fail-on ]]; then
    prefix=${word%"${word##*,}"}
    choices=$(jitprobe explain | grep '^[a-z]')
  elif [[ $previous == --color ]]; then
    choices='auto always never'
  elif [[ $word == -* ]]; then
    choices=$(jitprobe "$command" --help 2>/dev/null | sed -n 's/^ \+\(-., \?\)\?\(--[a-z-]\+\).*/\2/p')
  elif ((COMP_CWORD == 1)); then
    choices=$(jitprobe --help | sed -n 's/^  \([a-z]\+\) .*/\1/p')
  elif [[ $command == explain ]]; then
    choices=$(jitprobe explain)
  fi
  mapfile -t COMPREPLY < <(compgen -P "$prefix" -W "$choices" -- "${word#"$prefix"}")
}

complete -o default -F _jitprobe jitprobe
