"""Checks that `inspect` lists and extracts the same entries as cuobjdump.

usage: cuobjdump_agreement.py JITPROBE FILE...
"""

import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

Entries = Counter[tuple[str, str, str]]  # Kind, architecture, digest of the content.
SECTIONS_THAT_CUOBJDUMP_READS = (".nv_fatbin", "__nv_relfatbin", ".nv_fatb", "__nv_rel")


def describe(kind: str, arch: str, path: Path) -> tuple[str, str, str]:
    # cuobjdump names sm_100f as sm_100.
    return kind, arch.split("_")[1].rstrip("f"), hashlib.sha1(path.read_bytes()).hexdigest()


def ours(jitprobe: str, file: str) -> Entries:
    with tempfile.TemporaryDirectory() as folder:
        flags = ["--no-libraries", "--gpu", "90", "--extract", folder, "--json", "-"]
        report = json.loads(subprocess.check_output([jitprobe, "inspect", *flags, file]))
        return Counter(
            describe(entry["kind"], entry["arch"], Path(entry["extracted_to"]))
            for inspected in report["files"]
            for entry in inspected["entries"]
            if entry["kind"] in ("cubin", "ptx")
            and entry["section"].endswith(SECTIONS_THAT_CUOBJDUMP_READS)
        )


def theirs(file: str) -> Entries:
    with tempfile.TemporaryDirectory() as folder:
        command = ["cuobjdump", "-all", "-xelf", "all", "-xptx", "all", os.path.abspath(file)]
        subprocess.run(command, cwd=folder, capture_output=True, check=False)
        return Counter(
            describe(path.suffix[1:], re.findall(r"sm_\d+[af]?", path.name)[-1], path)
            for path in Path(folder).iterdir()
        )


def main() -> int:
    jitprobe, *files = sys.argv[1:]

    def agrees(file: str) -> bool:
        mine, other = ours(jitprobe, file), theirs(file)
        if mine or other:
            verdict = "agree" if mine == other else f"DIFFER in {(mine - other).total()}"
            print(f"{Path(file).name}: {mine.total()} and {other.total()} entries, {verdict}")
        return mine == other

    with ThreadPoolExecutor(max(1, len(os.sched_getaffinity(0)) // 2)) as pool:
        return 0 if all(list(pool.map(agrees, files))) else 1


if __name__ == "__main__":
    sys.exit(main())
