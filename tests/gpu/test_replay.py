"""The traces that a GPU recorded give the findings that were planted."""

import re

import pytest
from cases import (
    CASES,
    CLUES,
    FAILURES,
    HEALTHY_LIBRARIES,
    LACKS_OF_ROOM,
    SOURCES,
    check_clues,
    check_healthy,
    check_holder,
    check_pause,
    trace_name,
)
from harness import FIXTURES, recorded_trace, report_of
from planted_starts import STARTS, check_training_loop, recorded_start
from stacks import STACKS


@pytest.fixture
def replay(tmp_path):
    return lambda *names: report_of(*(recorded_trace(name, tmp_path) for name in names))


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("name", CASES)
def test_the_planted_cause_is_found_and_no_other(replay, name, source):
    CASES[name].check(replay(trace_name(name, source)), source)


@pytest.mark.parametrize("name", FAILURES)
def test_a_failure_is_named_and_its_healthy_twin_is_not(replay, name):
    FAILURES[name].check(replay(name), "loader")


@pytest.mark.parametrize("name", LACKS_OF_ROOM)
def test_error_2_without_a_full_gpu(replay, name):
    assert LACKS_OF_ROOM[name][1] in replay(name)["findings"][0]["title"]


def test_the_holder_of_the_memory_is_named(replay):
    check_holder(replay("memory-held"))


@pytest.mark.parametrize(("driver", "supported"), [(470, "11.4"), (535, "12.2")])
def test_a_cuda_13_program_on_the_libcuda_of_an_older_driver(replay, driver, supported):
    report = replay(f"driver-{driver}")
    assert (report["outcome"], report.blamed) == ("failed", {("driver-too-old", "native_app")})
    assert f"up to CUDA {supported}" in report.finding("driver-too-old")["evidence"]


@pytest.mark.parametrize(
    ("trace", "finding"),
    [("stub-driver", "stub-driver"), ("no-builtins", "nvrtc-builtins-missing")],
)
def test_a_library_that_is_not_the_real_one(replay, trace, finding):
    assert replay(trace)["outcome"] == "failed" and finding in replay(trace).ids


def test_cuda_gdb_keeps_the_cupti_source_out_and_the_report_says_so(replay):
    report = replay("cuda-gdb-cupti")
    assert report["jit"] == "unknown"
    assert "does not load the CUPTI source" in report.finding("incomplete")["evidence"]


@pytest.mark.parametrize("name", CLUES)
def test_clues_show_the_jit_that_cuda_gdb_hides(replay, name):
    check_clues(name, replay(f"clues-{name}"))


def test_the_time_from_clues_is_what_the_program_measured(replay):
    report = replay("clues-cold")
    compiles = [each for each in report["activities"] if each["kind"] == "jit-compile"]
    on_path = sum(each["seconds"] for each in compiles)
    assert on_path == pytest.approx(report.finding("jit")["seconds"], abs=0.001)
    assert on_path == pytest.approx(1.197, rel=0.05)


@pytest.mark.parametrize("name", [*CLUES, "cusolver"])
def test_the_debuggers_own_work_is_not_the_programs(replay, name):
    report = replay(f"clues-{name}")
    assert not report.ids & {"slow-child", "slow-compute", "slow-imports"}
    for activity in report["activities"]:
        assert "gdb" not in f"{activity['where']} {activity['inside']}", activity


def test_a_pause_in_cuda_gdb(replay):
    check_pause(replay("cuda-gdb-paused"))


def test_nccls_own_nvtx_ranges_end(replay):
    phases = replay("healthy-nccl")["phases"]
    assert phases and all(phase["ended"] for phase in phases)


@pytest.mark.parametrize("library", HEALTHY_LIBRARIES)
def test_a_healthy_program_on_a_library_is_ready(replay, library):
    check_healthy(replay(f"healthy-{library}"))


@pytest.mark.parametrize("trace", sorted(FIXTURES.glob("traces/*")), ids=lambda path: path.name)
def test_no_finding_exceeds_the_start(replay, trace):
    report = replay(trace.name.partition(".jitprobe")[0])
    assert all(each["seconds"] <= report["total_seconds"] for each in report["findings"])


