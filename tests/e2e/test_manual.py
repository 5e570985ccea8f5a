"""The README's commands work, and the manual knows what the program does."""

import re
import shlex
import shutil

import pytest
from harness import BUILD, JITPROBE, ROOT, execute, jitprobe

README = (ROOT / "README.md").read_text()
LINES = [
    line for block in re.findall(r"```sh\n(.*?)```", README, re.S) for line in block.splitlines()
]
COMMANDS = re.findall(r"^  ([a-z]+) ", jitprobe("--help").stdout if JITPROBE.exists() else "", re.M)
MANUAL = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))


def test_the_readmes_report_is_that_of_the_examples_trace():
    report = jitprobe("report", ROOT / "examples/slow_start.jitprobe").stdout
    assert report and report in README


def test_ci_runs_the_readmes_scripts():
    scripts = {line.split()[0] for line in LINES if line.startswith("scripts/")} - {
        "scripts/gpu-test"
    }
    assert scripts == set((ROOT / ".ci/run").read_text().split()) & scripts != set()


@pytest.mark.nvcc
def test_the_readmes_commands_run_in_their_order(fake):
    ptx = fake.ptx(compile_ms=20)
    steps = shlex.join([str(fake.app), "init", "run", str(ptx), "print", "listening"])
    # A binary, for the commands that read it, that runs the fake program.
    source = fake.folder / "myapp.cpp"
    source.write_text(f'#include <cstdlib>\nint main() {{ return std::system(R"({steps})"); }}')
    assert execute("c++", source, "-o", fake.folder / "myapp").returncode == 0
    shutil.copy(fake.folder / "myapp", fake.folder / "server")
    (fake.folder / "build").symlink_to(BUILD)
    env = fake.env(
        HOME=fake.folder,
        OMPI_ALLOW_RUN_AS_ROOT=1,
        OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1,
        OMPI_MCA_rmaps_base_oversubscribe=1,
        OMPI_MCA_plm_rsh_agent="false",
    )
    env["PATH"] = f"{fake.folder}/.local/bin:{env['PATH']}"
    for line in (line for line in LINES if not line.startswith("scripts/")):
        result = execute("bash", "-c", line, cwd=fake.folder, env=env)
        # The fake program needs JIT, so the gate trips.
        assert result.returncode == (1 if "--fail-on jit" in line else 0), (line, result.stderr)
    assert (fake.folder / "app.html").exists() and (fake.folder / "bug/repro.sh").exists()


@pytest.mark.parametrize("command", COMMANDS)
def test_the_manual_has_each_option(command):
    options = re.findall(r"^ +(?:-., ?)?(--[a-z-]+)", jitprobe(command, "--help").stdout, re.M)
    assert f"jitprobe {command}" in MANUAL.replace("[run]", "run")
    assert [name for name in options if name not in MANUAL + "--help --output"] == []


def test_explain_and_the_manual_have_each_finding_and_variable():
    names = jitprobe("explain").stdout.split()
    gated = set()
    for command in ("report", "compare", "inspect", "doctor"):
        gated |= set(
            jitprobe(command, "--fail-on", "?")
            .stderr.partition("it has ")[2]
            .replace(",", "")
            .split()
        )
    assert gated == {name for name in names if name.islower()}
    assert [name for name in names if f"`{name}" not in MANUAL] == []


def test_explain_takes_a_name_as_it_is_pasted_and_helps_with_a_wrong_one():
    assert "4G means 4 bytes" in " ".join(
        jitprobe("explain", "cuda_cache_maxsize=4G").stdout.split()
    )
    assert jitprobe("explain", "[jit]").stdout.startswith("jit\n")
    result = jitprobe("explain", "cache-cool")
    assert (result.returncode, "The nearest is cache-cold" in result.stderr) == (2, True)


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target, heading in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), (page, target)
            if heading:
                headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
                assert heading in [
                    re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings
                ], (page, heading)
