"""Compares all that two builds of jitprobe print for the fixtures. It proves a refactoring.

usage: same_output.py OLD_JITPROBE NEW_JITPROBE [BINARY_OR_FOLDER_TO_INSPECT...]
"""

import difflib
import gzip
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

FIXTURES = Path(__file__).resolve().parent / "fixtures"
FORMATS = [[], ["--color", "always"], ["--json", "-"], ["--markdown", "-"], ["--html", "-"]]


def unpack_traces(folder):
    for packed in sorted(FIXTURES.glob("*/*.jitprobe*")):
        trace = folder / f"{packed.parent.name}-{packed.name.removesuffix('.gz')}"
        content = packed.read_bytes()
        trace.write_bytes(gzip.decompress(content) if packed.suffix == ".gz" else content)
        yield trace


def command_lines(traces, binaries):
    inputs = [["report", trace] for trace in traces]
    inputs += [["diff", *pair] for pair in zip(traces, traces[1:])]
    inputs += [["report", *traces[at : at + 4]] for at in range(0, len(traces), 4)]  # noqa: E203
    lines = [[*words, *flags] for words in inputs for flags in [*FORMATS, ["--perfetto", "-"]]]
    for binary in [FIXTURES / "cached.ptx", *binaries]:
        for fleet in (["T4,H100,RTX 5090"], ["A100", "--driver", "470"], ["86,89", "--minimal"]):
            words = ["inspect", binary, "--entries", "--fail-on", "ptx-shipped,no-ptx"]
            lines += [[*words, "--gpu", *fleet, *flags] for flags in FORMATS]
    return lines


def main():
    old, new, *binaries = sys.argv[1:]

    def differences(words):
        results = [subprocess.run([tool, *words], capture_output=True) for tool in (old, new)]
        texts = [f"{r.returncode}\n{(r.stdout + r.stderr).decode()}".splitlines() for r in results]
        changed = list(difflib.unified_diff(*texts, n=0)) if texts[0] != texts[1] else []
        return changed and [" ".join(map(str, words)), *(line[:200] for line in changed[2:8])]

    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(4) as pool:
        lines = command_lines(list(unpack_traces(Path(folder))), binaries)
        different = [found for found in pool.map(differences, lines) if found]
    for found in different[:10]:
        print("\n".join(found))
    print(f"{len(different)} of {len(lines)} outputs differ.")
    return 1 if different else 0


if __name__ == "__main__":
    sys.exit(main())
