"""What the pages show besides their charts."""

import re
import shutil
import subprocess
import sys

import pytest
from harness import FIXTURES, PROGRAMS, ROOT, diff, json_of, recorded_trace, report_of
from mock_packages import MockProgram
from page_actions import check_nothing_sticks_out, clipboard_after_each_copy, resize, texts
from pasted_lines import check_can_be_pasted
from recorded_starts import LANGUAGE_MODEL


def section(page, title):
    return page.find_element("xpath", f'//section[h2="{title}"]')


def seconds_in(part, selector):
    return [float(text.removesuffix(" s")) for text in texts(part, selector) if text.endswith(" s")]


@pytest.mark.parametrize("width", [1280, 390])
def test_chains_of_imports_are_a_tree_that_folds(browser, open_page, width):
    resize(browser, width, 800)
    page = open_page("report", FIXTURES / "real/recompiling-server.jitprobe.gz")
    tree = section(page, "Chains of imports")

    def shown():
        return [name for name in texts(tree, ".row > :first-child")[1:] if name]

    assert "sklearn (optional)" in shown() and "scipy" not in shown()
    tree.find_element("xpath", './/summary[contains(., "sklearn (optional)")]').click()
    assert shown()[shown().index("sklearn (optional)") + 1] == "scipy"
    tree.find_element("css selector", "summary").click()
    assert "transformers" in shown() and not {"sklearn (optional)", "scipy"} & set(shown())
    check_nothing_sticks_out(page)


def test_the_stages_of_a_compile_are_bars_in_their_order(open_page):
    trace = FIXTURES / "format-3/container.jitprobe.gz"
    stages = section(open_page("report", trace), "The stages of compiling")
    names = ["tracing", "cache look-up", "code generation", "autotuning", "compilers"]
    assert texts(stages, "th") == names
    generating = [a for a in report_of(trace)["activities"] if a.get("stage") == "code-generation"]
    expected = sum(each["seconds"] for each in generating)
    assert seconds_in(stages, ".number")[2] == pytest.approx(expected, abs=0.001)


def test_a_containers_steps_add_up_to_its_start(open_page):
    trace = FIXTURES / "format-3/container.jitprobe.gz"
    steps = section(open_page("report", trace), "The container's steps")
    assert texts(steps, "th") == ["container creation", "the start inside"]
    total = report_of(trace)["total_seconds"]
    assert sum(seconds_in(steps, ".number")) == pytest.approx(total, abs=0.002)
    assert texts(steps, "pre")[0].startswith("podman run")


@pytest.mark.parametrize("size", [(1280, 720), (390, 844)])
def test_a_failure_leads_with_its_words_and_its_cause(browser, open_page, size):
    resize(browser, *size)
    code = "import ctypes; ctypes.CDLL('libnot_there.so.3')"
    page = open_page("run", "--", sys.executable, "-c", code, status=1)
    assert texts(page, "h2")[:2] == ["How it failed", "Findings"]
    assert "OSError: libnot_there.so.3: cannot open" in texts(page, ".quoted")[0]
    cause = page.find_element("css selector", "article h3")
    assert "libnot_there.so.3 was not found" in cause.text and cause.rect["y"] < size[1]


def test_a_plan_is_a_picture_of_before_and_after(open_page, tmp_path):
    program = MockProgram(tmp_path)
    slow = "import os, time\ndef {function}():\n    if not os.environ.get('TORCH_COMPILE_DISABLE'):"
    program.add("torch._dynamo.convert_frame._compile", slow + " time.sleep(2.3)\n")
    command = program.write("_compile()").command
    page = open_page("compare", "--fixes", "--runs", 1, "--", *command, env=program.env())
    assert texts(page, ".stacks th") == ["before", "after"]
    times = seconds_in(page, ".stacks .number")
    assert times == seconds_in(section(page, "Before and after"), "td")[:2]
    before, after = (
        sum(part.rect["width"] for part in stack.find_elements("css selector", ".fill"))
        for stack in page.find_elements("css selector", ".stack")
    )
    assert after / before == pytest.approx(times[1] / times[0], abs=0.03) and after < before / 2
    assert "framework compile" in texts(page, ".legend li")
    assert clipboard_after_each_copy(page)[0] == "export TORCH_COMPILE_DISABLE=1"


