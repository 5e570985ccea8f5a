"""The sampler on real interpreters and native programs, with no GPU."""

import fcntl
import json
import os
import socket
import sys
import threading
import time

import pytest
from harness import (
    JITPROBE,
    ROOT,
    TARGETS,
    Report,
    Terminal,
    environment,
    execute,
    free_port,
    json_of,
    run,
    unwrapped,
    with_fix,
)
from planted_lines import planted_line, seconds_in

SCRIPT = ROOT / "tests/targets/activities.py"
VERSIONS = "3.9 3.10 3.11 3.12 3.13 3.14 3.15 3.13t 3.14t".split()
TO_EXIT = ["--until", "exit"]
HANG = ["--timeout", "2s"]
LONG_TO_COMPILE = "if not __name__: print([x + 1, {x: (2, x)}])\n"


def python_of(version, linking="static"):
    home = ROOT / ".toolchain/python" / version
    if not home.exists():
        pytest.skip(f"needs Python {version}")
    if linking == "static":
        return [home / "bin/python"]
    if not (home / f"lib/libpython{version}.so").exists():
        pytest.skip(f"needs Python {version} as a library")
    return [
        "env",
        f"PYTHONHOME={home}",
        TARGETS / "python_host",
        home / f"lib/libpython{version}.so",
    ]


def start(folder, case, *arguments, flags=TO_EXIT, python=(sys.executable,), **options):
    result = run(folder, [*python, SCRIPT, case, *arguments], flags, cwd=folder, **options)
    total = sum(activity["seconds"] for activity in result.report["activities"])
    assert total == pytest.approx(result.report["total_seconds"])
    return result


def assert_leads(report, kind, function):
    """Time in the queue aside, which depends on what else runs here, that is most of the start."""
    busy = report["total_seconds"] - seconds_in(report, "cpu-wait")
    assert seconds_in(report, kind, planted_line(SCRIPT, function)) > 0.4 * busy, report[
        "activities"
    ]


@pytest.mark.parametrize("linking", ["static", "shared"])
@pytest.mark.parametrize("version", VERSIONS)
def test_each_interpreter_gives_each_kind_its_line(tmp_path, version, linking):
    (tmp_path / "slow_módulo.py").write_text("import time\ntime.sleep(0.3)\n")
    (tmp_path / "huge.py").write_text(LONG_TO_COMPILE * 10_000)
    (tmp_path / "lock").touch()
    result = start(
        tmp_path,
        "does_everything",
        flags=TO_EXIT,
        python=python_of(version, linking),
        env=environment(PYTHONPATH=tmp_path),
    )
    report = result.report
    for kind, function in {
        "compute": "spin",
        "sleep": "sleeps",
        "gc": "collects",
        "bytecode": "imports",
        "lock-wait": "polls_a_file",
        "network-wait": "asks_a_server",
    }.items():
        assert seconds_in(report, kind, planted_line(SCRIPT, function)) > 0.05, (
            kind,
            report["activities"],
        )
    assert seconds_in(report, "import", "slow_módulo.py:2") > 0.2
    assert seconds_in(report, "unknown") < 0.05 * report["total_seconds"]
    assert not report["notes"]


@pytest.mark.parametrize("refused", ["perf", "memory"])
@pytest.mark.parametrize("version", VERSIONS)
def test_a_refusal_loses_only_its_own_part(tmp_path, version, refused):
    command = [
        JITPROBE,
        "--json",
        "-",
        *TO_EXIT,
        "--",
        *python_of(version),
        SCRIPT,
        "sleeps_and_computes",
    ]
    result = execute(TARGETS / "refuse", refused, *command)
    report = Report(json.loads(result.stdout))
    # On a busy machine, a sample of the loop may find it waiting for a core.
    busy, line = ("compute", "cpu-wait"), planted_line(SCRIPT, "spin")
    assert seconds_in(report, "sleep") > 0.2 and sum(seconds_in(report, k) for k in busy) > 0.2
    has_lines = sum(seconds_in(report, kind, line) for kind in busy) > 0.1
    assert has_lines == (refused == "perf")
    assert any("refused to let jitprobe read" in note for note in report["notes"]) != has_lines


@pytest.mark.parametrize(
    ("case", "kind", "function", "ids"),
    [
        ("computes", "compute", "spin", {"slow-compute"}),
        ("collects", "gc", "collects", {"slow-gc"}),
        ("joins_a_thread", "compute", "spin", {"slow-compute"}),
        ("polls_a_child", "compute", "spin", {"slow-compute"}),
        ("ignores_a_thread", "sleep", "ignores_a_thread", set()),
        ("waits_for_workers", "sleep", "sleeps_quietly", set()),
        ("runs_a_tool", "sleep", "runs_a_tool", {"slow-child"}),
    ],
)
def test_time_goes_along_the_critical_path(tmp_path, case, kind, function, ids):
    result = start(tmp_path, case)
    assert_leads(result.report, kind, function)
    assert result.report.ids == ids
    # Eight workers side by side count once.
    assert seconds_in(result.report, "sleep") <= result.printed("planted") + 0.1


