"""A cold start of a program of 32 modules, beside `warm` and the first start. Needs a GPU and nvcc.

usage: warm_speed.py BUILD_FOLDER
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from many_modules import build, compiling_power, describe_cores


def timed(command: list[str | Path], cache: Path) -> tuple[float, bytes]:
    began = time.monotonic()
    output = subprocess.check_output(command, env={**os.environ, "CUDA_CACHE_PATH": str(cache)})
    return time.monotonic() - began, output


def steps_for(seconds: float, folder: Path) -> int:
    """The size of a module that this machine's driver compiles in that time."""
    steps = 100
    for attempt in range(3):
        program = build(folder, 2, steps)
        # The faster of two, since one stall would make every module too small.
        caches = [folder / f"trial-{attempt}-{run}" for run in range(2)]
        cold = min(timed([program], cache)[0] for cache in caches)
        cached = min(timed([program], cache)[0] for cache in caches)
        steps = round(steps * (seconds / ((cold - cached) / 2)) ** 0.8)
    return steps


def measure(folder: Path, seconds: float, power: float) -> None:
    program = build(folder, 32, steps_for(seconds, folder))
    cold, expected = timed([program], folder / "cold")
    each = (cold - timed([program], folder / "cold")[0]) / 32
    print(f"Modules of {each:.2f} s, sized for {seconds} s; cold start {cold:.2f} s")
    for attempt in range(3):
        cache = folder / f"warmed-{attempt}"
        warming, _ = timed([f"{sys.argv[1]}/jitprobe", "warm", program], cache)
        first, output = timed([program], cache)
        assert output == expected
        print(
            f"warm {warming:.2f} s + first start {first:.2f} s: "
            f"{cold / (warming + first):.1f} times as fast. "
            f"warm compiles {32 * each / warming / power:.0%} of what the cores can"
        )


def main() -> None:
    power = compiling_power()
    print(describe_cores(power))
    for seconds in (1.5, 0.5):
        with tempfile.TemporaryDirectory() as name:
            measure(Path(name), seconds, power)


if __name__ == "__main__":
    main()
