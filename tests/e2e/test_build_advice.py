"""Each flag that `inspect` advises is built with nvcc, and the result inspected again.

JITPROBE_OLD_NVCC names an nvcc 11.8, such as Debian's.
"""

import os
import re
import shlex
import shutil

import pytest
from builds import SOURCES, code, find_tool
from harness import PROGRAMS, execute, json_of

pytestmark = pytest.mark.nvcc

FLEETS = ["H100", "8.6,RTX 4090,H100", "T4,H100,RTX 5090", "86,89,120", "100,103", "A100,B200"]


class Toolkit:
    def __init__(self, nvcc, folder):
        self.nvcc, self.object = nvcc, folder / "kernels.o"

    def build(self, flags):
        arguments = [*shlex.split(flags), "-DNAME=k", SOURCES / "kernels.cu", "-o", self.object]
        result = execute(self.nvcc, "-c", *arguments)
        assert result.returncode == 0, result.stderr
        return self.object


@pytest.fixture
def new(tmp_path):
    return Toolkit(find_tool("nvcc"), tmp_path)


@pytest.fixture
def old(tmp_path):
    if "JITPROBE_OLD_NVCC" not in os.environ:
        pytest.skip("needs nvcc 11.8")
    return Toolkit(os.environ["JITPROBE_OLD_NVCC"], tmp_path)


def inspect(fleet, *arguments):
    return json_of("inspect", "--gpu", fleet, *arguments)


def flags_of(report, *ids):
    return " ".join(f["fix_commands"][0] for f in report["findings"] if f["id"] in ids)


@pytest.mark.parametrize("fleet", FLEETS)
def test_the_fixes_lead_from_ptx_alone_to_machine_code_with_and_without_ptx(new, fleet):
    flags = code("compute_75")
    flags += " " + flags_of(inspect(fleet, new.build(flags)), "jit")
    report = inspect(fleet, new.build(flags))
    assert report.ids == {"ptx-shipped"}
    report = inspect(fleet, new.build(flags_of(report, "ptx-shipped")))
    assert report.ids == {"no-ptx"}
    assert inspect(fleet, new.build(flags_of(report, "no-ptx"))).ids == {"ptx-shipped"}


@pytest.mark.parametrize("fleet", FLEETS)
def test_the_smallest_set_of_flags_serves_the_fleet(new, fleet):
    flags = inspect(fleet, "--minimal")["flags"]["without_ptx"]["nvcc"]
    assert inspect(fleet, new.build(flags)).ids == {"no-ptx"}


@pytest.mark.parametrize(
    ("built_for", "gpu", "advised"),
    [
        ("compute_90a", "H100", "sm_90a"),
        ("compute_100f", "B300", "sm_103f"),
        ("sm_90a", "B200", "sm_100a"),
    ],
)
def test_the_suffix_of_a_target_is_kept(new, built_for, gpu, advised):
    flags = flags_of(inspect(gpu, new.build(code(built_for))), "jit", "no-image")
    assert flags == code(advised)
    assert inspect(gpu, new.build(flags)).ids == {"no-ptx"}


@pytest.mark.parametrize("built_for", ["compute_70", "sm_70"])
@pytest.mark.parametrize("fleet", FLEETS)
def test_a_build_by_cuda_11_is_told_when_it_needs_a_newer_toolkit(old, new, fleet, built_for):
    report = inspect(fleet, old.build(code(built_for)))
    finding = report.finding("jit" if built_for == "compute_70" else "no-image")
    needs_new = re.search(r"using CUDA 12.\d or later in place of 11.8", finding["fix"])
    assert bool(needs_new) == (fleet not in ("H100", "8.6,RTX 4090,H100"))
    flags = flags_of(report, finding["id"])
    assert inspect(fleet, (new if needs_new else old).build(flags)).ids == {"no-ptx"}


@pytest.mark.parametrize("gate", ["no-image", "driver-too-old"])
def test_machine_code_of_a_newer_cuda_fails_the_gate_on_an_old_driver(new, gate):
    arguments = ["inspect", new.build(code("sm_80")), "--gpu", "A100", "--fail-on", gate]
    assert "driver-too-old" in json_of(*arguments, "--driver", "470", status=1).ids
    assert "driver-too-old" not in json_of(*arguments, "--driver", "580").ids


@pytest.mark.parametrize(
    ("path", "named", "setting"),
    [
        ("torchvision/_C.so", "torchvision", "TORCH_CUDA_ARCH_LIST=9.0"),
        ("torchaudio/lib/libtorchaudio.so", "torchaudio", "TORCH_CUDA_ARCH_LIST=9.0"),
        ("torch/lib/libtorch_cuda.so", "PyTorch", "TORCH_CUDA_ARCH_LIST=9.0"),
        ("cupy/cuda/thrust.so", "CuPy", "CUPY_NVCC_GENERATE_CODE=arch=compute_90,code=sm_90"),
        ("jax_plugins/xla_cuda13/xla_cuda_plugin.so", "JAX", "--cuda_compute_capabilities=sm_90"),
        ("flash/_C.so", "a build of flash", "code=sm_90"),
        ("lib/libcublasmp.so.0", "only NVIDIA", ""),
    ],
)
def test_the_advice_is_for_the_package_that_the_file_belongs_to(tmp_path, path, named, setting):
    file = tmp_path / "site-packages" / path
    file.parent.mkdir(parents=True)
    shutil.copy(PROGRAMS / "libptx.so", file)
    finding = inspect("H100", file).finding("jit")
    assert named in finding["fix"] and setting in "".join(finding["fix_commands"])
