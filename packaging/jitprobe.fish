# `jitprobe complete` knows the commands and their options.

function __jitprobe_choices
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    contains -- -- $words; or jitprobe complete -- $words[2..] "$typed"
end

complete -c jitprobe -n 'test (count (commandline -opc)) = 1' -f
complete -c jitprobe -a '(__jitprobe_choices)'
