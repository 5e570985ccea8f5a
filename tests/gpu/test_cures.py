"""`warm`, `doctor` and `cache` on the real driver."""

import os
import random
import shutil
import signal
import subprocess
import time
from pathlib import Path

import many_modules
import pytest
from harness import JITPROBE, environment, execute, jitprobe, json_of

pytestmark = pytest.mark.gpu

MODULES = 12


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    """A program whose entries are all compressed, and what it prints."""
    folder = tmp_path_factory.mktemp("many")
    program = many_modules.build(folder, MODULES, 5, "-Xfatbin", "-compress-all")
    return program, execute(program, env=environment(CUDA_CACHE_DISABLE=1)).stdout


def warm(cache, *arguments, **options):
    warming = json_of("warm", *arguments, env=environment(CUDA_CACHE_PATH=cache), **options)
    return [module["state"] for module in warming["modules"]]


def assert_compiles_nothing(run):
    print(run.stderr)
    assert run.status == 0
    assert run.report.seconds("jit-compile") == run.report.seconds("cache-write") == 0
    assert run.report.seconds("cache-read") > 0


@pytest.mark.parametrize("loading", ["LAZY", "EAGER"])
@pytest.mark.parametrize(
    "command",
    ["./ptx_app launch", "./mixed_app launch linked", "./relocatable_ptx_app launch", "many"],
)
def test_the_first_start_after_warm_compiles_nothing(
    start, programs, many, tmp_path, command, loading
):
    words = [many[0]] if command == "many" else command.split()
    assert set(warm(tmp_path / "cache", words[0], cwd=programs)) == {"compiled"}
    assert_compiles_nothing(
        start(words, CUDA_CACHE_PATH=tmp_path / "cache", CUDA_MODULE_LOADING=loading)
    )
    assert set(warm(tmp_path / "cache", words[0], cwd=programs)) == {"was-cached"}


@pytest.mark.parametrize(
    "command",
    [
        "./native_app dlopen ./libptx.so",
        "./driver_app cuModuleLoad kernels.ptx own_kernel",
        "./relocatable_ptx_app launch",
    ],
)
def test_a_cache_filled_from_a_trace_works_as_a_copy(start, tmp_path, command):
    trace = start(command, CUDA_CACHE_DISABLE=1).trace
    assert warm("/dev/null/unused", "--from", trace, "--cache", tmp_path / "built") == ["compiled"]
    assert_compiles_nothing(
        start(command, CUDA_CACHE_PATH=shutil.copytree(tmp_path / "built", tmp_path / "shipped"))
    )


def test_two_at_once_leave_a_whole_cache(start, many, tmp_path):
    env = environment(CUDA_CACHE_PATH=tmp_path / "cache")
    both = [subprocess.Popen([JITPROBE, "warm", many[0]], env=env) for _ in range(2)]
    assert [process.wait() for process in both] == [0, 0]
    run = start([many[0]], CUDA_CACHE_PATH=tmp_path / "cache")
    assert_compiles_nothing(run)
    assert (run.stdout, json_of("cache", env=env)["cache"]["entries"]) == (many[1], MODULES + 1)


def kill_warm(program, cache, is_time):
    env = environment(CUDA_CACHE_PATH=cache)
    with subprocess.Popen(
        [JITPROBE, "warm", "-q", program], env=env, start_new_session=True
    ) as process:
        while not is_time() and process.poll() is None:
            pass
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)


@pytest.mark.parametrize("seed", range(12))
def test_a_killed_warm_leaves_a_cache_that_works(start, many, tmp_path, seed):
    # Even seeds strike as the driver opens an entry to write it, and odd ones at any time.
    cache, moment = tmp_path / "cache", time.monotonic() + random.Random(seed).uniform(0, 0.8)
    kill_warm(
        many[0],
        cache,
        lambda: time.monotonic() > moment if seed % 2 else len(list(cache.glob("*/*/*"))) > seed,
    )
    entries = json_of("cache", env=environment(CUDA_CACHE_PATH=cache))["entries"]
    print(
        "left",
        len(entries),
        "entries, of which cut:",
        sum(not entry["readable"] for entry in entries),
    )
    assert seed % 2 or entries
    assert execute(many[0], env=environment(CUDA_CACHE_PATH=cache)).stdout == many[1]
    assert_compiles_nothing(start([many[0]], CUDA_CACHE_PATH=cache))


