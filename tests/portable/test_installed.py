"""The packages of scripts/package, installed by a user who is not root."""

import json
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

import pytest
from engines import SLOW_PTX
from harness import BUILD, FAKE, ROOT, TARGETS, UNDER_QEMU, Report, environment, execute

PACKAGES = Path(os.environ.get("JITPROBE_PACKAGES", ""))
MAMBA = shutil.which("micromamba")
NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
# Each gets the package as $0, an empty folder to work in, and leaves the prefix in ./usr.
INSTALLS = {
    "*.tar.gz": 'mkdir usr && tar xf "$0" -C usr --strip-components=1',
    "*.deb": 'dpkg-deb -x "$0" .',
    "*.rpm": 'rpm2cpio "$0" | cpio -id --quiet',
    "conda/*/*.conda": f'{MAMBA} create -y -q --offline -r "$PWD/mamba" -p "$PWD/usr" "$0"',
    "*.whl": f'{sys.executable} -m venv usr && usr/bin/pip install -q --no-index "$0"',
}


class Home:
    """A folder outside the checkout, whose user can read nothing of ours but copies."""

    def __init__(self, folder):
        self.folder = folder
        self.prefix = folder / "usr"
        folder.chmod(0o777)

    def execute(self, *command, **variables):
        own = {"HOME": self.folder, "XDG_CACHE_HOME": None, "PATH": "/usr/bin:/bin"}
        own |= dict.fromkeys(["CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "LD_LIBRARY_PATH"])
        # The root of the namespace that qemu runs in is the ordinary user who made it.
        as_user = NOBODY if os.geteuid() == 0 and not UNDER_QEMU else []
        # The variables are for the command alone, since they may name another libc.
        settings = [f"{name}={value}" for name, value in variables.items()]
        return execute(
            *as_user, "env", *settings, *command, cwd=self.folder, env=environment(**own)
        )

    def copy(self, source, name=""):
        target = self.folder / (name or source.name)
        target.parent.mkdir(parents=True, exist_ok=True)
        return Path(shutil.copy(source, target))

    def install(self, pattern):
        (package,) = PACKAGES.glob(pattern)
        result = self.execute("bash", "-ec", INSTALLS[pattern], self.copy(package))
        assert result.returncode == 0, result.stderr
        for file in [FAKE / "fake_app", TARGETS / "tls_64k", *FAKE.glob("*.so*")]:
            self.copy(file, f"fake/{file.name}")
        for file in TARGETS.glob("libtls_*.so"):
            self.copy(file, f"fake/{file.name}")
        ptx = ".version 8.0\n.target sm_75\n// compile_ms=150\n.visible .entry kernel() { ret; }\n"
        (self.folder / "kernel.ptx").write_text(ptx)


@pytest.fixture(scope="module")
def installed():
    """Gives the Home in which the package with that pattern is installed."""
    if "JITPROBE_PACKAGES" not in os.environ:
        pytest.skip("needs the packages; scripts/portable-test runs it")
    homes = {}

    def home_with(pattern):
        if pattern not in homes:
            homes[pattern] = Home(Path(tempfile.mkdtemp(prefix="jitprobe-user-")))
            homes[pattern].install(pattern)
        return homes[pattern]

    yield home_with
    for home in homes.values():
        shutil.rmtree(home.folder)


class System:
    """An installation and the fake programs, started by one release of glibc."""

    def __init__(self, home, glibc):
        self.home = home
        self.jitprobe = home.prefix / "bin/jitprobe"
        self.libraries = [home.folder / "fake"]
        self.loader = None
        if glibc == "host":
            return
        folder = BUILD / "loaders" / glibc
        if not folder.exists():
            pytest.skip(f"needs glibc {glibc}")
        for name in ("libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0", "librt.so.1"):
            home.copy(folder / name, f"{glibc}/{name}")
        (loader,) = folder.glob("ld-linux*")
        self.loader = home.copy(loader, f"{glibc}/{loader.name}")
        self.libraries.append(self.loader.parent)
        self.jitprobe = self.adopt(self.jitprobe)

    def adopt(self, program):
        """A copy beside it that this system's loader starts."""
        if self.loader is None:
            return program
        copy = program.with_name(f"{program.name}-{self.loader.parent.name}")
        changes = ["--set-interpreter", self.loader, "--set-rpath", self.loader.parent]
        assert execute("patchelf", *changes, "--output", copy, program).returncode == 0
        return copy

    def execute(self, *command, **variables):
        path = ":".join(map(str, self.libraries))
        return self.home.execute(*command, LD_LIBRARY_PATH=path, **variables)

    def diagnose(self, *flags, **variables):
        app = self.adopt(self.home.folder / "fake/fake_app")
        steps = ["init", "run", "kernel.ptx"]
        flags += ("--no-samples",) if UNDER_QEMU else ()
        cache = tempfile.mktemp(dir=self.home.folder)
        result = self.execute(
            *[self.jitprobe, "-q", "--json", "-", *flags, "--", app, *steps],
            CUDA_CACHE_PATH=cache,
            **variables,
        )
        assert (result.returncode, result.stderr) == (0, "")
        report = Report(json.loads(result.stdout))
        assert ("jit", "kernel.ptx") in report.blamed
        assert report.seconds("jit-compile", "kernel.ptx") >= 0.15
        return report


AUDITING = ["2.28", "2.34", "host"]


@pytest.mark.parametrize("glibc", AUDITING)
@pytest.mark.parametrize("package", INSTALLS)
def test_a_package_diagnoses_a_program(installed, package, glibc):
    report = System(installed(package), glibc).diagnose()
    assert (report["sources"], report["complete"], report["notes"]) == (["loader"], True, [])
    # The probe can only tell who asked if its unwinder works there.
    assert os.path.basename(report["requests"][0]["caller"]).startswith("fake_app")


@pytest.mark.parametrize("glibc", [*AUDITING, "2.31"])
def test_a_program_with_much_static_tls_runs_as_it_does_alone(installed, glibc):
    system = System(installed("*.tar.gz"), glibc)
    program = system.adopt(system.home.folder / "fake/tls_64k")
    alone, probed = system.execute(program), system.execute(system.jitprobe, "-q", "--", program)
    assert (probed.returncode, probed.stderr) == (alone.returncode, alone.stderr) == (0, "")
    assert re.sub("tunables .*", "", probed.stdout) == re.sub("tunables .*", "", alone.stdout)


def test_cupti_records_where_the_loader_cannot_audit(installed):
    system = System(installed("*.tar.gz"), "2.31")
    report = system.diagnose()
    assert report["sources"] == ["cupti"]
    assert "failed a trial of rtld-audit" in " ".join(report["notes"])


def test_cupti_records_a_program_that_brings_such_a_loader(installed):
    home = installed("*.tar.gz")
    system = System(home, "2.31")
    # As in a container, only the program has the old libc.
    system.libraries.pop()
    inside = ["env", f"LD_LIBRARY_PATH={home.folder}/fake:{system.loader.parent}"]
    command = [*inside, system.adopt(home.folder / "fake/fake_app"), "init", "run", "kernel.ptx"]
    result = system.execute(home.prefix / "bin/jitprobe", "-q", "--json", "-", "--", *command)
    assert (result.returncode, result.stderr) == (0, "")
    report = Report(json.loads(result.stdout))
    assert [process["sources"] for process in report["processes"]] == [["cupti"]]
    assert ("jit", "kernel.ptx") in report.blamed


def old_image(engines, glibc):
    """With that release's own loader and libraries, and the fake programs."""
    folder = BUILD / "loaders" / glibc
    if not folder.exists() or UNDER_QEMU:
        pytest.skip(f"needs glibc {glibc} for this processor")

    def fill(root):
        for place in ("lib64", "driver"):
            (root / place).mkdir()
        (root / "lib").mkdir()
        (root / "lib/x86_64-linux-gnu").symlink_to("/lib64")
        for name in ("libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0", "librt.so.1"):
            shutil.copy(folder / name, root / "lib64")
        shutil.copy(folder / "ld-linux-x86-64.so.2", root / "lib64")
        for file in [FAKE / "fake_app", *FAKE.glob("*.so*")]:
            shutil.copy(file, root / "driver")
        (root / "driver/kernel.ptx").write_text(SLOW_PTX)

    return engines.image(fill, CMD=["/driver/fake_app", "init", "run", "/driver/kernel.ptx"])


@pytest.mark.parametrize("glibc, source", [("2.28", "loader"), ("2.31", "cupti")])
def test_a_package_records_in_an_old_image(installed, engines, glibc, source):
    command = ["podman", "run", "--rm", "--read-only", old_image(engines, glibc)]
    program = installed("*.tar.gz").prefix / "bin/jitprobe"
    result = engines.execute(program, "-q", "--json", "-", "--", *command)
    assert (result.returncode, result.stderr) == (0, "")
    report = Report(json.loads(result.stdout))
    assert ("jit", "kernel.ptx") in report.blamed and report["sources"] == [source]


def test_a_source_build_that_is_too_new_for_the_image_names_the_packages(installed, engines):
    if not (ROOT / "build/jitprobe").exists():
        pytest.skip("needs the source build")
    command = ["podman", "run", "--rm", old_image(engines, "2.28")]
    result = engines.execute(ROOT / "build/jitprobe", "-q", "--json", "-", "--", *command)
    assert (result.returncode, result.stderr) == (0, "")
    assert "wheel, tarball" in Report(json.loads(result.stdout)).finding("incomplete")["fix"]


def test_the_image_brings_a_jitprobe_that_runs(installed, engines, tmp_path):
    if UNDER_QEMU:
        pytest.skip("needs an engine for this processor")
    (archive,) = PACKAGES.glob("*.oci.tar")
    image = engines.podman("load", "--quiet", "--input", archive).split()[-1]
    tmp_path.chmod(0o777)
    engines.podman("run", "--rm", "-v", f"{tmp_path}:/.jitprobe", image)
    result = execute(tmp_path / "jitprobe", "-q", "--json", "-", "--", "true")
    assert json.loads(result.stdout)["sources"] == ["loader"]


def test_the_files_need_only_an_old_libc(installed):
    prefix = installed("*.tar.gz").prefix
    files = [prefix / "bin/jitprobe", *prefix.glob("lib/jitprobe/*")]
    assert len(files) == (7 if UNDER_QEMU else 8)
    for file in files:
        dynamic = execute("readelf", "--dynamic", "--version-info", file).stdout
        needed = re.findall(r"Shared library: \[(.*?)[.]so", dynamic)
        assert all(re.fullmatch("lib(c|m|dl|pthread|rt)|ld-linux.*", name) for name in needed)
        assert max(map(int, re.findall(r"GLIBC_2[.](\d+)", dynamic)), default=0) <= 28
        assert set(re.findall(r"Library r\w+: \[(.*)\]", dynamic)) <= {"$ORIGIN"}
    licences = {file.name for file in prefix.glob("share/doc/jitprobe/licenses/*")}
    assert licences >= {"elfutils", "nettle", "libarchive", "fmt", "LGPL-3"}


@pytest.mark.parametrize(
    ("package", "cupti", "ptxas"),
    [
        ("*.whl", "SITE/nvidia/cuda_cupti/lib", "SITE/nvidia/cuda_nvcc/bin"),
        ("*.whl", "SITE/nvidia/cu13/lib", "SITE/nvidia/cu13/bin"),
        ("conda/*/*.conda", "lib", "bin"),
    ],
)
def test_cupti_and_ptxas_are_found_in_the_environment(installed, package, cupti, ptxas):
    home = installed(package)
    site = "lib/python{}.{}/site-packages".format(*sys.version_info)
    library = home.prefix / cupti.replace("SITE", site) / "libcupti.so.13"
    compiler = home.prefix / ptxas.replace("SITE", site) / "ptxas"
    for path in (library, compiler):
        path.parent.mkdir(parents=True, exist_ok=True)
    (home.folder / "fake/libcupti.so").rename(library)
    compiler.write_text('#!/bin/sh\necho "release 99.0, V99.0.0"; exit 1\n')
    compiler.chmod(0o755)
    try:
        system = System(home, "host")
        assert system.diagnose("--source", "cupti")["sources"] == ["cupti"]
        assert str(library) in system.execute(system.jitprobe, "doctor", "--full").stdout
        repro = system.execute(
            system.jitprobe, "repro", "kernel.ptx", "-o", tempfile.mktemp(dir=home.folder)
        )
        assert "V99.0.0" in repro.stdout
    finally:
        library.rename(home.folder / "fake/libcupti.so")
        compiler.unlink()
