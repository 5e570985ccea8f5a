"""What the CUPTI source shows where it gets nothing from CUPTI."""

import os
import subprocess

import pytest
from harness import FAKE, TARGETS, jitprobe

pytestmark = pytest.mark.cupti
SILENT = {"FAKE_CUPTI": "silent", "FAKE_COMPILER_SPINS": 1}
# As on Windows. Samples would tell by themselves what the process is busy with.
ALONE = {"flags": ["--no-samples"], "source": "cupti", **SILENT}


def test_a_compile_lasts_from_the_compilers_load_to_the_caches_gain(fake):
    steps = ["init", "sleep", 600, "run", fake.ptx(compile_ms=500), "sleep", 600]
    report = fake.run(*steps, **ALONE).report
    assert report.ids == {"jit", "cache-cold", "incomplete"}
    assert 0.2 < report.seconds("jit-compile") <= report["total_seconds"] - 1.1
    assert report.finding("jit")["basis"] == "inferred"
    notes = " ".join(report["notes"])
    assert "loaded libnvidia-ptxjitcompiler" in notes and "gained 1 entry" in notes


def test_a_program_can_start_the_watch_where_the_driver_loads_no_injection(fake):
    steps = ["putenv", "CUDA_CACHE_DISABLE=1", "init", "run", fake.ptx(compile_ms=500)]
    prefix = ["env", f"LD_PRELOAD={TARGETS / 'libwatching.so'}"]
    report = fake.run(*steps, prefix=prefix, FAKE_DEBUGGED=1, **ALONE).report
    assert report.ids == {"jit", "cache-disabled", "incomplete"}


def test_with_the_cache_off_it_lasts_while_the_process_is_busy(fake):
    steps = ["init", "run", fake.ptx(compile_ms=800), "sleep", 1000]
    report = fake.run(*steps, CUDA_CACHE_DISABLE=1, **ALONE).report
    assert report.ids == {"jit", "cache-disabled", "incomplete"}
    assert 0.3 < report.seconds("jit-compile") <= report["total_seconds"] - 0.8


def test_an_entry_that_another_program_writes_meanwhile_is_not_blamed(fake):
    other = f"env -u CUDA_INJECTION64_PATH {fake.app} init run {fake.ptx()}"
    report = fake.run("init", "system", other, **ALONE).report
    assert "jit" not in report.ids and report.seconds("jit-compile") == 0


def test_a_compiler_that_is_only_loaded_is_no_compile(fake):
    steps = ["init", "dlopen", FAKE / "libnvidia-ptxjitcompiler.so.1", "spin", 400]
    report = fake.run(*steps, **ALONE).report
    assert (report.ids, report["jit"]) == ({"incomplete"}, "unknown")


def test_a_later_run_adds_nothing_to_a_launch_from_an_ide(fake):
    trace = fake.folder / "ide.jitprobe"
    lines = jitprobe("env", "-o", trace, "--source", "cupti", env=fake.env()).stdout
    launch = ["bash", "-c", lines + '"$@"', "bash", fake.app, "init", "run", fake.ptx()]
    subprocess.run(launch, env=fake.env(**SILENT), check=True)
    (own,) = fake.cache.glob("0/0/*")
    later = own.with_name("later")
    later.write_bytes(own.read_bytes())
    os.utime(later, (own.stat().st_mtime + 60,) * 2)
    assert "gained 1 entry" in " ".join(fake.ask("report", trace)["notes"])


def test_a_program_that_forks_all_the_while_is_not_held_up(fake):
    steps = [
        "init",
        *["system", "true", "sleep", 5] * 40,
        "fork",
        "dlopen",
        FAKE / "libcusolver.so",
    ]
    assert fake.run(*steps, **ALONE).status == 0
