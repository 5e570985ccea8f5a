"""What jitprobe and Nsight Systems each add to the same start. Needs a GPU.

usage: beside_nsys.py BUILD_FOLDER [NSYS]

"Inside" is the program's own measure of its context and first launch. "To finished output" runs
from the command to its end, when the tool has written its trace.
"""

import random
import statistics
import subprocess
import sys
import tempfile
import time

ROUNDS = 9


def measure(command: list[str]) -> tuple[float, float]:
    began = time.monotonic()
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    whole = time.monotonic() - began
    lines = [line.split() for line in output.splitlines()]
    steps = [float(words[1]) for words in lines if words[:1] in (["context"], ["launch"])]
    assert len(steps) == 2, output
    return sum(steps), whole


def main() -> None:
    build, nsys = sys.argv[1], sys.argv[2] if len(sys.argv) > 2 else "nsys"
    print(subprocess.check_output([nsys, "--version"], text=True).strip())
    app = [f"{build}/tests/gpu/programs/native_app", "launch"]
    with tempfile.TemporaryDirectory() as folder:
        commands = {
            "bare": app,
            "jitprobe": [f"{build}/jitprobe", "-o", f"{folder}/trace", "--", *app],
            "nsys": [nsys, "profile", "-t", "cuda", "-f", "true", "-o", f"{folder}/profile", *app],
        }
        for command in commands.values():
            measure(command)
        times: dict[str, list[tuple[float, float]]] = {name: [] for name in commands}
        order = random.Random(1)
        for _ in range(ROUNDS):
            for name in order.sample(list(commands), len(commands)):
                times[name].append(measure(commands[name]))
    medians = {
        name: [statistics.median(column) for column in zip(*runs)] for name, runs in times.items()
    }
    bare = medians["bare"]
    for name, (inside, whole) in medians.items():
        print(
            f"{name:9} inside {inside:.3f} s ({inside - bare[0]:+.3f}), "
            f"to finished output {whole:.3f} s ({whole - bare[1]:+.3f})"
        )


if __name__ == "__main__":
    main()
