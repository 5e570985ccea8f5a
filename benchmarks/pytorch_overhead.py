"""What jitprobe adds to PyTorch's start, up to its first result. Needs a GPU and PyTorch.

usage: pytorch_overhead.py BUILD_FOLDER [PY_SPY]

A start takes seconds, and the machine's speed drifts by more than the difference within that time.
So each round starts all at the same moment, several of each.
"""

import random
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

ROUNDS = 14
COPIES = 2

PROGRAM = """
import os, torch
ones = torch.ones(64, 64, device="cuda")
print((ones @ ones).sum().item(), flush=True)
os._exit(0)
"""


def seconds_to_first_line(command: list[str]) -> float:
    began = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout and b"262144.0\n" in process.stdout
        return time.monotonic() - began


def main() -> None:
    bare = [sys.executable, "-c", PROGRAM]
    commands = {"bare": bare, "jitprobe": [f"{sys.argv[1]}/jitprobe", "--quiet", "--", *bare]}
    commands["bare again"] = bare
    for py_spy in sys.argv[2:]:
        flags = "record --nonblocking --rate 100 --format raw --output /dev/null --".split()
        commands["py-spy"] = [py_spy, *flags, *bare]
    seconds: dict[str, list[float]] = {name: [] for name in commands}
    order = random.Random(1)
    seconds_to_first_line(bare)
    for _ in range(ROUNDS):
        names = order.sample(list(commands) * COPIES, len(commands) * COPIES)
        with ThreadPoolExecutor(len(names)) as pool:
            for name, took in zip(
                names, pool.map(seconds_to_first_line, map(commands.__getitem__, names))
            ):
                seconds[name].append(took)
    for name, times in seconds.items():
        added = [own / base - 1 for own, base in zip(times, seconds["bare"])]
        low, middle, high = statistics.quantiles(added, n=4)
        print(f"{name:10} {statistics.median(times):.3f} s", end=" ")
        print(f"{middle:+.1%} (quartiles {low:+.1%} and {high:+.1%})")


if __name__ == "__main__":
    main()
