"""A Windows machine under Wine, with the fake driver and the fake CUPTI."""

import json
import os
import shutil
from pathlib import Path

import pytest
from harness import Comparison, Report, Run, environment, execute

WINDOWS = Path(os.environ.get("WINDOWS_BUILD", "none"))
FAKES = WINDOWS / "tests/windows"
needs_wine = pytest.mark.skipif(
    "WINDOWS_BUILD" not in os.environ, reason="needs jitprobe.exe; scripts/windows-test runs it"
)


def windows_path(path):
    return f"Z:{path}".replace("/", "\\")


class Machine:
    """A folder with the fake programs, and a driver's cache of its own."""

    def __init__(self, folder):
        self.folder = folder
        for name in ("app.exe", "linked_app.exe", "fake_app.exe"):
            shutil.copy(FAKES / name, folder)

    def dll(self, fatbin, name="kernels.dll"):
        blank = (FAKES / "kernels.dll").read_bytes()
        at = blank.index(b"the container goes here")
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(blank[:at] + fatbin + blank[at + len(fatbin) :])

    def command(self, *arguments):
        return ["wine", WINDOWS / "jitprobe.exe", *map(str, arguments)]

    def env(self, **variables):
        own = {
            "CUDA_CACHE_PATH": windows_path(self.folder / "cache"),
            "JITPROBE_CUPTI": windows_path(FAKES),
        }
        return environment(**{**own, **variables})

    def jitprobe(self, *arguments, **variables):
        return execute(*self.command(*arguments), cwd=self.folder, env=self.env(**variables))

    def ask(self, command, *arguments, status=0, **variables):
        result = self.jitprobe(command, "--json", "-", *arguments, **variables)
        assert result.returncode == status, result.stderr
        return Report(json.loads(result.stdout))

    def compare(self, *command, flags=(), **variables):
        return Comparison(self.ask("compare", "--runs", 1, *flags, "--", *command, **variables))

    def bare(self, *command, input=None, **variables):
        return execute("wine", *command, cwd=self.folder, env=self.env(**variables), input=input)

    def run(self, *command, flags=(), input=None, **variables):
        words = ["-o", "run.jitprobe", "--json", "run.json", *flags, "--", *command]
        result = execute(
            *self.command(*words), cwd=self.folder, env=self.env(**variables), input=input
        )
        assert (self.folder / "run.json").exists(), result.stderr
        report = Report(json.loads((self.folder / "run.json").read_text()))
        trace = self.folder / "run.jitprobe"
        return Run(result.returncode, result.stdout, result.stderr, report, trace)


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)
