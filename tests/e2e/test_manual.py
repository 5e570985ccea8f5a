"""The README's commands work, and the manual knows what the program does."""

import itertools
import os
import re
import shlex
import shutil

import pytest
import schemas
from harness import (
    BUILD,
    PROGRAMS,
    ROOT,
    environment,
    execute,
    jitprobe,
    json_of,
    report_of,
    unwrapped,
)

README = ROOT / "README.md"
GUIDES = sorted((ROOT / "docs/guides").glob("*.md"))
PAGE_OF_COMMAND = {
    "run": "run",
    "attach": "run",
    "report": "run",
    "compare": "compare",
    "diff": "compare",
    "env": "compare",
    "inspect": "inspect",
    "doctor": "cuda",
    "cache": "bake",
    "warm": "bake",
    "bake": "bake",
    "repro": "guides/slow-build",
    "explain": "findings",
}
PAGES = [README, *sorted((ROOT / "docs").rglob("*.md"))]
NOTES = [*ROOT.glob("C*.md"), *ROOT.glob("places/*.md"), *ROOT.glob("src/**/*.md")]
MANUAL = "".join(page.read_text() for page in PAGES)
TRANSCRIPT = re.compile(r"(?:<!-- recorded: (\S+) -->\n)?```console\n(.*?)```", re.S)


def blocks_of(path):
    """The kind and the text of each block of code."""
    return re.findall(r"^ *```(\w*)\n(.*?)^ *```", path.read_text(), re.S | re.M)


def lines_of(path, wanted="sh"):
    return [
        line.strip()
        for kind, text in blocks_of(path)
        if kind == wanted
        for line in text.splitlines()
    ]


def is_excerpt(shown, printed):
    """A line of three dots stands for any lines."""
    parts = re.split(r"^[.]{3}\n", shown, flags=re.M)
    return re.fullmatch(".*".join(map(re.escape, parts)), printed, re.S)


def words_of(text):
    """Without figures and lines of progress, which differ from run to run."""
    text = re.sub(r"^jitprobe: (compiled )?\d+ of \d+ .*\n", "", text, flags=re.M)
    text = re.sub(r"(?<![\w<])[\d.]*\d( (min|ms|s|[KMG]iB)\b|%)?|█", "", text)
    return "".join(" ".join(line.split()) + "\n" for line in text.splitlines())


@pytest.mark.parametrize(
    "path", [page for page in PAGES if "```console" in page.read_text()], ids=lambda path: path.stem
)
def test_a_pages_commands_print_what_it_shows(path, tmp_path):
    transcripts = TRANSCRIPT.findall(path.read_text())
    if any(not trace and re.search("build|slow_start$", text) for trace, text in transcripts):
        if not PROGRAMS.exists() or shutil.which("nvcc") is None:
            pytest.skip("needs nvcc on the path")
    shutil.copytree(ROOT / "examples", tmp_path / "examples", ignore=shutil.ignore_patterns("*.o"))
    (tmp_path / "build").symlink_to(BUILD)
    env = environment(PATH=f"{BUILD}:{os.environ['PATH']}")
    for trace, text in transcripts:
        for command, shown in re.findall(r"^[$] (.*)\n((?:(?![$] ).*\n)*)", text, re.M):
            if trace:
                recorded = report_of(ROOT / trace)["command"]
                assert shlex.split(command.partition(" -- ")[2]) == recorded
                command = f"jitprobe report {trace}"
            elif command.endswith("# needs a GPU"):
                assert shown == ""
                continue
            result = execute("bash", "-c", f"exec 2>&1; {command}", cwd=tmp_path, env=env)
            fails = command.endswith("# fails") or "jitprobe: --fail-on" in result.stdout
            assert result.returncode == fails, result.stdout
            compared = str if re.match("jitprobe (report|diff)", command) else words_of
            assert is_excerpt(compared(shown), compared(result.stdout)), (command, result.stdout)


def test_ci_runs_the_readmes_scripts():
    scripts = {line.split()[0] for line in lines_of(README) if line.startswith("scripts/")} - {
        "scripts/gpu-test"
    }
    assert scripts == set((ROOT / ".ci/run").read_text().split()) & scripts != set()


@pytest.mark.parametrize("path", [README, *GUIDES], ids=lambda path: path.stem)
def test_no_command_of_the_readme_or_a_guide_escapes_these_tests(path):
    for kind, text in blocks_of(path):
        is_output = kind == "text" and not re.search(r"^([$]|jitprobe) ", text, re.M)
        is_synopsis = kind == "" and "[OPTIONS]" in text
        assert kind in ("console", "sh", "dockerfile") or is_output or is_synopsis, text


@pytest.mark.nvcc
def test_the_guides_lines_for_a_dockerfile_run(tmp_path):
    lines = [line for guide in GUIDES for line in lines_of(guide, "dockerfile")]
    program = shutil.copy(BUILD / "examples/slow_start", tmp_path)
    assert lines
    for line in lines:
        words = line.replace("/app/myapp", program).split()
        assert words[:2] == ["RUN", "jitprobe"] and jitprobe(*words[2:]).returncode == 0
    assert jitprobe("inspect", "--gpu", "A100,H100", "--fail-on", "jit", program).returncode == 0


