"""Judges whether what a report offers to paste is code, and not prose."""

import ast
import re
import shlex

from harness import execute

PROGRAMS = (
    "apptainer cat docker echo export fuser jitprobe mkdir nvcc nvidia-modprobe nvidia-smi pip "
    "podman ptxas python3 rm sh tar ulimit unset"
).split()


def is_python(line):
    try:
        return not isinstance(ast.parse(line).body[0].value, ast.Name)
    except AttributeError:
        return True
    except SyntaxError:
        return False


def is_for_a_shell(line):
    """A command, or flags to add to one. A sentence would pass a shell's parser too."""
    word = re.sub(r"^RUN ", "", line).split()[0]
    return word in PROGRAMS or bool(re.match(r"[-/]|[A-Z_]+=", word))


def check_can_be_pasted(texts):
    lines = [line for text in texts for line in text.replace("\\\n", "").splitlines()]
    others = [line for line in lines if not is_for_a_shell(line)]
    assert [each for each in others if not (is_python(each) or each.startswith("ADD "))] == []
    # Each in a shell of its own, so that the next line cannot close an open quote.
    script = "".join(
        f"sh -nc {shlex.quote(' ' + line)} || echo {shlex.quote(line)}\n"
        for line in lines
        if is_for_a_shell(line)
    )
    assert execute("sh", input=script).stdout == ""


def commands_in(coloured_report):
    """The text has lines to paste, and only those, in cyan from their first column on."""
    lines = re.findall(r"^\x1b\[36m(.*)\x1b\[0m$", coloured_report, re.M)
    text = "".join(re.sub(r"^ *([A-Z][\w ]+:  )? *", "", line) + "\n" for line in lines)
    return text.replace("\\\n", "").splitlines()
