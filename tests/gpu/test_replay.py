"""The traces that a GPU recorded give the findings that were planted."""

import gzip

import pytest
from cases import CASES
from harness import FIXTURES, report_of


@pytest.fixture
def replay(tmp_path):
    def replay_case(name):
        trace = FIXTURES / "traces" / f"{name}.jitprobe"
        if not trace.exists():
            packed = trace.with_suffix(".jitprobe.gz")
            trace = tmp_path / "trace"
            trace.write_bytes(gzip.decompress(packed.read_bytes()))
        return report_of(trace)

    return replay_case


@pytest.mark.parametrize("name", CASES)
def test_the_planted_cause_is_found_and_no_other(replay, name):
    CASES[name].check(replay(name))


def test_jit_at_a_late_first_launch_is_start_up(replay):
    report = replay("late-launch")
    assert report.seconds("jit-compile", "libptx.so") > 0.5
    assert report["later_stalls"] == []


def test_jit_after_ten_quiet_seconds_is_a_later_stall(replay):
    report = replay("later-stall")
    assert (report.seconds("jit-compile"), report["avoidable_seconds"]) == (0, 0)
    assert "compiling PTX from libptx.so" in [s["description"] for s in report["later_stalls"]]


def test_cupti_splits_jit_but_stays_out_of_a_healthy_program(replay):
    assert replay("healthy")["processes"][0]["sources"] == ["loader"]
    assert replay("cold").seconds("cache-write") > 0
    assert replay("warm").seconds("cache-read") > 0
    assert replay("cold-without-loader").seconds("context") > 0.05


def test_pytorch_keeps_cupti_and_is_still_seen(replay):
    report = replay("torch")
    assert report["processes"][0]["sources"] == ["loader"]
    assert report.seconds("library-load", "libtorch_cpu.so") > 0.05
    assert report.seconds("context") > 0.05


@pytest.mark.parametrize(
    ("tool", "measured_by_the_program"), [("cuda-gdb", 8.1768), ("compute-sanitizer", 8.5319)]
)
def test_jit_is_timed_where_a_debugger_blinds_cupti(replay, tool, measured_by_the_program):
    report = replay(tool)
    assert report.blamed == {("jit", "long_ptx_app"), ("cache-cold", "cache"), ("debugger", tool)}
    assert report.seconds("jit-compile") == pytest.approx(measured_by_the_program, rel=0.05)
    assert [process["sources"] for process in report["processes"]] == [["loader"]]
