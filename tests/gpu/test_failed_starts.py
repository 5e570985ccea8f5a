"""Starts that fail on the real driver, and the fixes that are printed for them."""

import shlex
import shutil
import subprocess

import pytest
from builds import toolkit_file
from cases import FAILURES, LACKS_OF_ROOM, check_holder
from harness import environment, execute, keep_as_fixture, require_module, with_fix
from test_gpu import require_torch

pytestmark = pytest.mark.gpu


@pytest.mark.parametrize("name", FAILURES)
def test_a_failure_is_named_and_its_healthy_twin_is_not(start, name):
    case = FAILURES[name]
    if name.startswith("torch"):
        require_torch()
    result = start(case.command)
    print(result.stderr)
    keep_as_fixture(f"traces/{name}.jitprobe", result.trace.read_text())
    assert result.status == case.status
    case.check(result.report, "loader")


def test_the_printed_variable_lets_pytorch_fork_after_its_check(start):
    require_torch()
    command = shlex.split(FAILURES["torch-fork-after-check"].command)
    fixed = start(with_fix(start(command).report.finding("forked-after-init"), command))
    assert (fixed.status, fixed.stdout, fixed.report["outcome"]) == (0, "8.0\n", "ready")


def test_the_holder_of_the_memory_is_named(start, programs):
    query = ["--query-gpu=memory.total", "--format=csv,noheader,nounits", "--id=0"]
    gibibytes = int(execute("nvidia-smi", *query).stdout) // 1024
    if gibibytes < 64:
        pytest.skip("needs a GPU with 64 GiB")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    holder = [programs / "native_app", "allocate", "40", "wait"]
    with subprocess.Popen(holder, env=environment(), **pipes) as other:
        other.stdout.readline()
        result = start(f"./native_app launch allocate {gibibytes - 30}")
    print(result.stderr)
    keep_as_fixture("traces/memory-held.jitprobe", result.trace.read_text())
    check_holder(result.report)


def test_the_stub_in_front_of_the_real_driver(start, tmp_path):
    (tmp_path / "libcuda.so.1").symlink_to(toolkit_file("stubs/libcuda.so"))
    command = ["./native_app", "launch"]
    path = {"LD_LIBRARY_PATH": f"{tmp_path}:{environment().get('LD_LIBRARY_PATH', '')}"}
    result = start(command, **path)
    keep_as_fixture("traces/stub-driver.jitprobe", result.trace.read_text())
    finding = result.report.finding("stub-driver")
    assert result.report["outcome"] == "failed"
    assert start(with_fix(finding, command), **path).report["outcome"] == "ready"


def test_nvrtc_without_its_builtins(start, tmp_path):
    # An empty file that the loader finds first hides the real one.
    (tmp_path / toolkit_file("libnvrtc-builtins.so.1?.?").name).touch()
    alone = tmp_path / "alone"
    alone.mkdir()
    command = ["python3", "nvrtc_compile.py", shutil.copy(toolkit_file("libnvrtc.so.1?"), alone)]
    variables = {"LD_LIBRARY_PATH": f"{tmp_path}:{environment().get('LD_LIBRARY_PATH', '')}"}
    result = start(command, **variables)
    print(result.stderr)
    keep_as_fixture("traces/no-builtins.jitprobe", result.trace.read_text())
    finding = result.report.finding("nvrtc-builtins-missing")
    assert result.report["outcome"] == "failed"
    shutil.copy(toolkit_file("libnvrtc-builtins.so.1?.?"), alone)
    assert start(with_fix(finding, command), **variables).report["outcome"] == "ready"


@pytest.mark.parametrize("name", LACKS_OF_ROOM)
def test_error_2_without_a_full_gpu(start, name):
    command, title = LACKS_OF_ROOM[name]
    result = start(command)
    print(result.stderr)
    keep_as_fixture(f"traces/{name}.jitprobe", result.trace.read_text())
    assert title in result.report["findings"][0]["title"]


@pytest.mark.parametrize("then", ["", "raise SystemExit(3)"], ids=["ends well", "fails"])
@pytest.mark.parametrize(
    ("module", "work", "variables"),
    [
        ("torch", "torch.ones(8, 8, device='cuda').matmul(torch.ones(8, 8, device='cuda'))", {}),
        ("torch", "torch.cuda.is_available(), torch.ones(8).sum()", {}),
        ("torch", "torch.cuda.is_available()", {"CUDA_VISIBLE_DEVICES": ""}),
        ("jax", "jax.numpy.ones(8).sum()", {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}),
        ("jax", "jax.numpy.ones(8).sum()", {"JAX_PLATFORMS": "cpu"}),
        ("cupy", "cupy.linalg.inv(cupy.eye(8)).sum()", {}),
        ("cupy", "", {}),
    ],
    ids=["torch", "torch on the CPU", "torch off", "jax", "jax off", "cupy", "cupy unused"],
)
def test_the_libraries_that_a_framework_only_tries_are_no_finding(
    start, module, work, variables, then
):
    require_module(module)
    report = start(["python3", "-c", f"import {module}\n{work}\n{then}"], **variables).report
    assert report["target"]["exit_status"] == (3 if then else 0)
    assert not report.ids & {"library-not-found", "wrong-library", "cpu-fallback", "known-failure"}
