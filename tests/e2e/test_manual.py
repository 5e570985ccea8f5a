"""The README's commands work, and the manual knows what the program does."""

import re
import shlex
import shutil

import pytest
import schemas
from harness import BUILD, ROOT, execute, jitprobe

README = (ROOT / "README.md").read_text()
LINES = [
    line for block in re.findall(r"```sh\n(.*?)```", README, re.S) for line in block.splitlines()
]
PAGE_OF_COMMAND = {
    "run": "run",
    "attach": "activities",
    "report": "run",
    "compare": "compare",
    "diff": "compare",
    "env": "debuggers",
    "inspect": "inspect",
    "doctor": "doctor",
    "cache": "warm",
    "warm": "warm",
    "bake": "bake",
    "repro": "repro",
    "explain": "findings",
}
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


def completions(*words):
    return [line.split("\t")[0] for line in jitprobe("complete", "--", *words).stdout.splitlines()]


def page(name):
    return (ROOT / f"docs/{name}.md").read_text()


def test_each_command_has_a_page():
    assert completions("") == list(PAGE_OF_COMMAND)


@pytest.mark.parametrize("command", PAGE_OF_COMMAND)
def test_the_manual_has_each_option(command):
    own = page(PAGE_OF_COMMAND[command])
    assert f"jitprobe {command}" in own.replace("[run]", "run")
    # The options that several commands share have pages of their own.
    named = set(re.findall(r"--[a-z-]+", own + page("outputs") + page("ci") + page("sources")))
    options = set(completions(command, "--"))
    assert options - named - {"--output"} == {"--help"} - named and "--help" in options


def test_explain_the_gates_the_schema_and_the_manual_have_the_same_findings():
    explained = [name for name in completions("explain", "") if name.islower()]
    commands = ("report", "compare", "inspect", "doctor")
    gated = {name for command in commands for name in completions(command, "--fail-on", "")}
    table = "".join(re.findall(r"^\| (`[^|]*)", page("findings"), re.M))
    assert explained == schemas.load("common")["$defs"]["finding"]["properties"]["id"]["examples"]
    assert set(explained) == gated == set(re.findall(r"`([a-z-]+)`", table))


def test_the_manual_has_each_variable_that_explain_knows():
    variables = [name for name in jitprobe("explain").stdout.split() if name.isupper()]
    assert variables and [name for name in variables if f"`{name}" not in MANUAL] == []


def test_explain_takes_a_name_as_it_is_pasted_and_helps_with_a_wrong_one():
    assert "4G means 4 bytes" in " ".join(
        jitprobe("explain", "cuda_cache_maxsize=4G").stdout.split()
    )
    assert jitprobe("explain", "[jit]").stdout.startswith("jit\n")
    result = jitprobe("explain", "cache-cool")
    assert (result.returncode, "The nearest is cache-cold" in result.stderr) == (2, True)


def test_links_lead_somewhere():
    for source in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target, heading in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", source.read_text()):
            path = source.parent / target if target else source
            assert path.exists(), (source, target)
            if heading:
                headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
                assert heading in [
                    re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings
                ], (source, heading)
