"""A report says first, and truly, whether the program became ready."""

import signal
import subprocess
import sys

import pytest
from harness import JITPROBE, jitprobe, recorded_trace, report_of, wait_until

WAITS = {
    "accept": "server.accept()",
    "select": "select.select([server], [], [])",
    "poll": "p = select.poll(); p.register(server); p.poll()",
    "epoll": "p = select.epoll(); p.register(server); p.poll()",
}


def python_that_listens(then):
    return [
        sys.executable,
        "-c",
        "import ctypes, os, select, socket; ctypes.CDLL('libcuda.so.1').cuInit(0);"
        "server = socket.socket(socket.AF_UNIX); server.bind(''); server.listen();"
        f"print('listening', flush=True); {then}",
    ]


def test_a_program_that_ends_well_was_ready(fake):
    run = fake.run("init", "run", fake.cubin())
    assert run.report["outcome"] == "ready" and "nothing to fix" in run.stderr


def test_a_hang_is_still_starting_for_as_long_as_it_hung(fake):
    run = fake.run("init", "run", fake.cubin(), "sleep", 60_000, flags=["--timeout", "1s"])
    assert run.report["outcome"] == "still-starting" and run.report["total_seconds"] >= 1
    assert "was still starting after" in run.stderr and "nothing to fix" not in run.stderr


@pytest.mark.parametrize(("how", "said"), [(0, "status 7"), (signal.SIGSEGV.value, "signal 11")])
def test_a_crash_within_the_start_is_a_failure(fake, how, said):
    run = fake.run("init", "run", fake.cubin(), "after", 200, how, "sleep", 60_000)
    assert run.report["outcome"] == "failed" and run.report["total_seconds"] >= 0.2
    assert "failed after" in run.stderr and said in run.stderr
    assert "nothing to fix" not in run.stderr
    assert jitprobe("report", "--budget", "1h", run.trace).returncode == 1


def test_a_crash_long_after_the_start_leaves_it_ready(fake):
    run = fake.run("init", "run", fake.cubin(), "after", 10_500, 0, "sleep", 60_000)
    assert run.report["outcome"] == "ready" and run.report["total_seconds"] < 10
    assert "It later exited with status 7." in run.stderr


@pytest.mark.parametrize("wait", WAITS)
def test_a_server_that_waits_for_clients_is_ready(fake, wait):
    run = fake.run_command(python_that_listens(WAITS[wait]), ["--timeout", "2s"])
    assert run.report["outcome"] == "ready" and run.report["total_seconds"] < 2


def test_a_program_that_listens_but_waits_for_something_else_is_not(fake):
    command = python_that_listens("select.select([os.pipe()[0]], [], [])")
    assert fake.run_command(command, ["--timeout", "2s"]).report["outcome"] == "still-starting"


def test_a_server_that_is_interrupted_was_ready(fake):
    trace = fake.folder / "trace"
    command = [JITPROBE, "-o", trace, "--", *python_that_listens(WAITS["accept"])]
    with subprocess.Popen(command, env=fake.env(), stdout=subprocess.PIPE) as probe:
        probe.stdout.readline()
        looks = trace.read_text().count('"usage"')
        wait_until(lambda: trace.read_text().count('"usage"') > looks + 40)
        probe.send_signal(signal.SIGTERM)
    assert report_of(trace)["outcome"] == "ready"


@pytest.mark.parametrize("gate", [["--budget", "1h"], ["--fail-on", "jit"]], ids=str)
def test_no_gate_passes_if_the_awaited_line_never_comes(fake, gate):
    run = fake.run("init", "run", fake.cubin(), flags=["--until", "output:listening", *gate])
    assert (run.status, run.report["outcome"]) == (1, "failed")


def test_a_job_fails_with_one_rank(fake):
    good = fake.run("init", "run", fake.cubin(), "sleep", 300, "run", fake.cubin()).trace
    good = good.rename(fake.folder / "good")
    bad = fake.run("init", "run", fake.cubin(), "after", 1, 11, "sleep", 60_000).trace
    report = report_of(good, bad)
    assert report["outcome"] == "failed"
    assert [rank["failed"] for rank in report["job"]["ranks"]] == [False, True]


def test_nccl_trying_modules_for_other_gpus_is_no_error(tmp_path):
    report = report_of(recorded_trace("healthy-nccl", tmp_path))
    assert (report["outcome"], report.ids) == ("ready", set())
    assert any("libnccl.so.2 tried 4 modules" in note for note in report["notes"])


def test_the_same_error_in_the_users_library_is_one(tmp_path):
    trace = recorded_trace("healthy-nccl", tmp_path)
    trace.write_text(trace.read_text().replace("libnccl.so.2", "libmine.so"))
    report = report_of(trace)
    assert report["outcome"] == "failed" and ("no-image", "libmine.so") in report.blamed


def test_a_compile_after_the_report_is_told_at_the_end_and_saved(fake):
    steps = ["init", "run", fake.cubin(), "sleep", 1000]
    flags = ["--until", "first-kernel"]
    assert "stalled" not in fake.run(*steps, flags=flags).stderr
    run = fake.run(*steps, "run", fake.ptx(compile_ms=300), flags=flags)
    assert "compiling PTX from kernel.ptx" in run.stderr.partition("stalled after")[2]
    saved = report_of(run.trace)
    assert saved["complete"] and saved["total_seconds"] == run.report["total_seconds"]
    assert saved.finding("jit")["later_seconds"] >= 0.3
