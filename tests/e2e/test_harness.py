"""The tests' own tools leave nothing behind when a test goes wrong, and hide no finding."""

import subprocess

import pytest
from harness import (
    Report,
    Terminal,
    execute,
    is_running,
    recorded_trace,
    report_of,
    run,
    wait_until,
)


def test_a_time_out_ends_all_that_the_command_started(tmp_path):
    script = f"set -m; sleep 600 & echo $! >{tmp_path}/pid; wait"
    with pytest.raises(subprocess.TimeoutExpired):
        execute("bash", "-c", script, timeout=2)
    wait_until(lambda: not is_running(int((tmp_path / "pid").read_text())))


def test_a_command_that_cannot_be_run_ends_its_terminal(tmp_path):
    assert Terminal(tmp_path / "missing").status() == 127


def with_finding(name, owner="", seconds=0, is_replay=False):
    return Report({"findings": [{"id": name, "owner": owner, "seconds": seconds}]}, is_replay)


def test_a_cache_is_left_aside_only_if_it_really_lies_in_memory():
    assert not with_finding("cache-ephemeral", "/dev/shm/cache").ids
    assert with_finding("cache-ephemeral", "/proc/cache").ids
    assert with_finding("cache-ephemeral", "/dev/shm/cache", is_replay=True).ids


def test_a_wait_for_cores_is_left_aside_only_if_the_kernel_counted_as_much(monkeypatch):
    monkeypatch.setattr(Report.cores, "seconds", lambda: 1)
    assert not with_finding("oversubscribed", seconds=1).ids
    assert with_finding("oversubscribed", seconds=3).ids
    assert with_finding("oversubscribed", seconds=1, is_replay=True).ids


def test_a_fixture_is_a_replay_and_a_new_trace_is_not(tmp_path):
    assert report_of(recorded_trace("healthy-nccl", tmp_path)).is_replay
    assert not report_of(run(tmp_path, ["true"]).trace).is_replay
