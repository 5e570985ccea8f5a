"""Waits that can never end, and long ones that must not be taken for them."""

import subprocess
import sys
import time

import pytest
from harness import TARGETS, json_of, run
from native_files import library

DEADLOCKS = TARGETS / "deadlocks"
LOADER = [DEADLOCKS, "loader", TARGETS / "libdeadlocking.so"]


def hang(folder, *command):
    return run(folder, command, ["--timeout", "3s"])


def test_two_mutexes_have_each_threads_function_and_line(tmp_path):
    finding = hang(tmp_path, DEADLOCKS, "mutexes").report.finding("deadlock")
    assert finding["title"] == "2 threads wait for each other"
    assert finding["evidence"].count("take_both") == finding["evidence"].count("a mutex") == 2


def test_the_loaders_lock_is_no_slow_load(tmp_path):
    result = hang(tmp_path, *LOADER)
    evidence = result.report.finding("deadlock")["evidence"]
    assert "the loader's lock, which the main thread holds" in evidence
    assert "one-time initialisation" in evidence and "libdeadlocking.so" in evidence
    assert result.report.ids == {"deadlock"} and result.report["avoidable_seconds"] == 0
    assert result.status == 124 and "give it longer" not in result.stderr


def test_attach_finds_it_too():
    with subprocess.Popen(LOADER) as process:
        try:
            time.sleep(1)
            assert json_of("attach", process.pid).ids == {"deadlock"}
        finally:
            process.kill()


def test_a_forked_child_waits_for_a_lock_of_its_parents_thread(tmp_path):
    finding = hang(tmp_path, DEADLOCKS, "fork").report.finding("deadlock")
    assert "forked child" in finding["title"] and "the parent had 2" in finding["evidence"]


def test_a_forked_child_waits_for_openmps_pool(tmp_path):
    parallel = (
        "void add(void) {\n#pragma omp parallel num_threads(2)\n  { __sync_synchronize(); }\n}"
    )
    ops = library(tmp_path / "libops.so", parallel, "-fopenmp")
    code = f"import ctypes, os\nadd = ctypes.CDLL({str(ops)!r}).add\nadd()\n"
    code += "os.wait() if os.fork() else add()"
    finding = hang(tmp_path, sys.executable, "-c", code).report.finding("deadlock")
    assert "libgomp" in finding["evidence"] and finding["where"] == "<string>:4"
    assert finding["fix_commands"] == ["export OMP_NUM_THREADS=1"]


def test_pythons_own_locks(tmp_path):
    code = """import threading, time
a, b = threading.Lock(), threading.Lock()
def take(one, other):
    with one:
        time.sleep(0.2)
        with other: pass
threading.Thread(target=take, args=(a, b)).start()
take(b, a)"""
    evidence = hang(tmp_path, sys.executable, "-c", code).report.finding("deadlock")["evidence"]
    assert evidence.count("line 6 of the typed code") == 2


IDLE_POOL = """import concurrent.futures as c, threading
c.ThreadPoolExecutor(2).submit(int).result()
threading.Event().wait()"""


@pytest.mark.parametrize(
    "command",
    [
        [DEADLOCKS, "slow"],
        [DEADLOCKS, "idle"],
        [DEADLOCKS, "idle child"],
        [sys.executable, "-c", IDLE_POOL],
    ],
    ids=["held for long", "idle", "idle child", "idle pool"],
)
def test_a_wait_without_evidence_is_none(tmp_path, command):
    assert "deadlock" not in hang(tmp_path, *command).report.ids
