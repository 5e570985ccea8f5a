"""What `--until output:` adds to a program that prints 1 GB.

usage: output_speed.py BUILD_FOLDER
"""

import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PROGRAM = "seq 111111111"
DESTINATIONS = {"a pipe": "| cat >/dev/null", "a file": ">out"}
PATTERNS = {"never found": "^listening on [0-9]+", "found at once": "^1$", "no plain text": "[a-z]"}


def seconds_of(line: str, folder: str) -> float:
    began = time.monotonic()
    subprocess.run(["sh", "-c", line], cwd=folder, check=True)
    took = time.monotonic() - began
    (Path(folder) / "out").unlink(missing_ok=True)
    return took


def main() -> None:
    jitprobe = shlex.quote(str(Path(sys.argv[1]).resolve() / "jitprobe"))
    commands = {"bare": PROGRAM}
    for name, pattern in PATTERNS.items():
        commands[name] = f"{jitprobe} -q --until {shlex.quote('output:' + pattern)} -- {PROGRAM}"
    with tempfile.TemporaryDirectory() as folder:
        for destination, ending in DESTINATIONS.items():
            rounds = [
                [seconds_of(f"{c} {ending}", folder) for c in commands.values()] for _ in range(3)
            ]
            for name, times in zip(commands, zip(*rounds)):
                print(f"to {destination}, {name}: {statistics.median(times):.2f} s", flush=True)


if __name__ == "__main__":
    main()
