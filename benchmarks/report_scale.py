"""What `report` takes for many ranks, module loads and processes, and for ten times fewer.

usage: report_scale.py BUILD_FOLDER

The inputs are made from traces that a GPU recorded.
"""

import gzip
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TRACES = Path(__file__).resolve().parent.parent / "tests/fixtures/traces"
ROUNDS = 3


def recorded(name: str) -> str:
    plain = TRACES / f"{name}.jitprobe"
    if plain.exists():
        return plain.read_text()
    return gzip.decompress(plain.with_suffix(".jitprobe.gz").read_bytes()).decode()


def write_ranks(folder: Path, name: str, count: int) -> list[Path]:
    header, _, rest = recorded(name).partition("\n")
    paths = [folder / f"{name}-{rank}.jitprobe" for rank in range(count)]
    for rank, path in enumerate(paths):
        place = {"host": f"node{rank // 8}", "rank": str(rank)}
        path.write_text(json.dumps({**json.loads(header), **place}) + "\n" + rest)
    return paths


def write_loads(path: Path, count: int) -> Path:
    """Eager cuSOLVER, with its loads repeated until there are enough."""
    records = [json.loads(line) for line in recorded("cusolver-eager").splitlines()]
    loads = [record for record in records if record.get("activity") == "module-load"]
    clock = loads[0]["t"]
    with path.open("w") as trace:
        for record in records[: records.index(loads[0])]:
            print(json.dumps(record, separators=(",", ":")), file=trace)
        for index in range(count):
            start = {**loads[index % len(loads)], "t": clock, "id": 10**6 + index}
            clock += 100_000
            end = {key: start[key] for key in ("pid", "source", "id")}
            end = {"type": "span-end", **end, "end": clock, "module": index + 1, "overhead": 9000}
            for record in (start, end):
                print(json.dumps(record, separators=(",", ":")), file=trace)
        print(json.dumps({"type": "close", "t": clock}), file=trace)
    return path


def write_processes(path: Path, count: int) -> Path:
    """A cold start in each, a microsecond apart, so that all overlap."""
    header, *records, close = map(json.loads, recorded("cold").splitlines())
    own = [record for record in records if "pid" in record and record["type"] != "exit"]
    with path.open("w") as trace:
        print(json.dumps(header), file=trace)
        for index in range(1, count):
            for record in own:
                times = {key: record[key] + index * 1000 for key in ("t", "end") if key in record}
                print(json.dumps({**record, **times, "pid": 10**6 + index}), file=trace)
        for record in (*records, close):
            print(json.dumps(record), file=trace)
    return path


def measure(jitprobe: Path, label: str, traces: list[Path]) -> None:
    seconds, memory = [], 0
    for _ in range(ROUNDS):
        began = time.monotonic()
        process = subprocess.Popen([jitprobe, "report", *traces], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds.append(time.monotonic() - began)
        assert status == 0
        memory = max(memory, usage.ru_maxrss)
    size = sum(trace.stat().st_size for trace in traces) / 2**20
    print(
        f"{label:32} {size:6.1f} MiB "
        f"in {statistics.median(seconds):6.3f} s, {memory / 1024:4.0f} MiB"
    )


def main() -> None:
    jitprobe = Path(sys.argv[1]) / "jitprobe"
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for name in ("cold", "pytorch-warm"):
            ranks = write_ranks(folder, name, 1000)
            for count in (100, 1000):
                measure(jitprobe, f"{count} ranks of {name}", ranks[:count])
        for count in (10_000, 100_000):
            measure(jitprobe, f"{count} module loads", [write_loads(folder / "loads", count)])
        for count in (1000, 10_000):
            measure(jitprobe, f"{count} processes", [write_processes(folder / "processes", count)])


if __name__ == "__main__":
    main()