def test_the_page_of_attach(browser, open_page):
    resize(browser, 390, 844)
    with subprocess.Popen(["sleep", "60"]) as sleeper:
        try:
            page = open_page("attach", "--duration", "0.3s", sleeper.pid)
        finally:
            sleeper.kill()
    assert "sleeping" in texts(page, ".shares th")
    check_can_be_pasted(clipboard_after_each_copy(page))
    check_nothing_sticks_out(page)


def test_diff_shows_a_command_as_it_was_typed(open_page):
    page = open_page("diff", *LANGUAGE_MODEL)
    row = section(page, "What differs").find_element("xpath", './/tr[td="command"]')
    assert texts(row, "code") == [" ".join(report_of(each)["command"]) for each in LANGUAGE_MODEL]


def test_diff_credits_a_function_with_what_its_flame_graph_has(open_page):
    page = open_page("diff", *LANGUAGE_MODEL)
    seconds, function = re.search(r"([\d.]+) s computing in ([\w.]+)", texts(page, "p")[0]).groups()
    page.find_element("id", "flame-search").send_keys(function)
    in_graph, _, whose = texts(page, "#flame-matches")[0].partition(" s, ")
    assert float(seconds) == pytest.approx(float(in_graph), rel=0.03) and "% of B." in whose


def test_diff_lists_no_finding_as_only_in_both(open_page, tmp_path):
    traces = [recorded_trace("cold", tmp_path), tmp_path / "moved"]
    traces[1].write_text(re.sub(r'/cache(?=["/])', "/elsewhere", traces[0].read_text()))
    owners = [report_of(trace).finding("cache-cold")["owner"] for trace in traces]
    assert owners[0] != owners[1] and diff(*traces)["findings"] == []
    assert "only in" not in open_page("diff", *traces).page_source.lower()


@pytest.mark.nvcc
def test_inspect_tells_two_files_of_one_name_apart(open_page, tmp_path):
    for folder in ("old/lib", "new/lib"):
        (tmp_path / folder).mkdir(parents=True)
        shutil.copy(PROGRAMS / "libptx.so", tmp_path / folder)
    files = sorted(tmp_path.glob("*/lib/libptx.so"))
    titles = texts(open_page("inspect", "--gpu", "90", *files), "h3")
    assert [title.split()[1] for title in titles] == ["new/lib/libptx.so", "old/lib/libptx.so"]
    findings = json_of("inspect", "--gpu", "90", *files)["findings"]
    assert {each["owner"] for each in findings} == set(map(str, files))


def figures_without_unit(page):
    """On a phone a wide table has no headings, so a figure needs its unit in its own line."""
    return page.execute_script(
        r"""
      return [...document.querySelectorAll(".wide td.number")]
        .map((cell) => `${getComputedStyle(cell, "::before").content} ${cell.textContent}`)
        .filter((line) => /\d[.]\d{3}$/.test(line) && !line.includes("seconds"));"""
    )


@pytest.mark.nvcc
def test_tables_keep_their_units_on_a_phone(browser, open_page, fake):
    resize(browser, 390, 844)
    source = fake.folder / "empty.cu"
    source.write_text("__global__ void kernel() {}")
    for arguments in (
        ["diff", *LANGUAGE_MODEL],
        ["report", ROOT / "examples/vllm.jitprobe.gz"],
        ["compare", "--runs", 2, "--", fake.app, "init", "run", fake.ptx(compile_ms=20)],
        ["run", "--", "sh", "-c", f"nvcc -c {source} -o {source}.o; true"],
    ):
        page = open_page(*arguments)
        assert page.find_elements("css selector", ".wide td.number"), arguments
        assert figures_without_unit(page) == []
