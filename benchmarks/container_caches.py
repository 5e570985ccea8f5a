"""Whether the volumes that a report advises spare the next container what it promised.

usage: container_caches.py JITPROBE FOLDER -- ENGINE run OPTIONS... IMAGE COMMAND...

It records three new containers into FOLDER: as it is, with the advised options while they fill the
caches, and with them again. The volumes must not be there beforehand, and are left behind.
"""

import json
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any


def record(jitprobe: str, name: Path, command: list[str]) -> Any:
    outputs = ["-o", f"{name}.jitprobe", "--json", f"{name}.json"]
    subprocess.run([jitprobe, *outputs, "--", *command], check=True)
    return json.loads(name.with_suffix(".json").read_text())


def main() -> None:
    jitprobe, folder, _, *command = sys.argv[1:]
    first = record(jitprobe, Path(folder, "as-it-is"), command)
    for words in map(shlex.split, first["container"]["cache_commands"]):
        if words[0].startswith("-"):
            command[2:2] = words
        else:
            subprocess.run(words, check=True)
    filling, later = (
        record(jitprobe, Path(folder, name), command) for name in ("filling", "later")
    )
    print(*first["container"]["cache_commands"], sep="\n")
    for name, report in (("as it is", first), ("filling", filling), ("later", later)):
        print(f"{name:10}{report['total_seconds']:6.2f} s")
    # The first start may also have read the image from a cold disk, which no volume spares.
    print(f"promised  {first['container']['cache_saves_seconds']:6.2f} s")
    print(f"saved     {filling['total_seconds'] - later['total_seconds']:6.2f} s")


if __name__ == "__main__":
    main()
