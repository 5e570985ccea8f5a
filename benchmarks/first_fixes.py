"""How much of a real start has a fix, and what each fix saves as it is printed. Needs a GPU.

usage: first_fixes.py JITPROBE FOLDER [--edit ID OLD NEW]... [OPTION...] -- COMMAND...

Each start is a first one: it gets an empty home and temporary folder below FOLDER. The unchanged
program and its fixes are then started side by side, since the machine's speed drifts. A fix that is
only a sentence is applied by --edit, which replaces a text in a copy of the script.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

Report = dict[str, Any]

FRAMEWORKS = {"torch", "jax", "jaxlib", "jax_plugins", "cupy", "cupyx", "openmm"}
KEEPS_A_CACHE = {"framework-cache", "cache-cold", "runtime-compiler", "jit", "jit-by-design"}
SHELL_WORDS = {"export", "unset", "mkdir", "echo", "cat", "jitprobe"}

# pip removes the packages from a layer that only this start sees.
PRIVATE_PACKAGES = """
packages=$(python3 -c 'import site; print(site.getsitepackages()[0])')
mkdir -p "$HOME/upper" "$HOME/work"
mount -t overlay -o "lowerdir=$packages,upperdir=$HOME/upper,workdir=$HOME/work" none "$packages"
"""


@dataclass
class Start:
    name: str
    command: list[str]
    shell: list[str] = field(default_factory=list)  # Runs first, in the same shell.
    fills_first: bool = False  # One start goes before the one that counts.
    home: str = ""  # Of an earlier start, whose caches it keeps.


class Bench:
    def __init__(self, jitprobe: str, folder: Path, options: list[str]) -> None:
        self.jitprobe, self.folder, self.options = jitprobe, folder, options

    def run(self, start: Start) -> Report:
        if start.fills_first:
            self.run(replace(start, name=start.name + "-filling", fills_first=False))
        home = self.folder / (start.home or start.name)
        (home / "tmp").mkdir(parents=True, exist_ok=True)
        stem = self.folder / start.name
        words = [self.jitprobe, "-o", f"{stem}.jitprobe", "--json", f"{stem}.json", *self.options]
        # Servers take their port from the command.
        port = str(20000 + hash(str(stem)) % 10000)
        line = shlex.join([*words, "--", *start.command]).replace("PORT", port)
        script = "\n".join([*start.shell, f"exec {line}"]).replace("/var/tmp", f"{self.folder}/var")
        path = f"{Path(self.jitprobe).parent}:{os.environ['PATH']}"
        with open(f"{stem}.log", "w") as log:
            subprocess.run(
                ["unshare", "--mount", "bash", "-c", script],
                env={**os.environ, "HOME": str(home), "TMPDIR": str(home / "tmp"), "PATH": path},
                stdout=log,
                stderr=log,
            )
        report: Report = json.loads(Path(f"{stem}.json").read_text())
        return report


def with_edit(start: Start, old: str, new: str) -> Start:
    (script,) = [word for word in start.command if word.endswith(".py")]
    copy = Path(script).with_name(f"fixed_{start.name.replace('-', '_')}_{Path(script).name}")
    source = Path(script).read_text()
    assert old in source, old
    copy.write_text(source.replace(old, new, 1))
    return replace(start, command=[str(copy) if word == script else word for word in start.command])


def apply_fix(start: Start, finding: Report, edits: dict[str, list[str]]) -> Start | None:
    lines = finding["fix_commands"]
    first = lines[0].split()[0] if lines else ""
    if finding["id"] in edits:
        return with_edit(start, *edits[finding["id"]])
    if "warm_command" in finding:
        return replace(start, shell=[finding["warm_command"]])
    if first in SHELL_WORDS:
        return replace(
            start,
            shell=[*start.shell, *lines],
            fills_first=finding["id"] in {*KEEPS_A_CACHE, "no-bytecode"},
        )
    if first == "pip":
        mount = [PRIVATE_PACKAGES] * (PRIVATE_PACKAGES not in start.shell)
        return replace(start, shell=[*start.shell, *mount, f"yes | python3 -m {lines[0]}"])
    if first.startswith("--"):
        return replace(start, command=[*start.command, *shlex.split(" ".join(lines))])
    if first == "import" or first.startswith("torch."):
        return with_edit(start, "", f"{'import torch; ' * (first != 'import')}{lines[0]}\n")
    return replace(start, home="first") if finding["id"] in KEEPS_A_CACHE else None


def floor_of(report: Report) -> float:
    """The interpreter's start, the framework's own import, and one cuInit and context."""
    imports = report["imports"]
    seconds: float = sum(each["seconds"] for each in imports if each["package"] in FRAMEWORKS)
    seconds += sum(each["seconds"] for each in imports if each["where"] is None)
    for kind in ("driver-init", "context"):
        seconds += sum(each["seconds"] for each in report["activities"] if each["kind"] == kind)
    return seconds


def split_arguments(words: list[str]) -> tuple[dict[str, list[str]], list[str], list[str]]:
    """The edits, the other options, and the command."""
    options, command = words[: words.index("--")], words[words.index("--") + 1 :]  # noqa: E203
    edits = {}
    while options[:1] == ["--edit"]:
        edits[options[1]], options = options[2:4], options[4:]
    return edits, options, command


def main() -> None:
    jitprobe, folder, *rest = sys.argv[1:]
    edits, options, command = split_arguments(rest)

    shutil.rmtree(folder, ignore_errors=True)
    bench = Bench(jitprobe, Path(folder).resolve(), options)
    report = bench.run(Start("first", command))
    total = report["total_seconds"]
    floor = floor_of(report)
    share = report["at_stake_seconds"] / (total - floor)
    print(f"{report['outcome']} after {total:.2f} s, floor {floor:.2f} s, with a fix {share:.0%}")
    starts = {"unchanged": Start("unchanged", command)}
    seen = set()
    for number, finding in enumerate(report["findings"], 1):
        if finding["seconds"] < total / 20 or finding.get("has_fix") is False:
            continue
        # A finding that a more exact one covers has the same fix.
        fix = (finding["fix"], *finding["fix_commands"])
        if fix in seen:
            continue
        seen.add(fix)
        name = f"{number}-{finding['id']}"
        label = f"{name} {finding['seconds']:.2f} s, promises {finding.get('saves_seconds', 0):.2f}"
        start = apply_fix(Start(name, command), finding, edits)
        if start and start.home:  # Starts that run at once must not share a cache's files.
            start = start if all(not each.home for each in starts.values()) else None
        if start:
            starts[label] = start
        else:
            print(f"  {label}: not applied")
    with ThreadPoolExecutor(len(starts)) as pool:
        for label, fixed in zip(starts, pool.map(bench.run, starts.values())):
            print(f"  {label}: {fixed['outcome']} after {fixed['total_seconds']:.2f} s")


if __name__ == "__main__":
    main()
