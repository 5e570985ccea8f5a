"""Starts that fail for a reason that jitprobe names, and what must not be taken for one."""

import shutil
import signal
import sys
from pathlib import Path

import pytest
from builds import toolkit_file
from harness import FAKE, PROGRAMS, ROOT, TARGETS, with_fix


def test_running_out_of_memory_says_what_was_asked_and_what_was_free(fake):
    report = fake.run("init", "allocate", 2048).report
    evidence = report.finding("out-of-memory")["evidence"]
    assert report["outcome"] == "failed" and "2.0 GiB, with 1.0 GiB of 4.0 GiB free" in evidence


@pytest.mark.parametrize("then", [[], ["allocate", 1024, "after", 1, 0, "sleep", 60_000]], ids=str)
def test_a_refused_allocation_that_the_program_got_over_is_no_finding(fake, then):
    assert fake.run("init", "try-to-allocate", 1500, *then).report.ids == set()


def test_a_child_that_is_forked_after_init_names_the_process_that_started_cuda(fake):
    report = fake.run("init", "fork", "allocate", 1).report
    starter = report["processes"][0]["pid"]
    assert f"(pid {starter}) started CUDA first" in report.finding("forked-after-init")["evidence"]
    assert fake.run("fork", "init", "allocate", 1).report.ids == set()


@pytest.mark.nvcc
def test_a_real_runtime_on_an_older_driver(fake):
    run = fake.run_command([PROGRAMS / "native_app", "launch"], FAKE_CUDA_VERSION=11040)
    assert (run.stdout, run.report["outcome"]) == ("context failed 35\n", "failed")
    assert run.report.blamed == {("driver-too-old", "native_app")}
    assert "up to CUDA 11.4" in run.report.finding("driver-too-old")["evidence"]


@pytest.mark.nvcc
@pytest.mark.parametrize("program", ["runtime", "driver"])
def test_the_toolkits_stub_is_named_and_the_printed_fix_removes_it(fake, program):
    stubs = fake.folder / "the stubs"
    stubs.mkdir()
    shutil.copy(toolkit_file("stubs/libcuda.so"), stubs / "libcuda.so.1")
    path = {"LD_LIBRARY_PATH": f"{stubs}/:{FAKE}"}
    healthy = [FAKE / "no_plt_app", "init"]
    command = [PROGRAMS / "native_app", "launch"] if program == "runtime" else healthy
    report = fake.run_command(command, **path).report
    finding = report.finding("stub-driver")
    assert report["outcome"] == "failed" and Path(finding["owner"]).parent == stubs
    assert fake.run_command(with_fix(finding, healthy), **path).report["outcome"] == "ready"
    assert "stub-driver" in fake.ask("doctor", **path).ids


@pytest.mark.nvcc
def test_nvrtc_without_its_builtins(fake):
    alone = shutil.copy(toolkit_file("libnvrtc.so.1?"), fake.folder)
    command = [sys.executable, ROOT / "tests/gpu/programs/nvrtc_compile.py", alone]
    # An empty file hides the system's own. NVRTC cannot work with the fake driver.
    (fake.folder / "hiding").mkdir()
    (fake.folder / "hiding" / toolkit_file("libnvrtc-builtins.so.1?.?").name).touch()
    path = {"LD_LIBRARY_PATH": fake.folder / "hiding"}
    run = fake.run_command(command, **path)
    finding = run.report.finding("nvrtc-builtins-missing")
    assert (run.status, run.report["outcome"], finding["owner"]) == (7, "failed", str(alone))
    shutil.copy(toolkit_file("libnvrtc-builtins.so.1?.?"), fake.folder)
    assert fake.run_command(with_fix(finding, command), **path).status == 0


def test_a_crash_that_a_launcher_hides_is_a_failure(fake):
    crash = f"{fake.app} init run {fake.cubin()} after 1 {signal.SIGSEGV.value} sleep 60000"
    run = fake.run_command(["sh", "-c", f"{crash}; exit 0"])
    assert (run.status, run.report["outcome"]) == (0, "failed")
    assert any("signal 11" in note for note in run.report["notes"])
    retried = fake.run_command(["sh", "-c", f"{crash}; {fake.app} init"])
    assert retried.report["outcome"] == "ready" and "nothing to fix" not in retried.stderr


def test_a_thread_that_waits_for_a_child_can_still_be_cancelled(fake):
    run = fake.run_command([TARGETS / "cancelled_wait"])
    assert (run.status, run.stdout) == (0, "cleaned up\n")


def test_a_kernels_stacks_are_told_from_a_full_gpu(fake):
    report = fake.run("init", "run", fake.cubin(), FAKE_KERNEL_STACK=400 << 10).report
    assert (
        report.finding("out-of-memory")["title"] == "the kernel deep needs 103.1 GiB for its stacks"
    )


@pytest.mark.parametrize(("mebibytes", "is_the_limit"), [(2048, True), (4000, False)])
def test_the_stack_limit_is_blamed_only_if_its_room_would_have_done(fake, mebibytes, is_the_limit):
    report = fake.run("init", "allocate", mebibytes, FAKE_STACK_LIMIT=8192).report
    title = report.finding("out-of-memory")["title"]
    assert (title == "the stack limit takes 2.1 GiB of the GPU") == is_the_limit


def test_a_limit_on_addresses_is_told_from_a_full_gpu(fake):
    limited = ["prlimit", f"--as={4 << 30}"]
    finding = fake.run("init", prefix=limited, FAKE_INIT_ERROR=2).report["findings"][0]
    assert "ulimit -v" in finding["title"] and "4.0 GiB" in finding["evidence"]
    full = fake.run("init", "allocate", 2048, prefix=limited).report
    assert "ulimit" not in full.finding("out-of-memory")["title"]


def test_the_line_that_started_cuda_before_a_fork_is_named(fake):
    code = """import ctypes, os
cuda = ctypes.CDLL('libcuda.so.1')
cuda.cuInit(0)
if os.fork() == 0: os._exit(cuda.cuMemAlloc_v2(None, 1))
exit(os.wait()[1] != 0)"""
    report = fake.run_command([sys.executable, "-c", code], FAKE_INIT_MS=300).report
    assert report.finding("forked-after-init")["where"] == "<string>:3"
