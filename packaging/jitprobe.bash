# shellcheck shell=bash
# `jitprobe complete` knows the commands and their options.

_jitprobe() {
  local index
  COMPREPLY=()
  for ((index = 1; index < COMP_CWORD; ++index)); do
    [[ ${COMP_WORDS[index]} == -- ]] || continue
    if ((index + 1 == COMP_CWORD)); then
      mapfile -t COMPREPLY < <(compgen -c -- "${COMP_WORDS[COMP_CWORD]}")
    fi
    return
  done
  mapfile -t COMPREPLY < <(jitprobe complete -- "${COMP_WORDS[@]:1:COMP_CWORD}" | cut -f 1)
}

complete -o default -F _jitprobe jitprobe