def test_a_file_that_is_read_from_memory_is_named_and_no_disk_is_blamed(tmp_path):
    (tmp_path / "weights").write_bytes(bytes(16 << 20))
    report = start(tmp_path, "reads", "weights").report
    reading = [a for a in report["activities"] if a["kind"] == "file-read"]
    assert reading[0]["inside"] == str(tmp_path / "weights") and reading[0]["bytes"] > 16 << 20
    assert "slow-file-read" not in report.ids


def test_a_wait_for_input_is_no_fault(tmp_path):
    program = f"{sys.executable} {SCRIPT} waits_for_input"
    command = f"(sleep 1; echo) | {JITPROBE} --json - --until exit -- {program}"
    report = Report(json.loads(execute("bash", "-c", command).stdout.partition("\n")[2]))
    assert_leads(report, "input-wait", "waits_for_input")
    assert not report.ids


def test_too_few_cores_are_named(tmp_path):
    report = start(tmp_path, "crowds_one_core").report
    assert seconds_in(report, "cpu-wait") > seconds_in(report, "compute")
    finding = report.finding("oversubscribed")
    assert "ready for 1 core." in finding["evidence"] and finding["risk"]
    assert ("It is pinned to 1 of" in finding["evidence"]) == (len(os.sched_getaffinity(0)) > 1)


def test_slow_imports_name_the_package_and_the_line(tmp_path):
    package = tmp_path / "site-packages/heavy"
    package.mkdir(parents=True)
    (package / "__init__.py").write_text("import time\ntime.sleep(0.7)\n")
    env = environment(PYTHONPATH=package.parent)
    # With no --until, since an import is a part of start-up.
    finding = start(tmp_path, "imports", "heavy", flags=[], env=env).report.finding("slow-imports")
    assert finding["owner"] == "heavy"
    assert finding["where"].endswith(planted_line(SCRIPT, "imports"))
    assert not start(tmp_path, "does_nothing", flags=[], env=env).report.ids
    package.rename(package.with_name("torch"))
    assert not start(tmp_path, "imports", "torch", flags=[], env=env).report.ids


def test_the_fix_for_missing_bytecode_removes_the_finding(tmp_path):
    (tmp_path / "huge.py").write_text(LONG_TO_COMPILE * 50_000)
    env = environment(PYTHONPATH=tmp_path, PYTHONDONTWRITEBYTECODE=1)
    finding = start(tmp_path, "imports", "huge", env=env).report.finding("no-bytecode")
    assert finding["owner"] == "PYTHONDONTWRITEBYTECODE"
    lines = [line.replace("/var/tmp", str(tmp_path)) for line in finding["fix_commands"]]
    python = with_fix({"fix_commands": lines}, [sys.executable])
    first, second = (start(tmp_path, "imports", "huge", python=python, env=env) for _ in range(2))
    assert "written them now" in first.report.finding("no-bytecode")["evidence"]
    assert "no-bytecode" not in second.report.ids


def test_a_hang_on_an_old_lock_file_leads_with_it_and_the_fix_ends_it(tmp_path):
    lock = tmp_path / "it's a $lock"
    lock.touch()
    os.utime(lock, (0, time.time() - 7200))
    result = start(tmp_path, "polls_a_file", lock.name, flags=HANG)
    finding = result.report.finding("stale-lock")
    assert (result.report["outcome"], finding["owner"]) == ("still-starting", str(lock))
    assert "2 h" in finding["evidence"] or "120 min" in finding["evidence"]
    place = planted_line(SCRIPT, "polls_a_file")
    assert f"waiting on the file {lock}, at {place}." in unwrapped(
        result.stderr.partition("\n\n")[0]
    )
    python = with_fix(finding, [sys.executable])
    assert not start(tmp_path, "polls_a_file", lock, python=python).report.ids


def test_a_lock_that_is_released_is_not_stale(tmp_path):
    (tmp_path / "lock").touch()
    threading.Timer(1.5, (tmp_path / "lock").unlink).start()
    assert start(tmp_path, "polls_a_file", "lock").report.ids == {"waiting-for-peer"}


