"""Real gdb over the fake driver; launches that an IDE owns; `diff`."""

import json
import shutil

import pytest
from harness import PROGRAMS, compare, diff, execute, jitprobe, report_of

GDB = ["--debugger", "gdb"]


@pytest.fixture
def record(fake):
    def record_as(name, flags=(), compile_ms=1500, **variables):
        run = fake.run("init", "run", fake.ptx(compile_ms=compile_ms), flags=flags, **variables)
        return run.trace.rename(fake.folder / name)

    return record_as


def launch_as_an_ide_would(fake, trace, *command):
    printed = jitprobe("env", "-o", trace, "--format", "launch.json", env=fake.env()).stdout
    settings = [f"--eval-command={command}" for command in json.loads(printed)["initCommands"]]
    gdb = ["gdb", "-batch", *settings, "-ex", "run", "-ex", "run", "--args", *command]
    assert execute(*gdb, env=fake.env()).returncode == 0


def test_under_gdb_the_program_runs_and_the_ledger_has_the_debugger(fake):
    run = fake.run("init", "run", fake.ptx(), "print", "a 'b' $c", flags=GDB)
    assert (run.status, run.stdout) == (0, "a 'b' $c\n")
    assert run.report.blamed >= {("debugger", "gdb"), ("jit", "kernel.ptx")}
    assert run.report.seconds("debugger") > run.report.seconds("program")
    assert fake.run("init", flags=GDB, FAKE_INIT_ERROR=100).status == 3


def test_compare_splits_the_cost_of_the_debugger(fake):
    command = [fake.app, "init", "run", fake.cubin()]
    comparison = compare(command, "--runs", 1, "--only", "as-is", *GDB, env=fake.env())
    assert "gdb itself is the main cost" in comparison["verdict"][-1]
    assert "debugger" in comparison.ids


@pytest.mark.parametrize("variable", ["CUDA_FORCE_PTX_JIT=1", "CUDA_CACHE_DISABLE=1", "HOME=/"])
def test_diff_names_the_variable_that_the_debuggers_launch_carries(fake, record, variable):
    shell = {"CUDA_CACHE_PATH": None, "HOME": fake.folder / "home"}
    shell["compile_ms"] = 5000  # On a busy machine, gdb's own start takes 2 s.
    name, value = variable.replace("=/", f"={fake.folder}/ide").split("=")
    record("cold", **shell)
    difference = diff(record("a", **shell), record("b", GDB, **{**shell, name: value}))
    assert f"because its process saw {name}={value}." in difference["explanation"][0]
    assert "gdb itself is not the main cost" in difference["explanation"][1]


def test_report_reads_the_last_launch_of_an_ide_and_names_its_debugger(fake):
    trace = fake.folder / "ide.jitprobe"
    launch_as_an_ide_would(fake, trace, fake.app, "init", "run", fake.ptx())
    report = report_of(trace)
    assert (report["command"], report["complete"]) == ([str(fake.app)], True)
    assert report.blamed == {("debugger", "gdb"), ("jit", "kernel.ptx")}
    assert report.seconds("jit-compile") == 0


def test_env_prints_lines_for_a_shell(fake):
    trace = fake.folder / "it's here"
    exports = jitprobe("env", "-o", trace, env=fake.env()).stdout
    assert "no program has recorded" in jitprobe("report", trace).stderr
    command = [fake.app, "init", "run", fake.ptx()]
    execute("sh", "-c", exports + '"$@"; ls', "sh", *command, env=fake.env())
    assert report_of(trace).blamed == {("jit", "kernel.ptx"), ("cache-cold", "cache")}


def test_a_regression_trips_the_gate_and_so_does_a_failure(record):
    cold, warm = record("cold"), record("warm")
    failed = record("failed", FAKE_INIT_ERROR=100)

    def status(*traces):
        return jitprobe("diff", "--fail-on-regression", "10%", *traces).returncode

    assert [status(warm, cold), status(cold, warm), status(cold, cold)] == [1, 0, 0]
    assert [status(cold, failed), status(failed, cold)] == [1, 2]
    assert "cannot be compared" in jitprobe("diff", cold, failed).stdout
    assert "changing-input" not in diff(warm, cold).ids


@pytest.mark.cupti
def test_diff_reports_changing_input(fake):
    first = fake.run("init", "run", fake.ptx(compile_ms=20)).trace.rename(fake.folder / "first")
    second = fake.run("init", "run", fake.ptx(compile_ms=21)).trace
    assert diff(first, second).blamed == {("changing-input", "kernel.ptx")}


def test_a_script_is_refused_under_gdb(tmp_path):
    script = tmp_path / "start.sh"
    script.write_text("#!/bin/sh\n")
    script.chmod(0o755)
    result = jitprobe("--debugger", "gdb", "--", script)
    assert result.returncode == 125 and "which is a script" in result.stderr


@pytest.mark.parametrize("faster", ["as cold", "rebuilt"])
def test_diff_blames_no_cache_that_spared_nothing(fake, faster):
    ptx = fake.ptx(compile_ms=300)
    slow = fake.run("init", "run", ptx, "sleep", 100, "run", fake.cubin()).trace
    slow = slow.rename(fake.folder / "slow")
    image = ptx if faster == "as cold" else fake.cubin()
    fast = fake.run("init", "run", image, CUDA_CACHE_PATH=fake.folder / "other").trace
    assert "cache" not in " ".join(diff(slow, fast)["explanation"]).lower()


@pytest.mark.nvcc
def test_diff_says_that_a_file_was_rebuilt_and_how(fake):
    def record_with(name, library):
        shutil.copy(PROGRAMS / library, fake.folder / "kernels")
        run = fake.run("init", "run", fake.folder / "kernels")
        return run.trace.rename(fake.folder / name)

    before = record_with("before", "kernels.ptx")
    (change,) = diff(before, record_with("after", "kernels.cubin"))["changes"]
    assert change["what"] == "kernels"
    assert "compute_75" in change["a"] and "sm_90" in change["b"]


def test_a_pause_at_a_breakpoint_is_the_debuggers_and_not_its_start(fake):
    (fake.folder / ".gdbinit").write_text(
        "set breakpoint pending on\nbreak cuModuleLoad\ncommands\nshell sleep 2\ncontinue\nend\n"
    )
    steps = ["init", "run", fake.cubin()]
    plain = fake.run(*steps).trace.rename(fake.folder / "plain")
    paused = fake.run(*steps, flags=GDB, HOME=fake.folder)
    assert paused.report.seconds("debugger") > 1.5 > paused.report.seconds("program")
    assert "paused for" in paused.report.finding("debugger")["evidence"]
    assert "as at a breakpoint" in " ".join(diff(plain, paused.trace)["explanation"])
