"""However a run ends there is a report, and the target gets each signal once."""

import json
import os
import signal
import subprocess
import sys

import pytest
from harness import JITPROBE, Report, Terminal, is_running, run, wait_until

FOREVER = 60_000
COUNT_SIGNALS = """
import signal, time
caught = []
signal.signal(signal.SIGINT, lambda *_: caught.append(1))
print("ready", flush=True)
while not caught: time.sleep(0.01)
time.sleep(0.4)
print("caught", len(caught))
"""


def assert_was_compiling(report):
    assert not report["complete"]
    assert [e["description"] for e in report["still_running"]] == ["compiling PTX from kernel.ptx"]
    assert report.blamed == {("jit", "kernel.ptx")}


def test_a_timeout_names_what_was_running(fake):
    result = fake.run("init", "run", fake.ptx(compile_ms=FOREVER), flags=["--timeout", "700ms"])
    assert result.status == 124
    assert "It timed out while compiling PTX from kernel.ptx" in result.stderr
    assert_was_compiling(result.report)


@pytest.mark.parametrize(
    "number", [signal.SIGKILL, signal.SIGABRT, 0], ids=["kill", "crash", "_exit"]
)
def test_a_sudden_end_names_what_was_running(fake, number):
    result = fake.run("init", "after", 400, int(number), "run", fake.ptx(compile_ms=FOREVER))
    assert result.status == (-number or 7)
    assert_was_compiling(result.report)


def test_a_killed_child_is_not_charged_for_the_rest_of_the_run(fake):
    steps = ["init", "after", 300, 9, "run", fake.ptx(compile_ms=FOREVER)]
    report = fake.run_command(["sh", "-c", '"$@"; sleep 2', "sh", fake.app, *steps]).report
    assert 0.2 < report.seconds("jit-compile") < 2


@pytest.mark.cupti
def test_exit_without_handlers_loses_no_record(fake):
    report = fake.run("init", "run", fake.ptx(), "_exit", source="cupti").report
    assert report["complete"] and report.seconds("cache-write") > 0


def test_sigterm_to_jitprobe_reaches_the_target_and_gives_a_report(fake):
    trace, report = fake.folder / "trace", fake.folder / "report"
    target = [fake.app, "init", "run", fake.ptx(compile_ms=FOREVER)]
    command = [JITPROBE, "-q", "-o", trace, "--json", report, "--", *target]
    with subprocess.Popen(command, env=fake.env()) as process:
        wait_until(lambda: trace.exists() and "ptxjitcompiler" in trace.read_text())
        process.terminate()
    assert process.returncode == -signal.SIGTERM
    assert_was_compiling(Report(json.loads(report.read_text())))


def test_a_terminal_shows_progress_and_ctrl_c_gives_a_report(fake):
    target = [fake.app, "init", "run", fake.ptx(compile_ms=FOREVER)]
    terminal = Terminal(JITPROBE, "--", *target, env=fake.env())
    terminal.read_until("jitprobe: compiling PTX from kernel.ptx, ")
    terminal.type(b"\x03")
    terminal.read_until("(Interrupt) while compiling PTX from kernel.ptx")
    terminal.read_until("incomplete")
    assert terminal.status() == -signal.SIGINT


def test_ctrl_c_arrives_once():
    terminal = Terminal(JITPROBE, "-q", "--", sys.executable, "-c", COUNT_SIGNALS)
    terminal.read_until("ready")
    terminal.type(b"\x03")
    terminal.read_until("caught 1")
    assert terminal.status() == 0


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_arrives_once(send):
    command = [JITPROBE, "-q", "--", sys.executable, "-c", COUNT_SIGNALS]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as process:
        process.stdout.readline()
        send(process.pid, signal.SIGINT)
        assert process.stdout.read() == b"caught 1\n"
    assert process.returncode == 0


@pytest.mark.parametrize("flags", [[], ["--until", "output:never"]])
def test_the_target_keeps_its_terminal(flags):
    script = 'test -t 0 && test -t 1 && test -t 2 && printf "name? " && read -r n && echo "hi $n."'
    terminal = Terminal(JITPROBE, "-q", *flags, "--", "sh", "-c", script)
    terminal.read_until("name? ")
    terminal.type(b"you\n")
    terminal.read_until("hi you.\r\n")
    assert terminal.status() == 0


def test_a_timeout_ends_children_and_daemons_that_ignore_sigterm(tmp_path):
    script = "trap '' TERM; (setsid sleep 60 & echo $!); env -i sleep 60 & echo $!; wait"
    result = run(tmp_path, ["sh", "-c", script], ["--timeout", "500ms"])
    pids = result.stdout.split()
    assert (result.status, len(pids)) == (124, 2)
    assert not any(is_running(pid) for pid in pids)


@pytest.mark.parametrize("until", ["first-kernel", "output:^listening on [0-9]+$", "1500ms"])
def test_until_ends_start_up_and_stop_ends_the_target(fake, until):
    steps = ["init", "run", fake.ptx(), "print", "listening on 80", "sleep", FOREVER]
    result = fake.run(*steps, flags=["--until", until, "--stop"])
    assert (result.status, result.stdout) == (0, "listening on 80\n")
    assert (result.report["startup_end"], result.report["complete"]) == ("until", True)
    assert "jit" in result.report.ids
    if until == "1500ms":
        assert result.report["total_seconds"] == 1.5


def test_until_alone_reports_and_lets_the_target_run_on(fake):
    report = fake.folder / "run.json"
    script = f'echo ready; while [ ! -s "{report}" ]; do sleep 0.05; done; echo after; exit 9'
    result = fake.run_command(["sh", "-c", script], ["--until", "output:ready"])
    assert (result.status, result.stdout) == (9, "ready\nafter\n")


def test_no_temporary_file_is_left(fake):
    temporary = fake.folder / "tmp"
    temporary.mkdir()
    assert fake.run("init", TMPDIR=temporary).report["complete"]
    assert not list(temporary.iterdir())
