"""A Podman with a store of its own, small images for it, and the Docker client in front of it."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import (
    BUILD,
    FAKE,
    JITPROBE,
    ROOT,
    TARGETS,
    end_session,
    environment,
    execute,
    run,
    wait_until,
)

# These work also where Podman itself runs in a container or a small virtual machine.
SETTINGS = """
[containers]
default_ulimits = ["nofile=1024:1024", "nproc=4096:4096"]
netns = "none"
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "file"
tmp_dir = "{0}/state"
[network]
network_config_dir = "{0}/networks"
"""
STORAGE = '[storage]\ndriver = "vfs"\ngraphroot = "{0}/store"\nrunroot = "{0}/run"\n'
REGISTRIES = '[[registry]]\nlocation = "127.0.0.1"\ninsecure = true\n'
SLOW_PTX = ".version 8.0\n.target sm_75\n// compile_ms=700\n.visible .entry kernel() { ret; }\n"
# For an image that borrows this machine's programs.
SYSTEM = ["-v", "/usr:/usr:ro", "-v", "/etc/alternatives:/etc/alternatives:ro"]


def add_with_libraries(root, *programs, place=None):
    """Copies the programs to that folder of an image, and what they link to its usual place."""
    for program in programs:
        for library in re.findall(r"(/\S+) \(0x", execute("ldd", program).stdout):
            (root / library[1:]).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(library, root / library[1:])
        folder = root / (place or Path(program).parent.relative_to("/"))
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(program, folder)


def fill_distroless(root):
    """No shell, no /tmp, no home and no cache of the loader's."""
    driver = [FAKE / "libcuda.so.1", FAKE / "libnvidia-ptxjitcompiler.so.1"]
    add_with_libraries(root, FAKE / "fake_app", TARGETS / "contained", place="app")
    add_with_libraries(root, *driver, place="driver")
    (root / "app/slow.ptx").write_text(SLOW_PTX)


def fill_with_shell(root):
    fill_distroless(root)
    add_with_libraries(root, "/bin/sh", "/bin/chown", "/bin/ln", "/bin/rm")
    (root / "app/entry.sh").write_text('#!/bin/sh\necho "entry: $0 $#"\nexec "$@"\n')
    (root / "app/entry.sh").chmod(0o755)
    (root / "app/no-interpreter").write_text("echo it ran\n")
    (root / "app/no-interpreter").chmod(0o755)


def fill_for_system(root):
    for name in ("bin", "sbin", "lib", "lib64"):
        (root / name).symlink_to(f"usr/{name}")
    (root / "tmp").mkdir()
    (root / "tmp").chmod(0o1777)
    (root / "etc").mkdir()
    (root / "etc/passwd").write_text("root:x:0:0::/root:/bin/sh\n")
    (root / "root").mkdir()


class Engines:
    def __init__(self):
        # Podman refuses a long path for its sockets.
        self.folder = Path(tempfile.mkdtemp(prefix="pm", dir="/var/tmp"))
        self.variables = {"TMPDIR": self.folder / "tmp", "DOCKER_CONFIG": self.folder / "docker"}
        for name, variable, text in (
            ("containers", "CONTAINERS_CONF", SETTINGS),
            ("storage", "CONTAINERS_STORAGE_CONF", STORAGE),
            ("registries", "CONTAINERS_REGISTRIES_CONF", REGISTRIES),
        ):
            self.variables[variable] = self.folder / f"{name}.conf"
            self.variables[variable].write_text(text.format(self.folder))
        (self.folder / "tmp").mkdir()
        (self.folder / "docker").mkdir()
        (self.folder / "docker/config.json").write_text("{}")
        self.variables["DOCKER_HOST"] = f"unix://{self.folder}/socket"
        self.variables["PATH"] = f"{os.environ['PATH']}:{ROOT}/.toolchain/docker/bin"
        self.images, self.service = {}, None

    def env(self, **changes):
        return environment(**{**self.variables, **changes})

    def execute(self, *command, **options):
        return execute(*command, **{"env": self.env(), **options})

    def podman(self, *words):
        result = self.execute("podman", *words)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def run(self, folder, command, flags=(), **options):
        return run(folder, command, flags, **{"env": self.env(), **options})

    def image(self, fill=fill_distroless, variables=(), **settings):
        """The settings are instructions of a Dockerfile, such as CMD=["a"]."""
        settings = [("ENV", each) for each in ("LD_LIBRARY_PATH=/driver", *variables)] + [
            *settings.items()
        ]
        key = (fill, json.dumps(settings))
        if key not in self.images:
            root = Path(tempfile.mkdtemp(dir=self.folder))
            root.chmod(0o755)
            fill(root)
            packed = shutil.make_archive(str(root), "tar", root)
            changes = [
                f"--change={name} {value if isinstance(value, str) else json.dumps(value)}"
                for name, value in settings
            ]
            self.images[key] = f"localhost/image-{len(self.images)}"
            self.podman("import", "--quiet", *changes, packed, self.images[key])
            shutil.rmtree(root)
            os.remove(packed)
        return self.images[key]

    def require(self, engine):
        if not shutil.which(engine, path=self.variables["PATH"]):
            pytest.skip(f"needs {engine}")
        if engine == "docker" and self.service is None:
            command = ["podman", "system", "service", "--time=0", self.variables["DOCKER_HOST"]]
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            self.service = subprocess.Popen(
                command, env=self.env(), start_new_session=True, **quiet
            )
            wait_until((self.folder / "socket").exists)

    def containers(self):
        listed = json.loads(self.podman("ps", "--all", "--format", "json"))
        return [f"{each['Names'][0]} {each['State']}" for each in listed]

    def leftovers(self):
        """What jitprobe has left on this machine, but for the copy of its programs."""
        stores = (self.folder / "tmp").glob("jitprobe-*")
        found = [path for store in stores for path in store.rglob("*")]
        return [path for path in found if "/programs-" not in str(path)]

    def clear(self):
        self.podman("rm", "--all", "--force", "--time=0")
        self.podman("volume", "rm", "--all")
        for path in self.leftovers():
            shutil.rmtree(path, ignore_errors=True)

    def close(self):
        if self.service is not None:
            end_session(self.service.pid)
            self.service.wait()
        shutil.rmtree(self.folder, ignore_errors=True)


@pytest.fixture(scope="session")
def session_engines():
    if not shutil.which("podman") or not (BUILD / "jitprobe-entry").exists():
        pytest.skip("needs podman")
    engines = Engines()
    trial = engines.execute("podman", "info")
    if trial.returncode == 0:
        trial = engines.execute("podman", "run", "--rm", engines.image(), "/app/contained")
    if trial.returncode != 0:
        engines.close()
        pytest.skip(f"podman cannot run a container here: {trial.stderr.strip()[-200:]}")
    yield engines
    engines.close()


@pytest.fixture
def engines(session_engines):
    yield session_engines
    session_engines.clear()


def quietly(*flags):
    """What goes before a command to record it, with nothing added to its output."""
    return [JITPROBE, "--quiet", *flags, "--"]
