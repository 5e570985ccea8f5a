"""A container behaves under jitprobe as it does bare."""

import json
import signal
import subprocess
import time

import pytest
from engines import fill_with_shell, quietly
from harness import Terminal, end_session, unwrapped, wait_until

APP = "/app/contained"
ENGINES = ["podman", "docker"]
# The image's settings, the options, and what follows the image.
STARTS = {
    "entry point and command": ({"ENTRYPOINT": [APP, "a"], "CMD": ["b c", ""]}, [], []),
    "arguments": ({"ENTRYPOINT": [APP, "a"], "CMD": ["b"]}, [], ["--rm", "-e", "exit", "3"]),
    "only a command": ({"CMD": [APP, "complain", "oh"]}, [], []),
    "found on PATH": ({}, ["-ePATH=/nowhere::/app"], ["contained", "show", "PATH"]),
    "another entry point": ({"ENTRYPOINT": ["/no"], "CMD": ["b"]}, ["--entrypoint", APP], []),
    "no entry point": ({"ENTRYPOINT": ["/no"], "CMD": ["b"]}, ["--entrypoint="], [APP]),
    "script": ({"ENTRYPOINT": ["/app/entry.sh"]}, [], [APP, "exit", "7"]),
    "shell that stays": ({}, [], ["/bin/sh", "-c", f"{APP} & wait; echo $$; exit 5"]),
    "user of the image": ({"USER": "1234:55", "WORKDIR": "/app"}, [], ["./contained"]),
    "user and folder": ({}, ["-u", "4321", "-w=/driver", "--cap-drop", "ALL"], [APP]),
    "init": ({}, ["--init"], [APP, "reap", "raise", "15"]),
    "read-only": ({}, ["--read-only", "--security-opt", "no-new-privileges"], [APP]),
    "orphans": ({}, [], [APP, "reap"]),
    "signals that pid 1 ignores": ({}, [], [APP, "raise", "15", "raise", "9", "print", "alive"]),
    "crash": ({}, [], [APP, "crash"]),
    "input": ({}, ["-i"], [APP, "echo"]),
    # With -i, Podman 4.3 may lose the output of a program that leaves its input unread.
    "unknown switches": ({}, ["--no-healthcheck", "--hostname", "h", "-Pil", "a=b"], [APP, "echo"]),
}


def bare_run(engine):
    """Podman's service tells Docker's client no status of a container that it has removed."""
    return [engine, "run", f"--rm={engine == 'podman'}"]


def image_with(engines, **settings):
    return engines.image(fill_with_shell, **settings)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("name", STARTS)
def test_output_and_status_are_those_of_the_bare_container(engines, engine, name, tmp_path):
    engines.require(engine)
    settings, options, arguments = STARTS[name]
    rest = [*options, image_with(engines, **settings), *arguments]
    if (engine, name) == ("docker", "no entry point"):
        pytest.skip("Podman's service does not clear an entry point as Docker's does")
    report = tmp_path / "report.json"
    probed = engines.execute(
        *quietly("--json", report), engine, "run", "--rm", *rest, input="a line\n"
    )
    assert engines.containers() == engines.leftovers() == []
    bare = engines.execute(*bare_run(engine), *rest, input="a line\n")
    assert "argument [" in bare.stdout
    assert (probed.stdout, probed.stderr) == (bare.stdout, bare.stderr)
    assert probed.returncode == bare.returncode
    assert json.loads(report.read_text())["sources"] == ["loader"]


@pytest.mark.parametrize("program", ["absent", "/absent", "/app/slow.ptx", "/app/no-interpreter"])
def test_a_program_that_cannot_run_gives_the_engines_status(engines, program):
    command = ["podman", "run", "--rm", image_with(engines), program]
    bare, probed = engines.execute(*command), engines.execute(*quietly(), *command)
    assert (probed.returncode, probed.stdout) == (bare.returncode, "") != (0, "")
    assert f"the container cannot run {program}" in probed.stderr
    assert engines.containers() == []


