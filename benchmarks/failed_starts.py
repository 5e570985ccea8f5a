"""Whether jitprobe names the cause of public reports of failed starts. Most need a GPU.

usage: failed_starts.py JITPROBE FOLDER [NAME...]

Each script of failed_starts/ rebuilds one report, and its header has the cause that the report's
thread found. This prints jitprobe's report beside that header, for a reader to judge. It then runs
the case with the first fix as printed, where that is shell lines, and with the thread's own fix.
"""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

CASES = Path(__file__).resolve().with_suffix("")
# Lines that change only this shell or the case's folder, which is also its home.
HARMLESS = {"export", "unset", "ulimit", "ln", "mkdir", "find"}


def start(jitprobe: str, script: Path, stem: Path, fix: list[str], fixed: bool) -> dict[str, Any]:
    # The same folder each time, since a fix names its paths.
    folder = stem.with_suffix("")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    shell = ["bash", "-c", "\n".join([*fix, 'exec "$@"']), "bash"] if fix else []
    outputs = ["--json", f"{stem}.json", "-o", f"{stem}.jitprobe"]
    words = [str(script), *shell, jitprobe, "--timeout", "30s", *outputs, "--"]
    env = {**os.environ, "HOME": str(folder), **({"FIXED": "1"} if fixed else {})}
    with open(f"{stem}.log", "w") as log:
        subprocess.run(words, cwd=folder, env=env, stdout=log, stderr=log, stdin=subprocess.DEVNULL)
    saved = Path(f"{stem}.json")
    report: dict[str, Any] = {"outcome": "none", "findings": []}
    if saved.exists():
        report = json.loads(saved.read_text())
    return report


def summarise(report: dict[str, Any]) -> str:
    return f"{report['outcome']}: {' '.join(each['id'] for each in report['findings'])}"


def try_case(jitprobe: str, folder: Path, script: Path) -> str:
    lines = [f"== {script.stem}"]
    lines += [
        line for line in script.read_text().splitlines() if line[2:].startswith(("Cause:", "Fix:"))
    ]
    report = start(jitprobe, script, folder / f"{script.stem}.broken", [], False)
    lines += [summarise(report), f"failure: {report.get('failure')}"]
    for finding in report["findings"][:1]:
        lines += [finding["title"], finding["evidence"], finding["fix"]]
        fix = finding["fix_commands"]
        if fix and all(line.split()[0] in HARMLESS for line in fix):
            mended = start(jitprobe, script, folder / f"{script.stem}.mended", fix, False)
            lines.append(f"with that fix, {summarise(mended)}")
    fixed = start(jitprobe, script, folder / f"{script.stem}.fixed", [], True)
    return "\n".join([*lines, f"with the thread's fix, {summarise(fixed)}"])


def main() -> None:
    jitprobe, folder, *names = sys.argv[1:]
    scripts = [path for path in sorted(CASES.glob("*.sh")) if not names or path.stem in names]
    with ThreadPoolExecutor(int(os.environ.get("AT_ONCE", "1"))) as pool:
        for text in pool.map(
            lambda each: try_case(jitprobe, Path(folder).resolve(), each), scripts
        ):
            print(text, flush=True)


if __name__ == "__main__":
    main()
