"""A text report fits a screen, names the real program, and leads on to a command."""

import ctypes
import re
import shlex
import shutil
import sys
from pathlib import Path

import pasted_lines
import pytest
from harness import (
    ALL_TRACES,
    FIXTURES,
    JITPROBE,
    PROGRAMS,
    ROOT,
    execute,
    jitprobe,
    recorded_trace,
    report_of,
    unwrapped,
)

TRACES = sorted(
    trace
    for folder in ("traces", "starts")
    for trace in (FIXTURES / folder).glob("*.jitprobe*")
    if not re.search("-(both|cupti)[.]", trace.name)
)
JARGON = (
    "PTX JIT ptxas cicc nvcc sm_90 sm_100a compute_75 context kernel module cubin fatbin cuInit "
    "NVRTC CUPTI NVTX rank inferred avoidable toolkit -gencode native container stall SASS"
).split()


def report(trace, *flags):
    result = jitprobe("report", *flags, trace.name, cwd=trace.parent)
    assert result.returncode == 0, result.stderr
    return result.stdout


def check_fits(text, rows=40):
    lines = text.splitlines()
    # One word of a command may be wider, since it could not be pasted otherwise.
    for line in (line for line in lines if len(line) > 80):
        assert len(shlex.split(line.removesuffix("\\"))) == 1, line
    assert len(lines) <= rows, text


def last_command(text):
    return shlex.split(text.partition("\nNext, ")[2].partition(":\n")[2].replace("\\\n", ""))


def test_the_report_on_each_recorded_start():
    explained = set()
    assert len(TRACES) > 100
    for trace in TRACES:
        text = report(trace)
        # Each finding of a tenth of the start shows its fix, which may take a second screen.
        check_fits(text, 80 if text.count("   Fix: ") > 1 or "bring it these" in text else 40)
        assert last_command(text)[0] == "jitprobe", text
        assert not re.search(r"[Ee]rror \d+(?! \(\"|, \"|\d)", unwrapped(text)), text
        assert not ("No JIT" in text and re.search(r"compiles code|torch\.compile", text)), text
        explained |= set(re.findall(r"^  (\S.{17}) *[\d.]+ s\b", text, re.M))
        explained |= set(re.search("Look terms up: jitprobe explain (.*)", text)[1].split())
    result = jitprobe("explain", "--", *{each.strip() for each in explained} - {"all the rest"})
    assert result.returncode == 0, result.stderr


def test_each_line_to_paste_parses_as_it_is_printed():
    for trace in ALL_TRACES:
        lines = pasted_lines.commands_in(report(trace, "--full", "--color", "always"))
        assert lines, trace
        pasted_lines.check_can_be_pasted(lines)


@pytest.mark.parametrize("line", ["keep the cache.", "export A='b", "tar x |"])
def test_prose_and_broken_commands_do_not_pass_for_lines_to_paste(line):
    with pytest.raises(AssertionError):
        pasted_lines.check_can_be_pasted([line])


def test_a_start_without_findings_says_what_is_left_to_gain():
    text = unwrapped(report(FIXTURES / "real/e3nn_network.jitprobe.gz"))
    assert re.search(r"No large saving is known. A small one is the [\d.]+ s of garbage", text)


def test_the_lead_says_which_fixes_its_saving_is_of():
    def lead(trace):
        return unwrapped(report(trace).partition("\n\n")[0])

    assert lead(ROOT / "examples/slow_start.jitprobe").endswith("Fix 1 can save 1.93 s.")
    assert "Fixes 1 and 3 together can save 5.66 s" in lead(ROOT / "examples/container.jitprobe.gz")
    assert lead(ROOT / "examples/vllm.jitprobe.gz").endswith("can save the most, up to 31.9 s.")
    assert "Fix" not in lead(ROOT / "examples/missing_rank.jitprobe.gz")


