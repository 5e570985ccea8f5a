"""A cold start of a program of 32 modules, beside `warm` and the first start. Needs a GPU and nvcc.

usage: warm_speed.py BUILD_FOLDER
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from many_modules import build


def timed(command: list[str | Path], cache: Path) -> tuple[float, bytes]:
    began = time.monotonic()
    output = subprocess.check_output(command, env={**os.environ, "CUDA_CACHE_PATH": str(cache)})
    return time.monotonic() - began, output


def measure(folder: Path, steps: int) -> None:
    program = build(folder, 32, steps)
    cold, expected = timed([program], folder / "cold")
    print(f"{len(os.sched_getaffinity(0))} cores; cold start {cold:.2f} s")
    for attempt in range(3):
        cache = folder / f"warmed-{attempt}"
        warming, _ = timed([f"{sys.argv[1]}/jitprobe", "warm", program], cache)
        first, output = timed([program], cache)
        assert output == expected
        print(
            f"warm {warming:.2f} s + first start {first:.2f} s: "
            f"{cold / (warming + first):.1f} times as fast"
        )


def main() -> None:
    for steps in (100, 40):
        with tempfile.TemporaryDirectory() as name:
            measure(Path(name), steps)


if __name__ == "__main__":
    main()
