"""Times `inspect` beside cuobjdump, and on ten times the input.

usage: inspect_speed.py JITPROBE LIBCUBLASLT SMALL_FATBIN
"""

import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROUNDS = 5
HEAP_LIMIT = 64 << 20
MAPPING_LIMIT = 1 << 30


def limit_heap() -> None:
    # The limit counts all private writable memory, and not the mapped file.
    resource.setrlimit(resource.RLIMIT_DATA, (HEAP_LIMIT, HEAP_LIMIT))
    resource.setrlimit(resource.RLIMIT_AS, (MAPPING_LIMIT, MAPPING_LIMIT))


def seconds_of(command: list[str]) -> float:
    began = time.monotonic()
    limit = None if command[0] == "cuobjdump" else limit_heap
    subprocess.run(command, stdout=subprocess.DEVNULL, preexec_fn=limit, check=True)
    return time.monotonic() - began


def side_by_side(label: str, fast: list[str], slow: list[str]) -> None:
    rounds = [(seconds_of(fast), seconds_of(slow)) for _ in range(ROUNDS)]
    first, second = (statistics.median(times) for times in zip(*rounds))
    print(f"{label}: {first:.3f} s and {second:.3f} s, a ratio of {second / first:.1f}")


def deep_folder(top: Path, depth: int, fatbin: str) -> str:
    folder = top
    for _ in range(depth):
        folder /= "d"
        folder.mkdir(parents=True)
    shutil.copy(fatbin, folder)
    return str(top)


def folder_with_weights(top: Path, gibibytes: int, fatbin: str) -> str:
    top.mkdir()
    shutil.copy(fatbin, top)
    with (top / "model.safetensors").open("wb") as weights:
        weights.truncate(gibibytes << 30)
    return str(top)


def main() -> None:
    jitprobe, library, fatbin = sys.argv[1:]
    inspect = [jitprobe, "inspect", "--gpu", "75,80,86,89,90,100,103,120"]
    print(f"inspect runs under a heap limit of {HEAP_LIMIT >> 20} MiB")
    side_by_side(
        "inspect, cuobjdump", [*inspect, library], ["cuobjdump", "-lelf", "-lptx", library]
    )
    with tempfile.TemporaryDirectory() as folder:
        small, large = Path(folder, "small.fatbin"), Path(folder, "large.fatbin")
        small.write_bytes(Path(fatbin).read_bytes() * 3_000)
        large.write_bytes(small.read_bytes() * 10)
        side_by_side("3,000 and 30,000 containers", [*inspect, str(small)], [*inspect, str(large)])
        for label, make, size in [
            ("80 and 800 folders deep", deep_folder, 80),
            ("2 and 20 GiB of weights", folder_with_weights, 2),
        ]:
            less, more = (make(Path(folder, f"{label} {n}"), n, fatbin) for n in (size, size * 10))
            side_by_side(label, [*inspect, less], [*inspect, more])


if __name__ == "__main__":
    main()
