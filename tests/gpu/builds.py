"""Builds of one program with different flags, for comparing `inspect` with the real driver."""

import json
import os
import shlex
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from harness import BUILD, ROOT, environment, execute, jitprobe

SOURCES = ROOT / "tests/gpu/programs"
FORCE = {"CUDA_FORCE_PTX_JIT": "1"}
DISABLE = {"CUDA_DISABLE_PTX_JIT": "1"}
EAGER = {"CUDA_MODULE_LOADING": "EAGER"}


def code(*targets):
    return " ".join(f"-gencode arch=compute_{t.split('_')[1]},code={t}" for t in targets)


@dataclass
class Build:
    flags: str
    variables: dict = field(default_factory=dict)
    other: str = ""  # The flags of a second object.
    link: str | None = None  # With these flags, the link is a step of its own.
    ptx: tuple = ()  # Of (architecture, version): a fat binary of PTX alone, in this order.


BUILDS = {
    "no flags": Build(""),
    **{
        f"arch {a}": Build(f"-arch=sm_{a}") for a in ("80", "89", "90", "90a", "100", "100f", "120")
    },
    "all-major": Build("-arch=all-major"),
    **{
        " ".join(targets): Build(code(*targets))
        for targets in [
            ["sm_75"],
            ["sm_89"],
            ["sm_90"],
            ["sm_90a"],
            ["sm_100a"],
            ["compute_75"],
            ["compute_90"],
            ["compute_90a"],
            ["compute_100"],
            ["compute_100f"],
            ["sm_86", "sm_100"],
            ["sm_90", "sm_90a"],
            ["sm_90a", "sm_90"],
            ["compute_90", "compute_90a"],
            ["compute_90a", "compute_90"],
            ["sm_90", "compute_90a"],
            ["compute_75", "compute_86", "compute_120"],
            ["compute_89", "compute_80"],
            ["sm_100", "compute_80"],
        ]
    },
    "debug": Build("-G " + code("sm_90")),
    "lineinfo": Build("-lineinfo " + code("sm_80", "compute_80")),
    "compress all": Build("-Xfatbin -compress-all " + code("sm_90")),
    "lz4": Build("--compress-mode=speed " + code("compute_80")),
    "plain": Build("-no-compress " + code("compute_80")),
    "forced": Build(code("sm_90", "compute_80"), FORCE),
    "forced without ptx": Build(code("sm_90"), FORCE),
    "disabled": Build(code("compute_80"), DISABLE),
    "disabled with machine code": Build("-arch=sm_90", DISABLE),
    "forced and disabled": Build("-arch=sm_90", {**FORCE, **DISABLE}),
    "stub": Build(code("sm_90"), link=""),
    "stub, eager": Build(code("sm_90"), EAGER, link=""),
    "one object for another gpu": Build(code("sm_90"), other=code("sm_75"), link=""),
    "one object without flags": Build(code("sm_90"), other="-O2", link=""),
    "rdc": Build("-rdc=true " + code("sm_90")),
    "rdc ptx": Build("-rdc=true " + code("compute_80")),
    "rdc older": Build("-rdc=true -arch=sm_80"),
    "rdc older without ptx": Build("-rdc=true " + code("sm_80")),
    "rdc forced": Build("-rdc=true -arch=sm_90", FORCE),
    "rdc linked for another gpu": Build("-rdc=true " + code("sm_80", "sm_90"), link=code("sm_80")),
    "rdc object dropped": Build(
        "-rdc=true " + code("sm_90"), other="-rdc=true " + code("sm_75"), link=code("sm_90")
    ),
    "new ptx": Build("", ptx=[(80, "9.1")]),
    "new ptx beside an older": Build("", ptx=[(75, "9.0"), (80, "9.1")]),
    "new ptx that loses": Build("", ptx=[(75, "9.1"), (80, "9.0")]),
    "equal ptx, new first": Build("", ptx=[(80, "9.1"), (80, "9.0")]),
    "equal ptx, new last": Build("", ptx=[(80, "9.0"), (80, "9.1")]),
}


