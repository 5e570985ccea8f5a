# Commands and options come from the program's own help.

function __jitprobe_choices
    set -l words (commandline -opc)
    set -l command $words[2]
    contains -- -- $words; and return
    if test -z "$command"; or string match -q -- '-*' $command
        set command run
    end
    if test "$words[-1]" = --fail-on
        set -l prefix (string replace -r -- '[^,]*$' '' (commandline -ct))
        printf '%s\n' "$prefix"(jitprobe explain | string match -r '^[a-z].*')
    else if test "$words[-1]" = --color
        printf '%s\n' auto always never
    else if string match -q -- '-*' (commandline -ct)
        jitprobe $command --help 2>/dev/null |
            sed -n 's/^ \+\(-., \?\)\?\(--[a-z-]\+\)\( [^ ]\+\)\? */\2\t/p'
    else if test (count $words) = 1
        jitprobe --help | sed -n 's/^  \([a-z]\+\) \+/\1\t/p'
    else if test $command = explain
        jitprobe explain
    end
end

complete -c jitprobe -n 'test (count (commandline -opc)) = 1' -f
complete -c jitprobe -a '(__jitprobe_choices)'
