import functools

import pytest
from engines import engines, session_engines  # noqa: F401
from harness import (
    BUILD,
    FAKE,
    HOSTILE,
    PROGRAMS,
    TARGETS,
    CoreWatch,
    Report,
    environment,
    execute,
    json_of,
    run,
)
from plain_containers import fake_cubin


@functools.cache
def has_gpu():
    try:
        return execute("nvidia-smi", "-L").stdout.startswith("GPU")
    except OSError:
        return False


def pytest_runtest_setup(item):
    Report.cores = CoreWatch()
    if item.get_closest_marker("gpu") and not has_gpu():
        pytest.skip("needs a GPU")
    if (
        item.get_closest_marker("gpu") or item.get_closest_marker("nvcc")
    ) and not PROGRAMS.exists():
        pytest.skip("needs nvcc")
    if item.get_closest_marker("cupti") and not (BUILD / "libjitprobe_cupti.so").exists():
        pytest.skip("needs the CUPTI headers")
    if item.get_closest_marker("nvtx") and not (BUILD / "libjitprobe_nvtx.so").exists():
        pytest.skip("needs the NVTX headers")


class FakeMachine:
    """A machine whose driver is the fake one, with a cache of its own."""

    app = FAKE / "fake_app"

    def __init__(self, folder):
        self.folder = folder
        self.cache = folder / "cache"

    def env(self, **changes):
        own = {"LD_LIBRARY_PATH": FAKE, "JITPROBE_CUPTI": FAKE, "CUDA_CACHE_PATH": self.cache}
        own["XDG_CACHE_HOME"] = self.folder / "memos"
        return environment(**{**own, **changes})

    def ptx(self, name="kernel.ptx", compile_ms=150, comment=""):
        path = self.folder / name
        text = f".version 8.0\n.target sm_75\n// compile_ms={compile_ms} {name!a} {comment}\n"
        path.write_text(text + ".visible .entry kernel() { ret; }\n")
        return path

    def hostile_ptx(self):
        (self.folder / "<").mkdir(exist_ok=True)
        return self.ptx(HOSTILE)

    def hostile_program(self):
        return [TARGETS / "phases", self.hostile_ptx(), HOSTILE]

    def cubin(self):
        path = self.folder / "kernel.cubin"
        path.write_bytes(fake_cubin(90))
        return path

    def ask(self, *arguments, status=0, **variables):
        """The JSON of a command other than run."""
        return json_of(*arguments, status=status, env=self.env(**variables))

    def run_command(self, command, flags=(), **variables):
        return run(self.folder, command, flags, env=self.env(**variables))

    def run(self, *steps, flags=(), prefix=(), source=None, **variables):
        flags = [*flags, "--source", source] if source else flags
        return self.run_command([*prefix, self.app, *steps], flags, **variables)


@pytest.fixture
def fake(tmp_path):
    return FakeMachine(tmp_path)
