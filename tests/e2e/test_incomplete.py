"""What was not seen is said to be missing, and gives no verdict."""

import os
import random
import shutil
import signal

import pytest
from harness import FAKE, FIXTURES, jitprobe, report_of

NAMES = sorted(path.name for path in (FIXTURES / "traces").glob("*.jitprobe"))


def test_a_child_without_the_probes_variables_is_named(fake):
    prefix = ["env", "-i", f"LD_LIBRARY_PATH={FAKE}"]
    steps = ["init", "run", fake.ptx(compile_ms=1500)]
    run = fake.run(*steps, prefix=prefix, flags=["--quiet", "--fail-on", "jit"])
    assert (run.status, run.report["jit"], run.report["complete"]) == (0, "unknown", False)
    assert "fake_app loaded the driver" in run.report.finding("incomplete")["evidence"]
    assert "a part of the start was not seen" in run.stderr and run.report["outcome"] == "unknown"
    assert jitprobe("report", "--fail-on", "incomplete", run.trace).returncode == 1


def test_a_helper_without_the_driver_is_no_gap_and_neither_is_a_fork(fake):
    run = fake.run("init", "system", "env -i sleep 0.3", "run", fake.cubin(), "fork", "sleep", 300)
    assert (run.report.ids, run.report["complete"]) == (set(), True)


def test_a_program_that_is_left_in_the_background_is_named(fake):
    script = f"{fake.app} init sleep 60000 >/dev/null 2>&1 & echo $!; sleep 0.5"
    run = fake.run_command(["sh", "-c", script])
    os.kill(int(run.stdout), signal.SIGKILL)
    assert run.report["outcome"] == "unknown" and "nothing to fix" not in run.stderr
    assert "left fake_app running" in run.report.finding("incomplete")["evidence"]


def test_no_gate_passes_on_a_trace_without_records(fake):
    lines = fake.run("init").trace.read_text().splitlines(keepends=True)
    (fake.folder / "header").write_text(lines[0])
    result = jitprobe("report", "--fail-on", "jit", fake.folder / "header")
    assert result.returncode == 1 and "nothing was recorded" in result.stderr


@pytest.mark.parametrize("name", ["solver-gcc", "app-clang-17"])
def test_a_program_with_a_compilers_name_keeps_its_jit(fake, name):
    program = shutil.copy(fake.app, fake.folder / name)
    report = fake.run_command([program, "init", "run", fake.ptx()]).report
    assert report.ids == {"jit", "cache-cold"} and report.seconds("runtime-compile") == 0


@pytest.mark.parametrize("name", NAMES)
def test_a_trace_that_is_cut_anywhere_is_incomplete(tmp_path, name):
    whole = (FIXTURES / "traces" / name).read_bytes()
    if b'"external":true' in whole:
        pytest.skip("a trace of jitprobe env has no closing record")
    cuts = random.Random(name)
    for _ in range(3):
        size = cuts.randrange(whole.index(b"\n") + 1, len(whole) - 2)
        (tmp_path / "cut").write_bytes(whole[:size])
        report = report_of(tmp_path / "cut")
        assert "incomplete" in report.ids and report["jit"] in ("seen", "unknown"), size
