"""A gate fails when what it asks about was not seen, and on no other gap."""

import json
import socket
import sys
import threading
import time

import pytest
from harness import FAKE, FIXTURES, ROOT, TARGETS, free_port, jitprobe, report_of, run, unwrapped

GATES = [["--fail-on", "jit"], ["--budget", "100s"]]
each_gate = pytest.mark.parametrize("gate", GATES, ids=" ".join)


@each_gate
def test_a_cut_trace_passes_no_gate(fake, gate):
    trace = fake.run("init", "run", fake.cubin()).trace
    assert jitprobe("report", *gate, trace).returncode == 0
    cut = fake.folder / "cut"
    cut.write_text("".join(trace.read_text().splitlines(keepends=True)[:-1]))
    for arguments in (["report", *gate, cut], ["report", *gate, trace, cut]):
        result = jitprobe(*arguments)
        assert result.returncode == 1 and "was cut off" in result.stderr


def test_diff_passes_no_gate_on_a_cut_trace(tmp_path):
    trace = FIXTURES / "traces/cold.jitprobe"
    (tmp_path / "cut").write_text("".join(trace.read_text().splitlines(keepends=True)[:-1]))
    gate = ["diff", "--fail-on", "cache-disabled"]
    assert jitprobe(*gate, trace, trace).returncode == 0
    assert jitprobe(*gate, trace, tmp_path / "cut").returncode == 1


@each_gate
def test_a_cuda_process_that_was_not_recorded_passes_no_gate(fake, gate):
    prefix = ["env", "-i", f"LD_LIBRARY_PATH={FAKE}"]
    assert fake.run("init", "sleep", 1500, prefix=prefix, flags=gate).status == 1


def test_the_time_up_to_until_needs_no_probe_in_the_cuda_process(fake):
    prefix = ["env", "-i", f"LD_LIBRARY_PATH={FAKE}"]
    flags = ["--until", "exit", "--budget", "100s"]
    result = fake.run("init", "sleep", 1500, prefix=prefix, flags=flags)
    assert result.status == 0 and "incomplete" in result.report.ids


@each_gate
@pytest.mark.parametrize(
    ("command", "reason"),
    [
        (["./podman", "run"], "inside the container was not seen"),
        (["sh", "-c", "./podman run; true"], "what podman starts"),
    ],
)
def test_a_container_that_was_not_entered_passes_no_gate(tmp_path, command, reason, gate):
    (tmp_path / "podman").write_bytes(open("/bin/true", "rb").read())
    (tmp_path / "podman").chmod(0o755)
    result = run(tmp_path, command, gate, cwd=tmp_path)
    assert (result.status, result.report["outcome"], result.report["jit"]) == (1, *["unknown"] * 2)
    assert reason in result.report.finding("incomplete")["evidence"]


@each_gate
def test_a_program_that_a_service_runs_passes_no_gate(tmp_path, gate):
    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=lambda: (server.accept(), time.sleep(1))).start()
        client = [sys.executable, ROOT / "tests/targets/activities.py", "asks_a_server"]
        result = run(tmp_path, [*client, server.getsockname()[1]], gate)
    assert result.status == 1 and "waited for a service" in result.stderr


@each_gate
def test_a_gap_that_cannot_matter_fails_no_gate(fake, gate):
    helpers = f"env -i sleep 0.2; {TARGETS}/plain_static >/dev/null; true"
    assert fake.run("init", "system", helpers, "run", fake.cubin(), flags=gate).status == 0
    assert fake.run_command(["sh", "-c", "sleep 0.2"], gate).status == 0


@pytest.mark.parametrize(
    ("finding", "flags"),
    [
        ("slow-imports", ["--no-samples"]),
        pytest.param("slow-library-load", ["--source", "cupti"], marks=pytest.mark.cupti),
    ],
)
def test_a_finding_that_could_not_be_seen_fails_its_gate(fake, finding, flags):
    seen = ["--fail-on", "jit,later-stall"]
    assert fake.run("init", "run", fake.cubin(), flags=[*flags, *seen]).status == 0
    result = fake.run("init", "run", fake.cubin(), flags=[*flags, "--fail-on", finding])
    assert result.status == 1 and f"{finding} cannot be seen" in result.stderr


def test_a_start_that_timed_out_passes_no_gate(fake):
    trace = fake.run("init", "sleep", 60_000, flags=["--timeout", "500ms"]).trace
    assert jitprobe("report", *GATES[0], trace).returncode == 1


@pytest.mark.parametrize(
    ("check", "reason"),
    [
        ("test -e .", "passes before the program has started"),
        ("curll -sf localhost", "curll: not found"),
        ("curll localhost | grep -q ok", "curll: not found"),
        ("./missing.sh", "missing.sh: not found"),
        ("/dev/null", "Permission denied"),
        ("test -e 'ready", "cannot run the check"),
    ],
)
def test_a_check_that_cannot_mark_the_end_is_refused(tmp_path, check, reason):
    result = jitprobe("--until", f"check:{check}", "--", "touch", "ran", cwd=tmp_path)
    assert result.returncode == 125 and reason in result.stderr.replace("command not", "not")
    assert not (tmp_path / "ran").exists()


def test_a_check_that_never_passes_has_its_last_words_shown(tmp_path):
    flags = ["--until", "check:ls --no-such-option 2>&1 | head -1 >&2; exit 3", "--timeout", "2s"]
    result = run(tmp_path, ["sleep", "600"], flags)
    assert "last ended with status 3: ls: unrecognized option" in result.stderr
    assert "unrecognized" not in result.trace.read_text()


SERVER = """import os, socket, sys
server = socket.create_server(("127.0.0.1", int(sys.argv[1])))
"""


def test_a_port_that_opens_before_the_gpu_is_set_up_is_not_ready(fake):
    port = free_port()
    listen = SERVER + "server.set_inheritable(True); os.execv(sys.argv[2], sys.argv[2:])"
    steps = [fake.app, "init", "run", fake.ptx(compile_ms=60_000)]
    flags = ["--until", f"port:{port}", "--stop", "--budget", "100s"]
    result = fake.run_command([sys.executable, "-c", listen, port, *steps], flags)
    assert (result.status, result.report["outcome"]) == (1, "still-starting")
    assert f"--until 'check:curl -sf localhost:{port}/health'" in unwrapped(result.stderr)
    assert "nothing to fix" not in result.stderr


@pytest.mark.parametrize(
    ("then", "outcome"), [("while True: pass", "still-starting"), ("server.accept()", "ready")]
)
def test_a_server_that_goes_on_working_after_it_listens_is_not_ready(tmp_path, then, outcome):
    port = free_port()
    flags = ["--until", f"port:{port}", "--stop"]
    result = run(tmp_path, [sys.executable, "-c", SERVER + then, port], flags)
    assert (result.status, result.report["outcome"]) == (0, outcome)


def test_a_line_that_comes_before_the_context_is_not_ready(tmp_path):
    records = [json.loads(line) for line in (FIXTURES / "traces/cold.jitprobe").open()]
    context = next(record for record in records if record.get("activity") == "context")
    outcomes = []
    for time_of_line in (context["t"] - 1000, records[-1]["t"]):
        mark = {"type": "mark", "t": time_of_line, "cause": "until"}
        marked = [{**records[0], "until": "output:listening"}, *records[1:-1], mark, records[-1]]
        (tmp_path / "trace").write_text("".join(json.dumps(record) + "\n" for record in marked))
        outcomes.append(report_of(tmp_path / "trace")["outcome"])
    assert outcomes == ["still-starting", "ready"]