def find_tool(name):
    cache = (BUILD / "CMakeCache.txt").read_text() if (BUILD / "CMakeCache.txt").exists() else ""
    found = [line.split("=")[1] for line in cache.splitlines() if line.startswith("JITPROBE_NVCC:")]
    return shutil.which(name, path=":".join([*map(os.path.dirname, found), os.environ["PATH"]]))


def nvcc(flags, *arguments, cwd):
    result = execute(find_tool("nvcc"), *shlex.split(flags), *arguments, cwd=cwd)
    assert result.returncode == 0, result.stderr


def make_fatbin(build, folder):
    images = []
    for number, (arch, version) in enumerate(build.ptx):
        path = folder / f"{number}.ptx"
        nvcc(f"-ptx -arch=compute_{arch}", SOURCES / "which_entry.cu", "-o", path, cwd=folder)
        lines = path.read_text().splitlines()
        lines = [f".version {version}" if x.startswith(".version") else x for x in lines]
        path.write_text("\n".join(lines) + "\n")
        images.append(f"--image3=kind=ptx,sm={arch},file={path}")
    result = execute(find_tool("fatbinary"), "-64", "--create=app", *images, cwd=folder)
    assert result.returncode == 0, result.stderr


def make(build, folder):
    """Builds FOLDER/app: a program, or a fat binary."""
    folder.mkdir()
    main = SOURCES / "which_entry.cu"
    if build.ptx:
        make_fatbin(build, folder)
    elif build.link is None:
        nvcc(build.flags, main, "-o", "app", cwd=folder)
    else:
        nvcc(build.flags, "-c", main, cwd=folder)
        if build.other:
            nvcc(build.other, "-c", "-DNAME=other", SOURCES / "kernels.cu", cwd=folder)
        nvcc(build.link, *sorted(folder.glob("*.o")), "-o", "app", cwd=folder)
    return folder / "app"


def make_all(folder):
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        folders = [folder / str(number) for number in range(len(BUILDS))]
        return dict(zip(BUILDS, pool.map(make, BUILDS.values(), folders)))


def observe(name, built):
    """What the driver does with a build. Only its own cache is asked whether it compiled."""
    build, path = BUILDS[name], built[name]
    cache = path.parent / "cache"
    command = [built["sm_90"], path] if build.ptx else [path]
    output = execute(*command, env=environment(CUDA_CACHE_PATH=cache, **build.variables)).stdout
    error, marker = map(int, output.split())
    return {"error": error, "compiled": any(cache.glob("*/*/*")), "ran": marker}


def check_prediction(name, built, observed, machine):
    env = environment(**BUILDS[name].variables)
    result = jitprobe("inspect", built[name], "--entries", "--json", "-", *machine, env=env)
    assert result.returncode == 0, result.stderr
    (file,) = json.loads(result.stdout)["files"]
    # The runtime reports a kernel that the device link dropped as not found.
    failures = {209: "no-image", 500: "no-image", 222: "ptx-too-new", 223: "jit-disabled"}
    success = "jit" if observed["compiled"] else "native"
    actual = failures[observed["error"]] if observed["error"] else success
    assert file["predictions"][0]["verdict"] == actual
    if not observed["error"] and not BUILDS[name].other:
        ran = "90a" if observed["ran"] == 1090 else observed["ran"]
        expected = f"compute_{ran}" if observed["compiled"] else f"sm_{ran}"
        assert expected in {entry["arch"] for entry in file["entries"] if entry["picked_for"]}


def toolkit_file(pattern):
    found = sorted(Path(find_tool("nvcc")).resolve().parent.parent.rglob(pattern))
    if not found:
        pytest.skip(f"needs {pattern}")
    return found[0]
