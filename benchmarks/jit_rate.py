"""How long the driver takes for a MiB of PTX, for code of several kinds. It needs a GPU and nvcc.

usage: jit_rate.py BUILD_FOLDER
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

SORT = """
#include <thrust/device_vector.h>
#include <thrust/sort.h>
int main() {
  thrust::device_vector<float> values(1 << 16);
  thrust::sort(values.begin(), values.end());
}
"""
PTX = ["-gencode", "arch=compute_75,code=compute_75"]


def measure(build: Path, label: str, *command: str | Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        trace, report = Path(folder, "trace"), Path(folder, "report")
        probe: list[str | Path] = [build / "jitprobe", "--quiet", "-o", trace, "--json", report]
        env = {**os.environ, "CUDA_CACHE_PATH": f"{folder}/cache"}
        subprocess.run([*probe, "--", *command], env=env, stdout=subprocess.DEVNULL, check=True)
        records = map(json.loads, trace.read_text().splitlines())
        size = sum(record.get("ptx_bytes", 0) for record in records) / 2**20
        ledger = json.loads(report.read_text())["ledger"]
    seconds = sum(row["seconds"] for row in ledger if row["category"] == "jit-compile")
    print(f"{label:24} {size:6.2f} MiB in {seconds:6.2f} s, {seconds / size:5.2f} s a MiB")


def main() -> None:
    build = Path(sys.argv[1])
    programs = build / "tests/gpu/programs"
    measure(build, "unrolled sines", programs / "long_ptx_app", "launch")
    measure(build, "cuFFT", programs / "cufft_app")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "sort.cu").write_text(SORT)
        for label, flags in (("Thrust's sort", PTX), ("the same with -G", [*PTX, "-G"])):
            subprocess.run(["nvcc", *flags, "sort.cu"], cwd=folder, check=True)
            measure(build, label, Path(folder, "a.out"))


if __name__ == "__main__":
    main()
