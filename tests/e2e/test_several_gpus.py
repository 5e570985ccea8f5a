"""Machines of two and of eight GPUs, as the fake driver plays them."""

import pytest
from harness import with_fix
from plain_containers import built_for

each_source = pytest.mark.parametrize(
    "source", ["loader", pytest.param("cupti", marks=pytest.mark.cupti)]
)
TWO = {"FAKE_GPUS": 2, "FAKE_CAPABILITY": "80,90"}
EIGHT = {"FAKE_GPUS": 8, "FAKE_CAPABILITY": "80,80,80,80,90", "FAKE_GPU_INIT_MS": 260}


def fatbin(fake, name, *archs):
    path = fake.folder / f"{name}.fatbin"
    path.write_bytes(built_for(*archs, compile_ms=30, name=name))
    return path


def flags_by_file(report):
    return {
        found["owner"].rpartition("/")[2]: found["fix_commands"]
        for found in report["findings"]
        if found["id"] == "jit"
    }


def gencode(*archs):
    return [" ".join(f"-gencode arch=compute_{arch},code=sm_{arch}" for arch in archs)]


@each_source
def test_each_file_gets_the_flag_of_the_gpu_that_it_ran_on(fake, source):
    steps = ["init", "run", fatbin(fake, "first"), "gpu", 1, "run", fatbin(fake, "second")]
    report = fake.run(*steps, source=source, **TWO).report
    assert flags_by_file(report) == {"first.fatbin": gencode(80), "second.fatbin": gencode(90)}


@each_source
def test_a_file_that_ran_on_both_gets_the_flags_that_it_lacks(fake, source):
    files = ["run", fatbin(fake, "neither"), "run", fatbin(fake, "ampere", 80)]
    report = fake.run("init", *files, "gpu", 1, *files, source=source, **TWO).report
    assert flags_by_file(report) == {
        "neither.fatbin": gencode(80, 90),
        "ampere.fatbin": gencode(90),
    }


@each_source
def test_code_that_is_missing_only_for_an_unused_gpu_is_no_finding(fake, source):
    report = fake.run("init", "run", fatbin(fake, "ampere", 80), source=source, **TWO).report
    assert (report.ids, report["jit"]) == (set(), "none")


@each_source
def test_the_gpus_that_are_never_used_are_named_and_hiding_them_helps(fake, source):
    image = fatbin(fake, "ampere", 80)
    command = [fake.app, "init", "run", image, "gpu", 1, "run", image]
    slow = fake.run_command(command, ["--source", source], **EIGHT).report
    finding = slow.finding("slow-driver-init")
    assert finding["fix_commands"] == ["export CUDA_VISIBLE_DEVICES=0,1"]
    assert "8 visible GPUs, and the program never used 6" in finding["evidence"]
    assert fake.run_command(with_fix(finding, command), **EIGHT).report.ids == set()


def test_the_line_keeps_the_users_own_numbers_and_says_that_they_change(fake):
    image = fatbin(fake, "hopper", 90)
    steps = ["init", "run", image, "gpu", 2, "run", image]
    report = fake.run(*steps, **EIGHT, CUDA_VISIBLE_DEVICES="7,6,5,4").report
    finding = report.finding("slow-driver-init")
    assert finding["fix_commands"] == ["export CUDA_VISIBLE_DEVICES=7,5"]
    assert "count them from 0" in finding["fix"]


def test_a_program_that_uses_every_gpu_is_not_told_to_hide_any(fake):
    image = fatbin(fake, "both", 80, 90)
    run = fake.run("init", "run", image, "gpu", 1, "run", image, **TWO, FAKE_GPU_INIT_MS=550)
    assert run.report.finding("slow-driver-init")["fix_commands"] == []
