"""What jitprobe adds to a healthy start, to one with eager loading, and to launches. Needs a GPU.

usage: overhead.py BUILD_FOLDER [start] [eager] [loop]
"""

import functools
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

START_ROUNDS = 101
EAGER_ROUNDS = 21
CUPTI_START_ROUNDS = 21  # Its cost stands far above the noise.
LOOP_ROUNDS = 7
LAUNCHES = 200_000
BATCH = 2_000
REPORT = Path(tempfile.mkdtemp()) / "report.json"


class Program:
    """The test program, from its launch to the end of its first kernel, and then on request."""

    def __init__(self, command: list[str]) -> None:
        began = time.monotonic()
        self.process = subprocess.Popen(
            [*command, "launch", "loop", str(BATCH)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        self.next_time()
        self.next_time()
        self.start_seconds = time.monotonic() - began

    def next_time(self) -> float:
        assert self.process.stdout
        return float(self.process.stdout.readline().split()[1])

    def run_batch(self) -> float:
        assert self.process.stdin
        self.process.stdin.write(b"\n")
        return self.next_time()

    def end(self) -> None:
        self.process.communicate()


def time_small_start(prefix: list[str], programs: Path) -> float:
    program = Program([*prefix, str(programs / "native_app")])
    program.end()
    return program.start_seconds


def time_eager_start(prefix: list[str], programs: Path) -> float:
    """Until cuSOLVER's result is printed."""
    began = time.monotonic()
    command = [*prefix, str(programs / "cusolver_app")]
    eager = {**os.environ, "CUDA_MODULE_LOADING": "EAGER"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=eager) as process:
        assert process.stdout and process.stdout.readline()
        return time.monotonic() - began


def own_row() -> float:
    """What the last report charged to jitprobe itself."""
    if not REPORT.exists():
        return 0
    ledger = json.loads(REPORT.read_text())["ledger"]
    REPORT.unlink()
    return float(next(row["seconds"] for row in ledger if row["category"] == "jitprobe"))


def measure_starts(
    label: str,
    rounds: int,
    time_start: Callable[[list[str]], float],
    prefixes: dict[str, list[str]],
) -> None:
    order = random.Random(1)
    seconds: dict[str, list[float]] = {name: [] for name in prefixes}
    charged: dict[str, list[float]] = {name: [] for name in prefixes}
    time_start(list(prefixes.values())[-1])  # It brings the files into memory.
    own_row()
    for _ in range(rounds):
        for name in order.sample(list(prefixes), len(prefixes)):
            seconds[name].append(time_start(prefixes[name]))
            charged[name].append(own_row())
    for name, times in seconds.items():
        low, added, high = statistics.quantiles(
            (own - bare) * 1e3 for own, bare in zip(times, seconds["bare"])
        )
        print(
            f"{label} {name:12} {statistics.median(times) * 1e3:6.1f} ms {added:+6.1f} ms "
            f"{added / 1e3 / statistics.median(seconds['bare']):+.1%} "
            f"(quartiles {low:+.1f} and {high:+.1f}), "
            f"own row {statistics.median(charged[name]) * 1e3:.1f} ms",
            flush=True,
        )


def measure_loops(commands: dict[str, list[str]]) -> None:
    order = random.Random(1)
    # A whole loop's time varies by a fifth with the core and the moment. So the programs share one
    # core, and take turns in short batches.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    seconds: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(LOOP_ROUNDS):
        programs = {n: Program(commands[n]) for n in order.sample(list(commands), len(commands))}
        totals = dict.fromkeys(commands, 0.0)
        for _ in range(LAUNCHES // BATCH):
            for name in order.sample(list(commands), len(commands)):
                totals[name] += programs[name].run_batch()
        for name, program in programs.items():
            program.end()
            seconds[name].append(totals[name])
    for name, times in seconds.items():
        added = sorted(own / bare - 1 for own, bare in zip(times, seconds["bare"]))
        print(
            f"loop  {name:12} {statistics.median(times) * 1e3:6.1f} ms "
            f"{statistics.median(added):+7.1%}  (from {added[0]:+.1%} to {added[-1]:+.1%})"
        )


def main() -> None:
    build = Path(sys.argv[1])
    programs = build / "tests/gpu/programs"
    prefixes: dict[str, list[str]] = {"bare": [], "bare again": []}
    for source in ("loader", "cupti", "both"):
        flags = ["--quiet", "--json", str(REPORT), "--source", source]
        prefixes[source] = [str(build / "jitprobe"), *flags, "--"]
    parts = sys.argv[2:] or ["start", "eager", "loop"]

    def only(*names: str) -> dict[str, list[str]]:
        return {name: prefixes[name] for name in ("bare", *names)}

    if "start" in parts:
        time_start = functools.partial(time_small_start, programs=programs)
        measure_starts("start", START_ROUNDS, time_start, only("bare again", "loader"))
        measure_starts("start", CUPTI_START_ROUNDS, time_start, only("cupti", "both"))
    if "eager" in parts:
        time_start = functools.partial(time_eager_start, programs=programs)
        measure_starts("eager", EAGER_ROUNDS, time_start, only("bare again", "loader"))
    if "loop" in parts:
        measure_loops(
            {name: [*words, str(programs / "native_app")] for name, words in prefixes.items()}
        )
    shutil.rmtree(REPORT.parent)


if __name__ == "__main__":
    main()
