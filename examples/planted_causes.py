"""Checks on this machine's GPUs that jitprobe names each planted cause, and packs up the result.

It needs jitprobe and nvcc on the path. The zip holds redacted traces, and no path or host name.
"""

import argparse
import json
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

SOURCE = r"""
#include <cstdio>
#include <cstdlib>

__global__ void kernel(float* data) {
  float value = data[0];
#pragma unroll
  for (int step = 0; step < 300; ++step) value = sinf(value) + step;
  data[0] = value;
}

// Runs the kernel on each GPU that is named. With none, it prints the architecture of each.
int main(int count, char** words) {
  cudaDeviceProp gpu;
  for (int index = 0; count == 1 && cudaGetDeviceProperties(&gpu, index) == cudaSuccess; ++index)
    std::printf("%d%d\n", gpu.major, gpu.minor);
  for (int index = 1; index < count; ++index) {
    float* data = nullptr;
    cudaSetDevice(std::atoi(words[index]));
    cudaMalloc(&data, sizeof(float));
    kernel<<<1, 1>>>(data);
    if (cudaGetLastError() != cudaSuccess || cudaDeviceSynchronize() != cudaSuccess) return 3;
  }
}
"""
# These depend on the machine, and not on what is planted.
OF_THE_MACHINE = {"slow-driver-init", "slow-library-load", "slow-file-read", "cache-ephemeral"}


@dataclass
class Case:
    name: str
    command: list[str]
    expected: set[str]
    variables: dict[str, str] = field(default_factory=dict)
    keeps_cache: bool = False
    flag: str = ""  # What the fix must have.


def build(folder: Path, name: str, targets: list[str]) -> str:
    source, program = folder / "kernel.cu", folder / f"{name}.exe"
    source.write_text(SOURCE)
    flags = [f"-gencode={target}" for target in targets]
    subprocess.run(["nvcc", *flags, "-o", program, source], check=True)
    return str(program)


def list_cases(folder: Path) -> Iterator[Case]:
    lister = build(folder, "lister", [])
    archs = subprocess.run([lister], capture_output=True, text=True).stdout.split()
    if not archs:
        sys.exit("no GPU answers to CUDA, so nothing was tested")
    oldest = min(archs, key=int)
    ptx = f"arch=compute_{oldest},code=compute_{oldest}"
    machine_code = [f"arch=compute_{arch},code=sm_{arch}" for arch in sorted(set(archs))]
    only_ptx = build(folder, "only_ptx", [ptx])
    native = build(folder, "native", [*machine_code, ptx])
    without_ptx = build(folder, "without_ptx", machine_code)
    cold, forced = {"jit", "cache-cold"}, {"CUDA_FORCE_PTX_JIT": "1"}
    yield Case("healthy", [native, *map(str, range(len(archs)))], set())
    yield Case("cold", [only_ptx, "0"], cold, flag=f"sm_{archs[0]}")
    yield Case("warm", [only_ptx, "0"], {"jit"}, keeps_cache=True)
    yield Case("cache-off", [only_ptx, "0"], {"jit", "cache-disabled"}, {"CUDA_CACHE_DISABLE": "1"})
    yield Case("forced", [native, "0"], {"forced-jit"}, forced)
    yield Case("no-image", [without_ptx, "0"], {"no-image"}, forced)
    yield Case("forbidden", [only_ptx, "0"], {"jit-disabled"}, {"CUDA_DISABLE_PTX_JIT": "1"})
    if os.name == "nt":
        yield Case("no-cupti", [only_ptx, "0"], cold | {"incomplete"}, {"JITPROBE_CUPTI": "none"})
    for gpu, arch in list(enumerate(archs))[1:]:
        yield Case(f"cold-on-gpu-{gpu}", [only_ptx, str(gpu)], cold, flag=f"sm_{arch}")


def judge(case: Case, folder: Path) -> tuple[bool, str]:
    cache, trace, report = folder / "cache", folder / f"{case.name}.jitprobe", folder / "report"
    if not case.keeps_cache:
        shutil.rmtree(cache, ignore_errors=True)
    steering = ("CUDA_CACHE", "CUDA_FORCE", "CUDA_DISABLE", "CUDA_MODULE")
    variables = {name: text for name, text in os.environ.items() if not name.startswith(steering)}
    variables |= {"CUDA_CACHE_PATH": str(cache), **case.variables}
    report.write_text("")
    options = ["--redact", "-o", str(trace), "--json", str(report), "--timeout", "2m"]
    command = ["jitprobe", *options, "--", *case.command]
    status = subprocess.run(command, env=variables, capture_output=True).returncode
    findings = json.loads(report.read_text("utf-8") or "{}").get("findings")
    if findings is None:
        return False, f"jitprobe wrote no report, and exited with {status}"
    found = {finding["id"] for finding in findings} - OF_THE_MACHINE
    fixes = " ".join(line for finding in findings for line in finding["fix_commands"])
    if case.flag not in fixes:
        return False, f"no fix has {case.flag}"
    return found == case.expected, f"expected {sorted(case.expected)}, found {sorted(found)}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("result", nargs="?", type=Path, default=Path("jitprobe-result.zip"))
    result = parser.parse_args().result
    if result.exists():
        sys.exit(f"{result} is there already; name another file")
    for tool in ("jitprobe", "nvcc"):
        if shutil.which(tool) is None:
            sys.exit(f"{tool} is not on the path")
    lines = [platform.platform()]
    failures = 0
    with tempfile.TemporaryDirectory() as name:
        for case in list_cases(Path(name)):
            is_right, detail = judge(case, Path(name))
            failures += not is_right
            lines.append(f"{'ok' if is_right else 'WRONG':6}{case.name}: {detail}")
            print(lines[-1], flush=True)
        with zipfile.ZipFile(result, "x", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("summary.txt", "\n".join(lines) + "\n")
            for trace in Path(name).glob("*.jitprobe"):
                archive.write(trace, trace.name)
    print(f"{failures} wrong. Please send us {result}.")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