def test_an_import_that_another_package_requires_is_not_marked_optional():
    text = report(ROOT / "examples/torchmetrics_accuracy.jitprobe.gz")
    assert "transformers (optional)" in text and re.search(r"^    scipy +\d", text, re.M)


def test_a_title_does_not_deny_the_ptx_that_its_evidence_lists(tmp_path):
    finding = report_of(recorded_trace("forced-without-ptx", tmp_path)).finding("no-image")
    assert finding["title"].endswith("demands PTX, and native_app has none for this GPU")


def test_the_share_of_the_start_decides_how_much_of_a_finding_is_shown():
    seen = set()
    for trace in (FIXTURES / "starts").glob("*.jitprobe*"):
        document, text = report_of(trace), report(trace)
        for finding in document["findings"]:
            share = (finding["seconds"] + finding.get("later_seconds", 0)) / document[
                "total_seconds"
            ]
            title = " ".join(finding["title"].split())
            if share > 0.1 and title in unwrapped(text):
                seen.add("large")
                assert " ".join(finding["fix"].split()[:5]) in unwrapped(text), trace
            if 0 < share < 0.01 and finding["id"] not in ("jit", "runtime-compiler", "later-stall"):
                seen.add("small")
                assert title not in unwrapped(text), trace
                assert title in unwrapped(report(trace, "--full")), trace
    assert seen == {"large", "small"}


def test_explain_knows_the_jargon():
    for term in JARGON:
        assert jitprobe("explain", "--", term).returncode == 0, term
    assert jitprobe("explain", "209").stdout.startswith("no-image\n")
    assert "H100" in jitprobe("explain", "SM_90").stdout
    assert "does not know" in unwrapped(jitprobe("explain", "sm_250").stdout)
    assert jitprobe("explain", "machine", "code").stdout.startswith("machine-code\n")


@pytest.mark.nvcc
def test_errors_have_the_words_of_the_real_runtime():
    libraries = Path(shutil.which("nvcc") or "").resolve().parent.parent.glob("lib*/libcudart.so")
    library = next(libraries, None) or pytest.skip("needs the shared CUDA runtime")
    words = ctypes.CDLL(library).cudaGetErrorString
    words.restype = ctypes.c_char_p
    source = (FIXTURES.parent.parent / "src/cuda/driver/errors.cpp").read_text()
    table = re.findall(r'{(\d+),\s+"(.*?)"}', source)
    assert len(table) > 30
    assert table == [(code, words(int(code)).decode().rstrip(".")) for code, _ in table]


def test_a_load_error_can_be_searched_for(tmp_path):
    text = unwrapped(report(recorded_trace("no-image", tmp_path)))
    assert 'error 209 ("no kernel image is available for execution on the device")' in text


@pytest.mark.parametrize(
    ("case", "has_new_file"), [("ptx-too-new", True), ("no-image", False), ("invalid-ptx", False)]
)
def test_the_last_line_says_when_the_fix_changes_the_command(tmp_path, case, has_new_file):
    last_step = report(recorded_trace(case, tmp_path)).partition("\nNext, ")[2]
    assert ("name the .fatbin" in last_step) == has_new_file


def test_long_names_fit_and_are_whole_on_request(fake):
    folder = fake.folder / "/".join(["a_rather_long_folder_name"] * 8)
    folder.mkdir(parents=True)
    program = shutil.copy(fake.app, folder / ("program" * 30))
    files = [fake.ptx(f"{folder}/{'kernels' * 30}{n}.ptx", 110) for n in range(3)]
    steps = [word for file in files for word in ("run", file)]
    run = fake.run_command([program, "init", *steps], CUDA_CACHE_DISABLE=1)
    assert all(len(line) <= 80 for line in run.stderr.splitlines() if "/kernels" not in line)
    whole = report(run.trace, "--full")
    assert all(str(file) in whole for file in files)
    # The shell has to read the broken command as the whole one.
    printed = re.search(r"^ +(nvcc -fatbin.*?[^\\])$", run.stderr, re.S | re.M)[1]
    echoed = execute("sh", "-c", "echo " + printed).stdout.strip()
    assert [echoed] in [finding["fix_commands"] for finding in run.report["findings"]]


