"""`bake` beside the driver's own cold JIT and a native build. Needs nvcc.

Without a GPU, the yardstick is one ptxas at a time. With LIBRARY, such as libtorch_cuda.so, it
only prunes that for sm_90, beside a copy of it.

usage: bake_speed.py BUILD_FOLDER [LIBRARY]
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from many_modules import build, compiling_power, describe_cores

JITPROBE = f"{sys.argv[1]}/jitprobe"


def timed(*command: str | Path) -> float:
    began = time.monotonic()
    env = {**os.environ, "CUDA_CACHE_DISABLE": "1"}
    subprocess.run(command, env=env, check=True, stdout=subprocess.DEVNULL)
    return time.monotonic() - began


def medians(commands: list[list[str | Path]], runs: int, output: Path) -> list[float]:
    times: list[list[float]] = [[] for _ in commands]
    for _ in range(runs):
        for own, command in zip(times, commands):
            output.unlink(missing_ok=True)
            own.append(timed(*command))
    return [statistics.median(own) for own in times]


def measure_pruning(library: Path, output: Path) -> None:
    copy: list[str | Path] = ["cp", "--reflink=never", library, output]
    prune: list[str | Path] = [JITPROBE, "bake", library, "--gpu", "90", "--prune", "-o", output]
    copying, pruning = medians([copy, prune], 5, output)
    before, after = (path.stat().st_size >> 20 for path in (library, output))
    print(f"copy {copying:.2f} s, prune {pruning:.2f} s; {before} MiB became {after} MiB")


def measure_baking(folder: Path, modules: int, kernels: int, *flags: str) -> None:
    has_gpu = shutil.which("nvidia-smi") is not None
    for name in ("ptx", "native"):
        (folder / name).mkdir(parents=True)
    program, baked = build(folder / "ptx", modules, 100, f"-DKERNELS={kernels}"), folder / "baked"
    bake: list[str | Path] = [JITPROBE, "bake", program, "-o", baked]
    bake += [] if has_gpu else ["--gpu", "90"]
    serial = timed(program) if has_gpu else timed(*bake, "--jobs", "1")
    baking = timed(*bake, *flags)
    print(
        f"{modules} modules of {kernels} kernels: {'cold start' if has_gpu else 'one core'} "
        f"{serial:.1f} s, bake {' '.join(flags)} {baking:.1f} s: "
        f"{serial / baking:.1f} times as fast"
    )
    if has_gpu:
        native = build(
            folder / "native", modules, 100, f"-DKERNELS={kernels}", targets=["-arch=native"]
        )
        starts = medians([[baked], [native]], 15, folder / "unused")
        print("  a baked start takes {:.3f} s, and a native one {:.3f} s".format(*starts))


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        if sys.argv[2:]:
            measure_pruning(Path(sys.argv[2]), Path(name, "output"))
        else:
            print(describe_cores(compiling_power()))
            measure_baking(Path(name, "many"), 32, 1)
            measure_baking(Path(name, "huge"), 1, 24, "--split")


if __name__ == "__main__":
    main()
