#compdef jitprobe
# `jitprobe complete` knows the commands and their options.

local dashes=${words[(i)--]}
local -a choices

if (( dashes < CURRENT )); then
  shift $dashes words
  (( CURRENT -= dashes ))
  _normal
else
  choices=(${(f)"$(jitprobe complete -- "${(@)words[2,CURRENT-1]}" "$PREFIX")"})
  choices=(${${choices%$'\t'}/$'\t'/:})
  _describe jitprobe choices || _files
fi