@pytest.mark.parametrize(
    ("prefix", "name"),
    [
        (["env", "A=1", "nice", "-n", "1"], "fake_app"),
        (["sh", "-c", '"$@"; true', "sh"], "fake_app"),
        (["./start.sh"], "fake_app"),
        ([sys.executable, "-u", "driver.py"], f"{Path(sys.executable).name} driver.py"),
        (["env", sys.executable, "driver.py"], "fake_app"),
    ],
)
def test_the_headline_names_the_real_program(fake, monkeypatch, prefix, name):
    monkeypatch.chdir(fake.folder)
    Path("start.sh").write_text('#!/bin/sh\n"$@"\n')
    Path("start.sh").chmod(0o755)
    Path("driver.py").write_text("import subprocess, sys\nsubprocess.run(sys.argv[1:])\n")
    run = fake.run("init", "run", fake.cubin(), prefix=prefix)
    assert run.stderr.startswith(f"{name} took") and run.report["program_name"] == name


def test_the_last_line_measures_the_same_start_again(fake, monkeypatch):
    monkeypatch.chdir(fake.folder)
    shutil.copy(fake.app, "app")
    fake.ptx("it's.ptx")
    steps = ["./app", "init", "run", "it's.ptx"]
    text = fake.run_command(steps, ["--until", "30s"]).stderr
    assert shlex.split(text.splitlines()[-1]) == ["jitprobe", "--until", "30s", "--", *steps]
    options = ["--until", "exit", "--stop", "--budget", "9m"]
    text = fake.run_command(steps, options, CUDA_CACHE_PATH="new").stderr
    assert shlex.split(text.splitlines()[-1]) == ["jitprobe", *options, "--", *steps]
    text = fake.run_command(steps, options, CUDA_CACHE_DISABLE=1).stderr
    assert shlex.split(text.splitlines()[-1])[1:] == [
        "compare",
        "--fixes",
        *options[:2],
        "--",
        *steps,
    ]
    secret = fake.run_command([*steps, "print", "--token=abc"]).stderr
    assert secret.splitlines()[-1] == "  jitprobe explain jit"


def test_diff_says_what_a_and_b_are(tmp_path):
    warm, forced = (recorded_trace(name, tmp_path) for name in ("warm", "forced"))
    result = jitprobe("diff", warm.name, forced.name, cwd=warm.parent)
    check_fits(result.stdout)
    text = unwrapped(result.stdout)
    assert "A: warm.jitprobe, a run of ./ptx_app launch on 2026-12-26 09:34 UTC" in text
    assert "1. only in B, CUDA_FORCE_PTX_JIT" in text and "Only in A: ptx_app has no" in text
    assert not re.search(r"[-+]0\.000", text)
    assert last_command(result.stdout) == ["jitprobe", "report", "forced.jitprobe"]


@pytest.mark.nvcc
def test_inspect_names_gpus_and_the_code_that_none_of_them_uses():
    result = jitprobe("inspect", "--gpu", "4090", "ptx_app", "native_app", cwd=PROGRAMS)
    check_fits(result.stdout)
    assert "RTX 40xx" in result.stdout and "It read ptx_app and native_app" in result.stdout
    assert "None of the listed GPUs would use the code for sm_90." in result.stdout
    assert execute(JITPROBE, *last_command(result.stdout)[1:], cwd=PROGRAMS).returncode == 1


def test_inspect_says_where_it_found_nothing(tmp_path):
    (tmp_path / "empty").mkdir()
    text = unwrapped(jitprobe("inspect", "empty", cwd=tmp_path).stdout)
    assert text.startswith("No binary was read. It looked for") and "in empty." in text
