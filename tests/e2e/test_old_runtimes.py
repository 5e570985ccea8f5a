"""A runtime that loads modules through private entry points, as those of CUDA 10 and 11 do."""

import json

import pytest
from harness import FAKE, PROGRAMS, report_of
from test_diagnosis import each_source

pytestmark = pytest.mark.nvcc

APP = [PROGRAMS / "old_runtime_app", FAKE / "libcudart.so", "launch"]
WITH_LIBRARY = [*APP, "dlopen", PROGRAMS / "libold_kernels.so"]
BOTH_FILES = {("jit", "old_runtime_app"), ("jit", "libold_kernels.so")}


@pytest.fixture
def start(fake):
    def start_command(command, source="loader", flags=(), **variables):
        variables.setdefault("FAKE_COMPILE_MS", 120)
        return fake.run_command(command, ["--source", source, *flags], **variables)

    return start_command


@each_source
def test_each_file_is_named_on_a_cold_start_and_on_a_warm_one(start, source):
    cold, warm = start(WITH_LIBRARY, source).report, start(WITH_LIBRARY, source).report
    assert cold.blamed == BOTH_FILES | {("cache-cold", "cache")}
    assert warm.blamed == BOTH_FILES
    assert cold.seconds("jit-compile", "libold_kernels.so") >= 0.12
    assert warm.seconds("jit-compile") == 0
    for report, phrase in ((cold, "compiled 2 kernels"), (warm, "from its cache")):
        assert not any("disagree" in note for note in report["notes"])
        for finding in (each for each in report["findings"] if each["id"] == "jit"):
            assert finding["fix_commands"] == ["-gencode arch=compute_90,code=sm_90"]
            assert finding["basis"] == "observed" and phrase in finding["evidence"]


def test_the_text_of_a_warm_start_has_the_file_and_the_fix(start):
    start(APP)
    text = start(APP).stderr
    assert f"File: {APP[0]}" in text and "-gencode arch=compute_90,code=sm_90" in text
    assert "Minor" not in text


@each_source
def test_the_file_is_named_with_the_cache_off(start, source):
    report = start(APP, source, CUDA_CACHE_DISABLE=1).report
    assert report.blamed == {("jit", "old_runtime_app"), ("cache-disabled", "CUDA_CACHE_DISABLE")}
    assert report.finding("jit")["basis"] == "inferred"


def test_the_loader_tells_two_files_apart_with_the_cache_off(start):
    assert start(WITH_LIBRARY, CUDA_CACHE_DISABLE=1).report.blamed >= BOTH_FILES


@pytest.mark.cupti
def test_cupti_alone_names_the_candidates_that_it_cannot_tell_apart(start):
    finding = start(WITH_LIBRARY, "cupti", CUDA_CACHE_DISABLE=1).report.finding("jit")
    assert finding["owner"] == "unknown"
    assert (
        "libold_kernels.so and " in finding["evidence"] and "old_runtime_app" in finding["evidence"]
    )


def test_a_compile_that_is_cut_off_names_its_file(start):
    run = start(APP, flags=["--timeout", "700ms"], FAKE_COMPILE_MS=60_000)
    assert "It timed out while compiling PTX from old_runtime_app" in run.stderr
    assert run.report.blamed == {("jit", "old_runtime_app")}


def test_a_cache_entry_overrules_a_wrong_guess(start):
    run = start(WITH_LIBRARY)
    records = [json.loads(line) for line in run.trace.read_text().splitlines()]
    guesses = [record for record in records if "image" in record]
    assert guesses
    for record in guesses:
        record["image"] = "/wrong/libguess.so"
    run.trace.write_text("".join(json.dumps(record) + "\n" for record in records))
    assert report_of(run.trace).blamed == run.report.blamed


def test_warm_finds_the_modules_of_such_a_run(fake, start):
    trace = start(WITH_LIBRARY, CUDA_CACHE_DISABLE=1).trace
    warming = fake.ask("warm", "--from", trace)
    assert len(warming["modules"]) == 2
