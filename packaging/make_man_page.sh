#!/usr/bin/env bash
# usage: make_man_page.sh JITPROBE OUTPUT
# The commands and options come from the program's own help, so the page cannot fall behind it.
set -euo pipefail
jitprobe=$1

commands() {
  local command
  for command in $("$jitprobe" --help | sed -n 's/^  \([a-z]\+\) .*/\1/p'); do
    "$jitprobe" "$command" --help | sed 's/\\/\\e/g; s/-/\\-/g' | awk -v name="$command" '
      NR == 1 { print ".SS " name }
      /^Usage: / { print ".PP\n.B " substr($0, 8); next }
      /^ +\\-/ {
        sub(/^ +/, "")
        gap = index($0, "  ")
        print ".TP\n.B " (gap ? substr($0, 1, gap - 1) : $0)
        $0 = gap ? substr($0, gap) : ""
      }
      { sub(/^ +/, "") }
      NF && toupper($0) != "OPTIONS:" { print "\\&" $0 }'
  done
}

while IFS= read -r line; do
  if [[ $line == @COMMANDS@ ]]; then
    commands
  else
    printf '%s\n' "${line/@VERSION@/$("$jitprobe" --version)}"
  fi
done <"$(dirname "$0")/jitprobe.1.in" >"$2"
