"""How good the plan of `compare --fixes` is, and whether it comes true. Needs a GPU.

usage: plans.py JITPROBE FOLDER BEST [--edit ID OLD NEW]... [OPTION...] -- COMMAND...

BEST is a command line with the best changes that are known. It and a copy of the program that is
edited as the plan says then start side by side, once with empty caches and once with kept ones.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from first_fixes import Bench, Report, Start, apply_fix, split_arguments


def find_plan(jitprobe: str, folder: Path, options: list[str], command: list[str]) -> Report:
    (folder / "home/tmp").mkdir(parents=True)
    port = str(30000 + os.getpid() % 2000)
    words = [jitprobe, "compare", "--fixes", "--json", f"{folder}/plan.json", *options, "--"]
    env = {**os.environ, "HOME": f"{folder}/home", "TMPDIR": f"{folder}/home/tmp"}
    with open(folder / "plan.log", "w") as log:
        words = [word.replace("PORT", port) for word in [*words, *command]]
        subprocess.run(words, env=env, stdout=log, stderr=log, check=True)
    plan: Report = json.loads((folder / "plan.json").read_text())["plan"]
    return plan


def with_steps(start: Start, plan: Report, edits: dict[str, list[str]]) -> Start:
    # Each new line goes to the top, where the collector's has to be.
    for step in sorted(plan["steps"], key=lambda step: bool(step["finding"] == "slow-gc")):
        start = apply_fix(start, {**step, "id": step["finding"]}, edits) or start
    return replace(start, home="", fills_first=False)


def main() -> None:
    jitprobe, name, best, *rest = sys.argv[1:]
    edits, options, command = split_arguments(rest)
    folder = Path(name).resolve()
    shutil.rmtree(folder, ignore_errors=True)
    began = time.monotonic()
    plan = find_plan(jitprobe, folder, options, command)
    before = plan["before_seconds"]
    print(f"{before:.2f} s became {plan['after_seconds']:.2f} s")
    print(
        f"  {plan['runs']} runs in {time.monotonic() - began:.0f} s; the search took "
        f"{plan['search_seconds']:.0f} s, or {plan['search_seconds'] / before:.1f} starts"
    )
    for step in plan["steps"]:
        print(
            f"  saves {step['saves_seconds']:.2f} s: {step['finding']} {step['fix_commands'][:1]}"
        )
    for each in plan["rejected"]:
        print(f"  {each['outcome']}: {each['fix_commands'][0]}", flush=True)

    until = options[options.index("--until") :][:2] if "--until" in options else []  # noqa: E203
    bench = Bench(jitprobe, folder, [*until, "--stop"] if until else [])
    starts = [with_steps(Start("edited", command), plan, edits), Start("best", shlex.split(best))]
    for caches in ("first_start", "kept_caches"):
        with ThreadPoolExecutor() as pool:
            edited, known = (
                each["total_seconds"] if each["outcome"] == "ready" else float("nan")
                for each in pool.map(bench.run, starts)
            )
        row = plan[caches] or plan
        print(
            f"  {caches}: before {row['before_seconds']:.2f}, after {row['after_seconds']:.2f}, "
            f"edited {edited:.2f}, best known {known:.2f}"
        )


if __name__ == "__main__":
    main()
