"""Starts of programs that others wrote, as they were recorded on an H100 or an H200."""

import pytest
from harness import ROOT, report_of


def replay(name):
    folder = "examples" if name == "vllm" else "tests/fixtures/real"
    return report_of(ROOT / folder / f"{name}.jitprobe.gz")


def test_vllm_has_its_steps_by_process_and_fixes_that_need_no_edit():
    report = replay("vllm")
    steps = [(step["process"], step["name"]) for step in report["steps"]]
    importers = [process for process, name in steps if name == "imports"]
    assert importers == ["server", "model inspector", "engine"]
    assert steps[-1] == ("engine", "capturing CUDA graphs")
    assert report["findings"][0]["fix_commands"] == ["export VLLM_WORKER_MULTIPROC_METHOD=fork"]
    assert report.finding("slow-compile")["fix_commands"] == ["--enforce-eager"]
    assert any(cache["path"].endswith("/.cache/vllm") for cache in report["caches"])


def test_the_next_container_was_faster_by_what_the_recipe_promised():
    first, later = (
        report_of(ROOT / f"examples/{name}.jitprobe.gz") for name in ("container", "next_container")
    )
    saved = first["total_seconds"] - later["total_seconds"]
    assert first["container"]["cache_saves_seconds"] == pytest.approx(saved, rel=0.1)
    recipe = first["container"]["cache_commands"]
    assert len(recipe) == 4 and later["container"]["cache_commands"] == []
    about_caches = ("framework-cache", "runtime-compiler", "cache-ephemeral")
    advised = [found["fix_commands"] for found in first["findings"] if found["id"] in about_caches]
    assert set().union(*advised) == set(recipe)


def test_a_compile_in_the_first_request_has_its_line():
    finding = replay("recompiling-server").finding("later-stall")
    assert finding["later_seconds"] > 20 and finding["where"].endswith("serve.py:16")


def test_llama_is_still_starting_when_its_port_opens_and_will_need_jit():
    report = replay("llama-at-its-port")
    assert report["outcome"] == "still-starting"
    assert report.finding("jit")["owner"].endswith("libggml-cuda.so.0")


def test_the_ptx_that_openmm_makes_is_its_own_and_is_not_to_be_baked():
    finding = replay("openmm").finding("jit")
    assert finding["owner"].endswith("libOpenMMCUDA.so") and "bake_command" not in finding


def test_the_time_in_fftw_has_its_caller():
    finding = replay("gromacs").finding("slow-compute")
    assert "libfftw3f" in finding["evidence"] and "libgromacs" in finding["evidence"]