def test_the_holder_of_a_lock_is_named(tmp_path):
    with open(tmp_path / "held", "w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        finding = start(tmp_path, "locks", "held", flags=HANG).report.finding("stale-lock")
    assert f"Process {os.getpid()} " in finding["evidence"] and not finding["fix_commands"]


def test_a_file_that_never_comes_is_named(tmp_path):
    report = start(tmp_path, "awaits_a_file", "rank0.done", flags=HANG).report
    assert report.blamed == {("waiting-for-peer", "rank0.done")}


def test_a_loop_that_rereads_its_settings_waits_for_no_lock(tmp_path):
    (tmp_path / "settings").write_text("x = 1")
    report = start(tmp_path, "rereads_settings", "settings").report
    assert_leads(report, "sleep", "rereads_settings")
    assert not report.ids


@pytest.mark.parametrize("version", ["3.9", "3.14"])
@pytest.mark.parametrize("case", ["asks_a_server", "retries_a_server"])
def test_a_server_that_does_not_answer_is_named(tmp_path, case, version):
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        if case == "asks_a_server":
            server.listen()
        port = server.getsockname()[1]
        report = start(tmp_path, case, port, flags=HANG, python=python_of(version)).report
    assert report.blamed == {("network-wait", f"127.0.0.1:{port}")}
    assert report["last_activity"]["where"].endswith(planted_line(SCRIPT, case))


def test_a_server_that_answers_at_once_gets_no_finding(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=lambda: server.accept()[0].close()).start()
        assert not start(tmp_path, "asks_a_server", server.getsockname()[1]).report.ids


def test_a_rank_that_waits_on_a_socket_waits_for_a_peer(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        result = start(tmp_path, "asks_a_server", port, flags=HANG, env=environment(RANK=1))
    assert result.report.ids == {"waiting-for-peer"}


def test_live_progress_names_the_wait_and_its_line(tmp_path):
    (tmp_path / "lock").touch()
    terminal = Terminal(JITPROBE, "--", sys.executable, SCRIPT, "polls_a_file", tmp_path / "lock")
    place = planted_line(SCRIPT, "polls_a_file")
    terminal.read_until(f"jitprobe: waiting on the file {tmp_path}/lock, at {place}, 2 s")
    (tmp_path / "lock").unlink()
    terminal.read_until("Next, ")
    assert terminal.status() == 0


@pytest.mark.parametrize("build", ["debug", "optimised", "without_lines"])
@pytest.mark.parametrize(
    ("case", "kind", "function"),
    [
        ("prepare_table", "compute", "prepare_table"),
        ("wait_for_device", "sleep", "wait_for_device"),
        ("in_thread", "sleep", "wait_for_device"),
    ],
)
def test_native_code_gets_its_line_or_its_function(tmp_path, build, case, kind, function):
    program = TARGETS / f"native_{build}"
    report = run(tmp_path, [program, case], TO_EXIT).report
    if any("refused a perf event" in note for note in report["notes"]):
        pytest.skip("needs perf events")
    where = next(a["where"] for a in report["activities"] if a["kind"] == kind)
    if build == "without_lines":
        assert where == f"{function} in {program}"
    else:
        assert where.endswith(planted_line(SCRIPT.with_name("native_activities.cpp"), function))


def test_an_unknown_python_loses_only_its_lines(tmp_path):
    result = run(tmp_path, [TARGETS / "future_python"], TO_EXIT)
    assert seconds_in(result.report, "sleep") > 0.3
    assert any("Python 3.99" in note for note in result.report["notes"])


def test_without_samples_the_activities_still_sum_to_the_start(tmp_path):
    report = start(tmp_path, "sleeps", flags=[*TO_EXIT, "--no-samples"]).report
    assert not report["sampled"] and report["activities"][0]["inside"] == "no samples were taken"


def test_diff_names_the_activity_that_grew(tmp_path):
    traces = []
    for case in ("does_nothing", "sleeps"):
        (tmp_path / case).mkdir()
        traces.append(start(tmp_path / case, case).trace)
    difference = json_of("diff", *traces)
    assert f"more sleeping, at {planted_line(SCRIPT, 'sleeps')}." in difference["explanation"][0]
    (row,) = [row for row in difference["activities"] if row["kind"] == "sleep"]
    assert row["a_seconds"] == 0 < row["b_seconds"]


@pytest.mark.parametrize("kind", ["port", "check"])
def test_a_server_is_ready_when_it_listens(tmp_path, kind):
    port = free_port()
    until = {"port": f"port:{port}", "check": f"check:bash -c ': </dev/tcp/127.0.0.1/{port}'"}[kind]
    result = start(tmp_path, "serves", port, flags=["--until", until, "--stop"])
    assert (result.status, result.report["outcome"]) == (0, "ready")
    assert_leads(result.report, "sleep", "serves")


def test_a_port_that_is_taken_cannot_mark_the_end(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        until = f"port:{server.getsockname()[1]}"
        result = execute(JITPROBE, "--until", until, "--", "touch", tmp_path / "ran")
    assert result.returncode == 125 and "already listens" in result.stderr
    assert not (tmp_path / "ran").exists()


def test_a_bad_exit_does_not_reach_until_exit(tmp_path):
    assert run(tmp_path, ["false"], TO_EXIT).report["outcome"] == "failed"


def test_a_report_on_ranks_has_the_activities_of_the_one_that_the_other_waited_for(tmp_path):
    for rank in "01":
        (tmp_path / rank).mkdir()
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        working = start(tmp_path / "1", "sleeps", env=environment(RANK=1))
        threading.Thread(target=lambda: (server.accept(), time.sleep(1))).start()
        waiting = start(tmp_path / "0", "asks_a_server", port, env=environment(RANK=0))
    job = json_of("report", waiting.trace, working.trace)
    assert (job["job"]["slowest"], job["job"]["awaited"]) == (0, 1)
    assert seconds_in(job, "sleep", planted_line(SCRIPT, "sleeps")) > 0.6
    assert sum(each["seconds"] for each in job["activities"]) == pytest.approx(job["total_seconds"])