def test_jit_at_a_late_first_launch_is_start_up(replay):
    report = replay("late-launch")
    assert report.seconds("jit-compile", "libptx.so") > 0.5
    assert report["later_stalls"] == []


def test_jit_after_ten_quiet_seconds_is_a_later_stall(replay):
    report = replay("later-stall")
    assert (report.seconds("jit-compile"), report["avoidable_seconds"]) == (0, 0)
    assert report.finding("jit")["later_seconds"] > 0.5
    assert "compiling PTX from libptx.so" in [s["description"] for s in report["later_stalls"]]


def test_either_source_splits_jit(replay):
    assert replay("cold")["processes"][0]["sources"] == ["loader"]
    assert replay("cold-cupti").seconds("cache-write") > 0
    assert replay("cold").seconds("cache-write") > 0
    assert replay("warm").seconds("cache-read") > 0
    assert replay("cold-cupti").seconds("context") > 0.05


def test_pytorch_keeps_cupti_and_is_still_seen(replay):
    report = replay("torch")
    assert report["processes"][0]["sources"] == ["loader"]
    assert report.seconds("library-load", "libtorch_cpu.so") > 0.05
    assert report.seconds("context") > 0.05


@pytest.mark.parametrize(
    ("tool", "measured_by_the_program"), [("cuda-gdb", 5.0334), ("compute-sanitizer", 5.9429)]
)
def test_jit_is_timed_where_a_debugger_blinds_cupti(replay, tool, measured_by_the_program):
    report = replay(tool)
    assert report.blamed == {("jit", "long_ptx_app"), ("cache-cold", "cache"), ("debugger", tool)}
    assert report.seconds("jit-compile") == pytest.approx(measured_by_the_program, rel=0.05)
    assert [process["sources"] for process in report["processes"]] == [["loader"]]


@pytest.mark.parametrize("name", STACKS)
def test_a_frameworks_compiler_and_cache_are_named(replay, name):
    STACKS[name].check(replay(f"{name}-cold"), replay(f"{name}-warm"))


def test_most_of_pytorchs_start_is_said_to_be_imports(replay):
    report = replay("pytorch-warm")
    assert report["program"]["import_seconds"] > 0.9 * report.seconds("program")
    assert report["packages"][0]["name"] == "torch"


def test_a_run_time_compile_is_a_miss_and_then_a_hit(replay):
    def caches(name):
        return [
            c["cache"] for c in replay(name)["runtime_compiles"] if c["compiler"] == "nvJitLink"
        ]

    assert (caches("numba-cold"), caches("numba-warm")) == (["miss"], ["hit"])


def test_eager_loads_are_put_down_to_the_call_that_asked(replay):
    assert replay("cusolver-eager")["requests"][0]["api"] == "cusolverDnCreate"


def test_four_ranks_on_one_cold_cache(replay):
    report = replay(*(f"rank-{rank}" for rank in range(4)))
    assert report.ids == {"jit", "cache-cold", "duplicate-jit"}


def test_the_default_cache_is_named_where_it_really_is(tmp_path):
    trace = recorded_trace("triton-cold", tmp_path)
    moved = re.sub(r"TRITON_CACHE_DIR=[^\"]*", "TRITON_HOME=/scratch", trace.read_text())
    trace.write_text(moved)
    assert "/scratch/.triton/cache" in report_of(trace).finding("runtime-compiler")["fix"]


@pytest.mark.parametrize("name", STARTS)
def test_a_planted_activity_is_found_and_its_fix_keeps_its_promise(tmp_path, name):
    slow, step = recorded_start(name, tmp_path)
    fixed, fixed_step = recorded_start(f"{name}-fixed", tmp_path)
    STARTS[name].check(step["place"], slow, step["seconds"])
    STARTS[name].check_fixed(step["place"], slow, fixed, step["seconds"] - fixed_step["seconds"])


def test_a_training_loop_is_no_part_of_the_start(tmp_path):
    check_training_loop(recorded_start("trains", tmp_path)[0])