@pytest.mark.parametrize("engine", ENGINES)
def test_a_terminal_and_its_ctrl_c_reach_the_program(engines, engine):
    engines.require(engine)
    steps = [APP, "catch", "2", "print", "asking", "echo", "sleep", "20000"]
    seen = []
    for run in (bare_run(engine), [*quietly(), engine, "run", "--rm"]):
        command = [*run, "-it", image_with(engines), *steps]
        terminal = Terminal(*command, env=engines.env())
        terminal.read_until("\nasking")
        terminal.type(b"hello\r")
        terminal.read_until("got hello")
        terminal.type(b"\x03")
        terminal.read_until("caught")
        seen.append((terminal.text[: terminal.text.index("\nasking")], terminal.status()))
    assert seen[1] == seen[0] and "terminal 111" in seen[0][0] and seen[0][1] == 42


def start(engines, *command):
    process = subprocess.Popen(
        list(map(str, command)),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
        env=engines.env(),
        start_new_session=True,
    )
    assert "waiting\n" in iter(process.stdout.readline, "")
    return process


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    "options, steps, expected",
    [
        ([], ["catch", "15"], ("caught\n", 55)),
        ([], [], ("outlived it\n", 0)),
        (["--init"], [], ("", 143)),
    ],
)
def test_a_signal_does_what_it_does_bare(engines, engine, options, steps, expected):
    engines.require(engine)
    steps = [APP, *steps, "print", "waiting", "sleep", "3500", "print", "outlived it"]
    for run in (bare_run(engine), [*quietly(), engine, "run", "--rm"]):
        # Podman passes signals on only from a moment after the start. Before, it just exits.
        for delay in (0.2, 1, 2):
            process = start(engines, *run, *options, engines.image(), *steps)
            time.sleep(delay)
            process.send_signal(signal.SIGTERM)
            outcome = (process.stdout.read(), process.wait())
            if outcome != ("", 0):
                break
        assert outcome == expected


def test_a_container_that_is_kept_ran_its_program_once_and_can_start_again(engines, tmp_path):
    steps = [APP, "count", "/out/runs", "exit", "6"]
    command = ["podman", "run", "--name", "kept", "-v", f"{tmp_path}:/out", engines.image(), *steps]
    assert engines.run(tmp_path, command).status == 6
    assert (tmp_path / "runs").read_text() == "ran\n"
    assert engines.podman("inspect", "--format", "{{.State.ExitCode}}", "kept") == "6\n"
    assert engines.podman("logs", "kept").count("first 1") == 1
    again = engines.execute("podman", "start", "--attach", "kept")
    assert (again.returncode, again.stderr, "first 1" in again.stdout) == (6, "", True)
    assert [list(folder.iterdir()) for folder in engines.leftovers()] == [[]]


def test_a_killed_jitprobe_leaves_the_container_running_and_still_removes_it(engines):
    steps = [APP, "print", "waiting", "sleep", "1000", "print", "done"]
    process = start(engines, *quietly(), "podman", "run", "--rm", engines.image(), *steps)
    try:
        process.kill()
        assert process.stdout.read() == "done\n"
        wait_until(lambda: engines.containers() == [] and engines.leftovers() == [])
    finally:
        end_session(process.pid)
        process.wait()


def test_a_time_out_stops_only_its_own_container(engines, tmp_path):
    sleeper = [engines.image(), APP, "sleep", "60000"]
    engines.podman("run", "--detach", "--name", "other", *sleeper)
    result = engines.run(tmp_path, ["podman", "run", "--rm", *sleeper], ["--timeout", "3s"])
    assert (result.status, result.report["outcome"]) == (124, "still-starting")
    assert result.report["last_activity"]["kind"] == "sleep"
    assert engines.containers() == ["other running"]

    taken = engines.run(tmp_path, ["podman", "run", "--rm", "--name", "other", *sleeper])
    assert (taken.status, taken.stderr.count("Error: ")) == (125, 1)
    assert "the engine did not start the container" in unwrapped(taken.stderr)
    assert engines.containers() == ["other running"]
