"""What jitprobe adds to a healthy program's start and to its launches. Needs a GPU.

usage: overhead.py BUILD_FOLDER
"""

import os
import random
import statistics
import subprocess
import sys
import time
from pathlib import Path

START_ROUNDS = 25
LOOP_ROUNDS = 11
LAUNCHES = 200_000
BATCH = 2_000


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


def measure_starts(commands: dict[str, list[str]], order: random.Random) -> None:
    seconds: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(START_ROUNDS):
        for name in order.sample(list(commands), len(commands)):
            program = Program(commands[name])
            program.end()
            seconds[name].append(program.start_seconds)
    for name, times in seconds.items():
        added = statistics.median(own - bare for own, bare in zip(times, seconds["bare"]))
        print(f"start {name:12} {statistics.median(times) * 1e3:6.1f} ms {added * 1e3:+6.1f} ms")


def measure_loops(commands: dict[str, list[str]], order: random.Random) -> None:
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
    app = str(build / "tests/gpu/programs/native_app")
    commands = {
        "bare": [app],
        "bare again": [app],
        "jitprobe": [str(build / "jitprobe"), "--quiet", "--", app],
        # Without the loader source, CUPTI is attached as it is for a program that needs JIT.
        "with CUPTI": [str(build / "jitprobe"), "--quiet", "--", "env", "-u", "LD_AUDIT", app],
    }
    order = random.Random(1)
    measure_starts(commands, order)
    measure_loops(commands, order)


if __name__ == "__main__":
    main()
