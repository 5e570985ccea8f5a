"""`compare`, debuggers and `diff` on the real driver."""

import json
import os
import shutil

import pytest
from cases import CLUES, check_clues, check_pause
from harness import (
    PROGRAMS,
    TARGETS,
    compare,
    diff,
    environment,
    execute,
    jitprobe,
    keep_as_fixture,
    report_of,
)

pytestmark = pytest.mark.gpu


@pytest.fixture
def experiment(programs, tmp_path):
    def run_experiment(command, *flags):
        env = environment(CUDA_CACHE_PATH=tmp_path / "cache")
        comparison = compare(command.split(), *flags, env=env, cwd=programs, timeout=300)
        print(comparison.statuses, *comparison["verdict"], sep="\n")
        return comparison

    return run_experiment


def require(tool):
    if shutil.which(tool) is None:
        pytest.skip(f"needs {tool}")
    return ["--debugger", tool]


@pytest.mark.parametrize(
    ("command", "owners", "future", "failing"),
    [
        ("./native_app launch", [], False, {"forced-jit"}),
        ("./ptx_app launch", ["ptx_app"], True, {"jit-disabled"}),
        ("./mixed_app launch linked", ["libptx.so"], False, {"jit-disabled", "forced-jit"}),
    ],
)
def test_the_verdict_is_right(experiment, command, owners, future, failing):
    comparison = experiment(command, "--runs", 1)
    assert [os.path.basename(owner) for owner in comparison["jit_owners"]] == owners
    assert comparison["depends_on_jit"] is bool(owners)
    assert comparison["survives_future_gpu"] is future
    assert (comparison["cache_saves_seconds"] > 0.5) is bool(owners)
    assert {name for name, status in comparison.statuses.items() if status != "ok"} == failing


def test_cusolver_needs_no_jit_and_is_not_said_to_fail_on_a_future_gpu(experiment):
    if not (PROGRAMS / "cusolver_app").exists():
        pytest.skip("needs cuSOLVER")
    comparison = experiment("./cusolver_app", "--runs", 1, "--timeout", "10s")
    print(comparison.variant("forced-jit")["problem"])
    assert (comparison["depends_on_jit"], comparison["cache_saves_seconds"]) == (False, 0)
    assert comparison["survives_future_gpu"] is not False


def test_the_debugger_itself_is_found_to_be_the_cost(experiment):
    flags = ["--runs", 2, "--only", "as-is", *require("cuda-gdb")]
    verdict = experiment("./native_app launch", *flags)["verdict"]
    assert "cuda-gdb itself is the main cost" in verdict[-1]


@pytest.mark.parametrize("name", ["CUDA_FORCE_PTX_JIT", "CUDA_CACHE_DISABLE", "HOME"])
def test_diff_names_the_variable_of_the_debuggers_launch(start, tmp_path, name):
    command = "./native_app dlopen ./libother_ptx.so"
    shell = {"CUDA_CACHE_PATH": None, "HOME": tmp_path / "home"}
    value = tmp_path / "ide" if name == "HOME" else 1
    start(command, **shell)
    before = start(command, **shell).trace.rename(tmp_path / "before")
    after = start(command, require("cuda-gdb"), **{**shell, name: value}).trace
    print(jitprobe("diff", before, after).stdout)
    assert f"because its process saw {name}={value}." in diff(before, after)["explanation"][0]


@pytest.mark.parametrize("tool", ["cuda-gdb", "compute-sanitizer"])
def test_jit_is_timed_under_a_debugger(start, tool):
    result = start("./long_ptx_app launch", require(tool))
    keep_as_fixture(f"traces/{tool}.jitprobe", result.trace.read_text())
    charged = result.report.seconds("jit-compile", "long_ptx_app")
    print(result.stderr, tool, "charged", charged, "measured", result.printed("launch"))
    assert result.report.blamed >= {("jit", "long_ptx_app"), ("debugger", tool)}
    assert charged == pytest.approx(result.printed("launch"), rel=0.05)
    assert min(result.report.seconds(row) for row in ("driver-init", "context", "module-load")) > 0


@pytest.mark.parametrize("name", CLUES)
def test_clues_show_the_jit_that_cuda_gdb_hides_from_cupti(start, name):
    command, variables, _ = CLUES[name]
    result = start(
        command,
        [*require("cuda-gdb"), "--source", "cupti"],
        LD_PRELOAD=TARGETS / "libwatching.so",
        **variables,
    )
    print(result.stdout, result.stderr)
    keep_as_fixture(f"traces/clues-{name}.jitprobe", result.trace.read_text())
    check_clues(name, result.report)


def test_a_pause_in_cuda_gdb_is_not_the_programs_and_its_ranges_are_no_phases(start, tmp_path):
    (tmp_path / ".cuda-gdbinit").write_text(
        "set breakpoint pending on\nbreak main\ncommands\nshell sleep 3\ncontinue\nend\n"
    )
    result = start("./native_app launch", require("cuda-gdb"), HOME=tmp_path)
    print(result.stderr)
    keep_as_fixture("traces/cuda-gdb-paused.jitprobe", result.trace.read_text())
    check_pause(result.report)


def test_a_launch_that_cuda_gdb_owns_is_recorded(programs, tmp_path):
    require("cuda-gdb")
    trace = tmp_path / "trace"
    # As Nsight does, which gives `environment` to the debugger itself.
    configuration = json.loads(jitprobe("env", "-o", trace, "--format", "launch.json").stdout)
    variables = {each["name"]: each["value"] for each in configuration["environment"]}
    settings = [f"--eval-command={command}" for command in configuration["initCommands"]]
    command = ["cuda-gdb", "-batch", *settings, "-ex", "run", "--args", "./ptx_app", "launch"]
    env = environment(CUDA_CACHE_PATH=tmp_path / "cache", **variables)
    assert execute(*command, cwd=programs, env=env).returncode == 0
    assert report_of(trace).blamed == {
        ("debugger", "cuda-gdb"),
        ("jit", "ptx_app"),
        ("cache-cold", "cache"),
    }


def test_two_identical_variants_run_alike(experiment):
    flags = ["--runs", 60, "--only", "as-is", "--variant", "twin:"]
    variants = experiment("./native_app launch", *flags)["variants"]
    pairs = zip(*(variant["run_seconds"] for variant in variants))
    keep_as_fixture("identical_starts.txt", "".join(f"{a:.6f}\n{b:.6f}\n" for a, b in pairs))
    assert abs(variants[1]["extra_seconds"]) < 0.2 * variants[0]["total_seconds"]


@pytest.mark.parametrize(("program", "file"), [("ptx_app", "ptx_app"), ("mixed_app", "libptx.so")])
def test_a_plan_bakes_a_copy_and_leaves_the_original(programs, tmp_path, program, file):
    original = (programs / file).read_bytes()
    env = environment(CUDA_CACHE_PATH=tmp_path / "cache")
    more = ["linked"] * (file != program)
    plan = compare([programs / program, "launch", *more], "--fixes", env=env)["plan"]
    (step,) = plan["steps"]
    assert step["fix_commands"][0].startswith(f"jitprobe bake {programs / file} ")
    assert plan["first_start"]["after_seconds"] < plan["first_start"]["before_seconds"] - 0.3
    assert (programs / file).read_bytes() == original and not (tmp_path / "cache").exists()
