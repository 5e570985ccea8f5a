"""What `bake` wrote, on the real driver."""

import os

import pytest
from bakes import KINDS, bake, made_and_baked, tool, without_jit
from harness import PROGRAMS, environment, execute, run

pytestmark = pytest.mark.gpu


# With a real driver, the fully static program crashes even as nvcc built it.
@pytest.mark.parametrize("flags", ["", "--drop-ptx", "--prune"])
@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "static"])
def test_a_baked_program_computes_the_same_bits_without_jit(tmp_path, gpu, kind, flags):
    path, baked = made_and_baked(kind, tmp_path, *flags.split(), gpu=gpu)
    original, app = (KINDS[kind].to_program(each) for each in (path, baked))
    expected = tool(original, env=environment(CUDA_CACHE_DISABLE=1))
    assert expected.startswith("error 0\n")
    assert tool(original, env=without_jit(tmp_path / "cache", "LAZY")) != expected
    for loading in ("LAZY", "EAGER"):
        assert tool(app, env=without_jit(tmp_path / "cache", loading)) == expected
    assert not list(tmp_path.glob("cache/*/*/*"))


@pytest.mark.parametrize("name", ["kernels.ptx", "kernels.fatbin"])
def test_a_baked_image_loads_without_jit(tmp_path, gpu, name):
    bake(PROGRAMS / name, tmp_path / "baked", gpu=gpu)
    for image, works in ((PROGRAMS / name, False), (tmp_path / "baked", True)):
        command = [PROGRAMS / "driver_app", "cuModuleLoad", image, "own_kernel"]
        result = execute(*command, env=without_jit(tmp_path / "cache", "LAZY"))
        assert (result.returncode == 0) == works


def test_the_printed_line_removes_the_finding(tmp_path):
    app = KINDS["pie"].make(tmp_path)
    env = environment(CUDA_CACHE_PATH=tmp_path / "cold")
    line = run(tmp_path, [app], env=env).report.finding("jit")["bake_command"]
    tool("bash", "-c", line, env=environment(PATH=f"{PROGRAMS.parents[2]}:{os.environ['PATH']}"))
    assert "jit" not in run(tmp_path, [app], env=env).report.ids
