"""The command that `no-bytecode` prints for an image."""

import shutil

import pytest
from harness import execute
from mock_packages import MockProgram

SLOW_TO_COMPILE = "f = 1\n" + "if not f: print([f + 1, {f: (2, f)}])\n" * 50_000


@pytest.mark.parametrize("forbidden", [1, None], ids=["forbidden", "written"])
def test_it_reaches_into_packages_and_outlives_a_file_that_is_no_python(tmp_path, forbidden):
    program = MockProgram(tmp_path)
    program.add("big.inner.deep.f", SLOW_TO_COMPILE + "import time; time.sleep(0.3)").write("")
    (program.packages / "big/template.py").write_text("{% no python %}")
    finding = program.report(PYTHONDONTWRITEBYTECODE=forbidden).finding("no-bytecode")
    assert "UV_COMPILE_BYTECODE=1" in finding["alternative" if forbidden else "fix"]
    (command,) = [finding["alternative_command"]] if forbidden else finding["fix_commands"]

    shutil.rmtree(program.packages / "big/inner/__pycache__", ignore_errors=True)
    assert execute("sh", "-ec", command, env=program.env(PYTHONDONTWRITEBYTECODE=1)).returncode == 0
    assert "no-bytecode" not in program.report(PYTHONDONTWRITEBYTECODE=1).ids


def test_it_leaves_out_the_modules_that_the_run_writes(tmp_path):
    program = MockProgram(tmp_path).add("big.f", SLOW_TO_COMPILE + "import time; time.sleep(0.3)")
    generated = program.script.with_name("generated.py")
    program.write(
        f"""
        with open("{generated}", "w") as file: file.write("import time; time.sleep(0.3)")
        import importlib; importlib.invalidate_caches(); import generated"""
    )
    finding = program.report(PYTHONDONTWRITEBYTECODE=None).finding("no-bytecode")
    assert str(program.packages) in finding["fix_commands"][0] and "generated" not in str(finding)