@pytest.mark.nvcc
@pytest.mark.parametrize("path", filter(lines_of, PAGES), ids=lambda path: path.stem)
def test_a_pages_shell_lines_run_in_their_order(fake, path):
    steps = [str(fake.app), "init", "run", str(fake.ptx(compile_ms=20)), "print", "listening"]
    # Binaries, for the commands that read them, that run the fake program.
    for name, more in (("myapp", []), ("server", ["sleep", "4000"])):
        source = fake.folder / f"{name}.cpp"
        command = shlex.join([*steps, *more])
        source.write_text(
            f'#include <cstdlib>\nint main() {{ return std::system(R"({command})"); }}'
        )
        assert execute("c++", source, "-o", fake.folder / name).returncode == 0
    shutil.copy("/bin/true", fake.folder / "ask-server")
    (fake.folder / "build").symlink_to(BUILD)
    env = fake.env(
        HOME=fake.folder,
        OMPI_ALLOW_RUN_AS_ROOT=1,
        OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1,
        OMPI_MCA_rmaps_base_oversubscribe=1,
        OMPI_MCA_plm_rsh_agent="false",
    )
    env["PATH"] = f"{fake.folder / '.local/bin' if path == README else BUILD}:{env['PATH']}"
    lines = [line for line in lines_of(path) if not line.startswith("scripts/")]
    # The README shows two commands before it says how to install.
    for line in sorted(lines, key=lambda line: not line.startswith("cmake --install")):
        result = execute("bash", "-c", line, cwd=fake.folder, env=env)
        # The fake program needs JIT, so the gate trips.
        assert result.returncode == (1 if "--fail-on jit" in line else 0), (line, result.stderr)
    if path == README:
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
    named = set(re.findall(r"--[a-z-]+", own + "".join(map(page, ("reports", "containers")))))
    options = set(completions(command, "--"))
    assert options - named - {"--output"} == {"--help"} - named and "--help" in options


def test_the_manuals_tables_have_no_option_that_the_program_lacks():
    known = {option for command in PAGE_OF_COMMAND for option in completions(command, "--")}
    first_cells = " ".join(re.findall(r"^\| (`-[^|]*)", MANUAL, re.M))
    listed = set(re.findall(r"`(--[a-z-]+)", first_cells))
    assert len(listed) > 30 and listed <= known


def test_the_table_of_gpus_is_the_programs():
    rows = re.findall(r"^\| (sm_\d+) \| (\w+) \|(.*?)\| ([\d.]+) \|", page("cuda"), re.M)
    explained = jitprobe("explain", *(f"sm_{number}" for number in range(30, 200))).stdout
    known = re.findall(r"(sm_\d+) The architecture of (\w+) GPUs", unwrapped(explained))
    assert [row[:2] for row in rows] == known
    for arch, _, products, toolkit in rows:
        assert f"CUDA {toolkit}." in unwrapped(jitprobe("explain", arch).stdout)
        if products.strip():
            assert json_of("inspect", "--gpu", products)["gpus"] == [arch]


def test_explain_the_gates_the_schema_and_the_manual_have_the_same_findings():
    names = completions("explain", "")
    # The findings come first, and then the variables.
    explained = list(itertools.takewhile(str.islower, names))
    commands = ("report", "compare", "inspect", "doctor")
    gated = {name for command in commands for name in completions(command, "--fail-on", "")}
    table = "".join(re.findall(r"^\| (`[^|]*)", page("findings"), re.M))
    assert explained == schemas.load("common")["$defs"]["finding"]["properties"]["id"]["examples"]
    assert set(explained) == gated == set(re.findall(r"`([a-z-]+)`", table))


def test_the_manual_has_each_variable_that_explain_knows():
    variables = [name for name in jitprobe("explain").stdout.split() if re.match("[A-Z]+_", name)]
    assert variables and [name for name in variables if f"`{name}" not in MANUAL] == []


def test_explain_takes_a_name_as_it_is_pasted_and_helps_with_a_wrong_one():
    assert "4G means 4 bytes" in " ".join(
        jitprobe("explain", "cuda_cache_maxsize=4G").stdout.split()
    )
    assert jitprobe("explain", "[jit]").stdout.startswith("jit\n")
    result = jitprobe("explain", "cache-cool")
    assert (result.returncode, "The nearest is cache-cold" in result.stderr) == (2, True)


def test_the_readmes_first_screen_has_the_two_commands_and_a_plan():
    screen = "\n".join(README.read_text().splitlines()[:40])
    assert "jitprobe -- ./myapp" in screen and "jitprobe compare --fixes -- ./myapp" in screen
    assert re.search(r"```text\n.* starts in .* With these.*?```", screen, re.S)


def test_links_lead_somewhere():
    for source in PAGES + NOTES:
        for target, heading in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", source.read_text()):
            path = source.parent / target if target else source
            assert path.exists(), (source, target)
            if heading:
                headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
                assert heading in [
                    re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings
                ], (source, heading)
