"""The real driver. With JITPROBE_RECORD=FOLDER, what CI replays is kept there."""

import json
import shlex
import shutil
import subprocess

import pytest
from cases import CASES, HEALTHY_LIBRARIES, SOURCES, check_healthy, trace_name
from harness import (
    JITPROBE,
    PROGRAMS,
    ROOT,
    environment,
    execute,
    jitprobe,
    keep_as_fixture,
    with_fix,
)

pytestmark = pytest.mark.gpu


def require_torch():
    if execute("python3", "-c", "import torch").returncode != 0:
        pytest.skip("needs PyTorch")


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("name", CASES)
def test_the_planted_cause_is_found_and_no_other(start, programs, name, source):
    case = CASES[name]
    if case.toolkit and not (programs / "old" / case.toolkit).exists():
        pytest.skip(f"needs the libraries of CUDA {case.toolkit}")
    if name == "torch":
        require_torch()
    if name.startswith("cusolver") and not (PROGRAMS / "cusolver_app").exists():
        pytest.skip("needs cuSOLVER")
    for _ in range(case.runs):
        result = start(case.command, [*case.flags, "--source", source], **case.variables)
    print(result.stderr)
    keep_as_fixture(f"traces/{trace_name(name, source)}.jitprobe", result.trace.read_text())
    assert result.status == case.status
    case.check(result.report, source)


@pytest.mark.parametrize("library", HEALTHY_LIBRARIES)
def test_a_healthy_program_on_a_library_is_ready_and_prints_what_it_does_bare(start, library):
    program = PROGRAMS / f"{library}_app"
    if not program.exists() or "not found" in execute("ldd", program).stdout:
        pytest.skip(f"needs {library}")
    bare = execute(program)
    result = start([program])
    keep_as_fixture(f"traces/healthy-{library}.jitprobe", result.trace.read_text())
    assert (result.status, result.stdout) == (0, bare.stdout) and bare.stdout
    check_healthy(result.report)


@pytest.mark.parametrize("library", ["cufft", "static_cufft"])
def test_the_printed_warm_line_spares_what_cufft_compiles_by_design(start, tmp_path, library):
    if not (PROGRAMS / f"{library}_app").exists():
        pytest.skip(f"needs {library}")
    command, fresh = [PROGRAMS / f"{library}_app"], {"CUDA_CACHE_PATH": tmp_path / "fresh"}
    cold = start(command, ["--fail-on", "jit"])
    assert cold.status == 0 and cold.report.seconds("jit-compile") > 0
    (line,) = cold.report.finding("jit-by-design")["fix_commands"]
    assert jitprobe(*shlex.split(line)[1:], env=environment(**fresh)).returncode == 0
    assert start(command, **fresh).report.seconds("jit-compile") == 0


def test_rebuilding_with_the_printed_flag_removes_jit(start, tmp_path):
    (flags,) = start("./slow_start").report.finding("jit")["fix_commands"]
    rebuilt = tmp_path / "rebuilt"
    source = ROOT / "examples/slow_start.cu"
    assert execute("nvcc", *flags.split(), "-o", rebuilt, source).returncode == 0
    assert start([rebuilt]).report["findings"] == []


@pytest.mark.parametrize(
    ("finding", "planted"),
    [
        ("cache-cold", {}),
        ("cache-disabled", {"CUDA_CACHE_DISABLE": "1"}),
        ("cache-unwritable", {"CUDA_CACHE_PATH": "/dev/null/x"}),
        ("cache-too-small", {"CUDA_CACHE_MAXSIZE": "1000"}),
    ],
)
def test_the_printed_cache_fix_spares_the_compile(start, finding, planted):
    command = ["./driver_app", "cuModuleLoad", "kernels.ptx", "own_kernel"]
    fixed = with_fix(start(command, **planted).report.finding(finding), command)
    assert finding not in start(fixed, **planted).report.ids
    report = start(fixed, **planted).report
    assert (report.ids, report.seconds("jit-compile")) == ({"jit"}, 0)


def test_planted_delays_land_in_their_rows(start):
    result = start("./slow_library_app dlopen ./libslow_loaded.so sleep 300 launch")
    print(result.stdout, result.stderr)
    # Each of the three sleeps for 0.3 s. The rows sum to the whole, so none can have another's.
    rows = [
        result.report.seconds("library-load", f"libslow_{how}.so") for how in ("linked", "loaded")
    ]
    assert min(*rows, result.report.seconds("program")) >= 0.3


@pytest.mark.parametrize("source", SOURCES)
def test_jit_time_is_what_the_program_measures(start, source):
    result = start("./long_ptx_app launch", ["--source", source])
    charged = sum(
        result.report.seconds(row) for row in ("jit-compile", "cache-read", "cache-write")
    )
    print("charged", charged, "measured", result.printed("launch"))
    assert charged == pytest.approx(result.printed("launch"), rel=0.02)


def test_the_hooks_are_tried_and_hold_on_this_driver(start, tmp_path):
    run = start("./native_app launch", XDG_CACHE_HOME=tmp_path / "memos")
    records = [json.loads(line) for line in run.trace.read_text().splitlines()]
    (trial,) = [record for record in records if record["type"] == "hook-trial"]
    assert (trial.get("compiles"), trial.get("cache"), run.report["notes"]) == (True, True, [])


def test_a_program_that_is_recorded_by_default_survives_attaching_cuda_gdb(programs):
    if shutil.which("cuda-gdb") is None:
        pytest.skip("needs cuda-gdb")
    target = ["sh", "-c", "echo $$; exec ./native_app launch wait launch"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        [JITPROBE, "--", *target], cwd=programs, env=environment(), **pipes
    ) as run:
        pid = int(run.stdout.readline())
        while run.stdout.readline() not in ("waiting\n", ""):
            pass
        debugger = execute(
            "cuda-gdb", "-batch", "-p", pid, "-ex", "info cuda devices", "-ex", "detach"
        )
        print(debugger.stdout, debugger.stderr)
        rest = run.communicate("\n", timeout=60)[0]
    assert "sm_" in debugger.stdout
    assert (run.returncode, rest.split()[0]) == (0, "launch")