@pytest.mark.parametrize(
    ("pattern", "size"), [("index", 0), ("index", 10), ("index", 40), ("*/*/*", 0), ("*/*/*", 4096)]
)
def test_warm_mends_a_file_that_a_kill_has_cut(start, many, tmp_path, pattern, size):
    cache = tmp_path / "cache"
    warm(cache, many[0])
    os.truncate(next(cache.glob(pattern)), size)
    print(warm(cache, many[0]))
    run = start([many[0]], CUDA_CACHE_PATH=cache)
    assert_compiles_nothing(run)
    assert run.stdout == many[1]


def test_the_ptx_limit_is_the_version_that_loads_while_the_next_does_not(start, programs, tmp_path):
    checkup = json_of("doctor")
    print(jitprobe("doctor").stdout)
    newest = jitprobe("doctor", "--max-ptx").stdout.strip()
    assert newest == checkup["max_ptx"] == json_of("inspect", programs / "ptx_app")["newest_ptx"]
    major, minor = newest.split(".")
    for version, ids in (
        (newest, {"jit", "cache-cold"}),
        (f"{major}.{int(minor) + 1}", {"ptx-too-new"}),
    ):
        path = tmp_path / "trial.ptx"
        path.write_text(
            (programs / "kernels.ptx").read_text().replace(".version ", f".version {version} // ")
        )
        assert start(["./driver_app", "cuModuleLoad", path, "own_kernel"]).report.ids == ids
    assert checkup["next_ptx_error"] == 222
    assert checkup["gpus"][0]["arch"] in checkup["targets"]
    assert checkup.ids == set()


def test_doctor_without_a_gpu_or_the_jit_compiler(programs):
    assert json_of("doctor", env=environment(CUDA_VISIBLE_DEVICES="")).ids == {"driver-failed"}
    broken = environment(LD_LIBRARY_PATH=programs / "broken_compiler")
    assert json_of("doctor", env=broken).ids == {"no-jit-compiler"}


def test_cache_tells_whose_entries_are_whose(start, programs, tmp_path):
    cache = tmp_path / "cache"
    start("./mixed_app linked dlopen ./libother_ptx.so", CUDA_CACHE_PATH=cache)
    print(jitprobe("cache", "--cache", cache).stdout)
    entries = json_of("cache", "--cache", cache, programs / "mixed_app")["entries"]
    found = sorted((len(e["kernels"]), [Path(o).name for o in e["owners"]]) for e in entries)
    assert found == [(2, ["libptx.so"]), (3, [])]


def test_an_entry_with_another_drivers_date_is_stale(start, programs, tmp_path):
    cache, command = tmp_path / "cache", "./driver_app cuModuleLoad kernels.ptx own_kernel"
    start(command, CUDA_CACHE_PATH=cache)
    if "JITPROBE_RECORD" in os.environ:
        shutil.copytree(cache, Path(os.environ["JITPROBE_RECORD"]) / "cache", dirs_exist_ok=True)
        shutil.copy(programs / "kernels.ptx", Path(os.environ["JITPROBE_RECORD"]) / "cached.ptx")
    (entry,) = cache.glob("*/*/*")
    content = entry.read_bytes()
    entry.with_name("0" * 14).write_bytes(content[:28] + b"Jan 15 2025" + content[39:])
    entry.unlink()
    time.sleep(0.05)
    assert start(command, CUDA_CACHE_PATH=cache).report.ids == {"jit", "cache-stale"}
