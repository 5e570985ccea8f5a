"""Starts under Apptainer, whose programs share the machine's network and mostly its pids."""

import os

import pytest
from engines import fill_with_shell, quietly
from harness import ROOT, compare, environment, execute, run

APP = "/app/contained"
JIT = ["init", "run", "/app/slow.ptx"]
# As root, it would ask for every capability, which few test machines have.
APPTAINER = ["apptainer", "--silent"]
OPTIONS = ["--userns", "--no-home", "--pwd", "/app"]


@pytest.fixture
def env(tmp_path):
    return environment(
        PATH=f"{ROOT}/.toolchain/apptainer/bin:{os.environ['PATH']}", TMPDIR=tmp_path
    )


@pytest.fixture
def image(tmp_path, env):
    root = tmp_path / "image"
    fill_with_shell(root)
    for name in (".singularity.d/env", "etc", "proc", "sys", "dev", "tmp", "var/tmp"):
        (root / name).mkdir(parents=True)
    # Apptainer applies --env only in an image that has these scripts, as each that it builds does.
    (root / ".singularity.d/env/90-environment.sh").touch()
    (root / ".singularity.d/env/99-base.sh").touch()
    script = root / ".singularity.d/runscript"
    script.write_text('#!/bin/sh\nLD_LIBRARY_PATH=/driver exec /app/fake_app "$@"\n')
    script.chmod(0o755)
    trial = execute("env", *APPTAINER, "exec", *OPTIONS, root, APP, env=env)
    if trial.returncode != 0:
        pytest.skip(f"apptainer cannot run a container here: {trial.stderr.strip()[-200:]}")
    return root


@pytest.mark.parametrize("options", [[], ["--containall"], ["-p", "--no-init"]])
@pytest.mark.parametrize("steps", [["reap", "echo", "exit", "3"], ["crash"]])
def test_it_behaves_as_it_does_bare(image, env, options, steps):
    command = [*APPTAINER, "exec", *OPTIONS, *options, image, APP, *steps]
    bare, probed = (
        execute("env", *prefix, *command, env=env, input="a line\n") for prefix in ([], quietly())
    )
    assert "argument [" in bare.stdout
    assert (probed.stdout, probed.stderr, probed.returncode) == (
        bare.stdout,
        bare.stderr,
        bare.returncode,
    )


@pytest.mark.parametrize("options", [[], ["--containall"]])
def test_a_planted_cause_is_named_in_its_terms(image, env, options, tmp_path):
    command = [*APPTAINER, "run", *OPTIONS, *options, "--env", "CUDA_CACHE_DISABLE=1", image, *JIT]
    report = run(tmp_path, command, env=env).report
    assert (report["outcome"], report["program_name"], report["complete"]) == (
        "ready",
        "fake_app",
        True,
    )
    assert "take CUDA_CACHE_DISABLE out of your command" in report.finding("cache-disabled")["fix"]
    assert "1 kernel" in report.finding("jit")["evidence"]
    assert [path.name[:8] for path in tmp_path.glob("jitprobe-*/*")] == ["programs"]


def test_a_container_without_the_driver_is_told_its_option(image, env, tmp_path):
    report = run(
        tmp_path, [*APPTAINER, "exec", *OPTIONS, image, "/app/fake_app", "init"], env=env
    ).report
    assert report.finding("container-without-gpu")["fix_commands"] == ["--nv"]


def test_compare_runs_its_variants_there(image, env):
    command = [*APPTAINER, "run", *OPTIONS, image, *JIT]
    result = compare(command, "--only", "cold,warm", "--runs", "1", env=env)
    assert (
        result.variant("cold").seconds("jit-compile")
        > 0
        == result.variant("warm").seconds("jit-compile")
    )
