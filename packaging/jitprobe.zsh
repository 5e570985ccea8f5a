#compdef jitprobe
# Commands and options come from the program's own help.

local command=${words[2]} dashes=${words[(i)--]}
local -a choices
[[ $command == -* ]] && command=run

if (( dashes < CURRENT )); then
  shift $dashes words
  (( CURRENT -= dashes ))
  _normal
elif [[ ${words[CURRENT-1]} == --fail-on ]]; then
  _values -s , finding ${(f)"$(jitprobe explain | grep '^[a-z]')"}
elif [[ ${words[CURRENT-1]} == --color ]]; then
  compadd auto always never
elif [[ $PREFIX == -* ]]; then
  choices=(${(f)"$(jitprobe $command --help 2>/dev/null |
    sed -n 's/^ \+\(-., \?\)\?\(--[a-z-]\+\)\( [^ ]\+\)\? */\2:/p')"})
  _describe option choices
elif (( CURRENT == 2 )); then
  choices=(${(f)"$(jitprobe --help | sed -n 's/^  \([a-z]\+\) \+/\1:/p')"})
  _describe command choices
elif [[ $command == explain ]]; then
  compadd ${(f)"$(jitprobe explain)"}
else
  _files
fi
