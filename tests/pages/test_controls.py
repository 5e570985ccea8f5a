"""The pages' layout and controls, in real Chromium."""

import json
import re

import pytest
from harness import FIXTURES, PROGRAMS, recorded_trace
from page_actions import (
    Keys,
    check_nothing_sticks_out,
    point_at,
    press,
    resize,
    sees_selection,
    selection,
    span,
    tab_to,
    texts,
)

PIXELS = "return document.getElementById('timeline').toDataURL()"
WHEEL = """const canvas = document.getElementById("timeline");
const clientX = canvas.getBoundingClientRect().left + arguments[1];
canvas.dispatchEvent(new WheelEvent("wheel", {deltaY: arguments[0], clientX, ctrlKey: true}));"""
BACKGROUND = "return getComputedStyle(document.body).backgroundColor"


@pytest.mark.parametrize("size", [(1280, 720), (390, 844)])
@pytest.mark.parametrize(
    "trace",
    ["traces/torch_compile-cold", "starts/compiles_with_torch", "starts/finds_an_old_lock"],
)
def test_the_first_screen_has_the_outcome_the_costs_and_the_fix(browser, open_page, trace, size):
    resize(browser, *size)
    page = open_page("report", FIXTURES / f"{trace}.jitprobe.gz")
    assert texts(page, "h1")[0].startswith("python3 ")
    assert "Python imports" in texts(page, ".shares th")[:2]
    fix = page.find_element("css selector", "article .advice")
    assert fix.text.startswith("Fix: ") and fix.rect["y"] + fix.rect["height"] < size[1]
    check_nothing_sticks_out(page)


def test_the_button_copies_the_fix(open_page, tmp_path):
    page = open_page("report", recorded_trace("cold", tmp_path))
    page.find_element("css selector", "article button").send_keys(Keys.ENTER)
    field = page.execute_script("return document.body.appendChild(document.createElement('input'))")
    field.send_keys(Keys.CONTROL, "v")
    assert field.get_attribute("value") == "-gencode arch=compute_90,code=sm_90"


@pytest.mark.parametrize("trace", ["traces/torch_compile-cold", "starts/compiles_with_torch"])
def test_one_lane_is_full_and_the_processes_are_folded(open_page, trace):
    page = open_page("report", FIXTURES / f"{trace}.jitprobe.gz")
    (start,) = page.execute_script("return chart.starts")
    (row,) = start["lanes"][0]["rows"]
    starts, lengths = row[::5], row[1::5]
    assert starts == [0, *(at + length for at, length in zip(starts, lengths))][:-1]
    assert sum(lengths) >= start["startup"]
    canvas = page.find_element("id", "timeline")
    assert canvas.size["height"] < 120
    point_at(page, 0.3, 96).click().perform()
    assert "processes" in selection(page) and canvas.size["height"] > 170


def test_the_timeline_works_by_keyboard_alone(open_page, tmp_path):
    page = open_page("report", recorded_trace("cold", tmp_path))
    tab_to(page, "timeline")
    whole, picture = texts(page, "#timeline-view"), page.execute_script(PIXELS)
    press(page, "+")
    zoomed = texts(page, "#timeline-view")
    assert zoomed != whole and page.execute_script(PIXELS) != picture
    press(page, "d")
    assert texts(page, "#timeline-view") not in (whole, zoomed)
    press(page, "0")
    assert texts(page, "#timeline-view") == whole
    press(page, "l")
    assert selection(page).startswith("compiling PTX from ptx_app")
    press(page, "l")
    assert selection(page).startswith("creating a context") and sees_selection(page)
    press(page, Keys.DOWN, Keys.ENTER, Keys.DOWN)
    assert "context creation, main thread" in selection(page)


def test_zoom_keeps_the_selection_in_view(open_page, tmp_path):
    page = open_page("report", recorded_trace("torch_compile-cold", tmp_path))
    tab_to(page, "timeline")
    for _ in range(40):
        if not selection(page).startswith("import sympy"):
            press(page, "l")
    press(page, "0", *"+++++")
    assert selection(page).startswith("import sympy") and sees_selection(page)
    press(page, "0")
    page.execute_script(WHEEL, -900, 20)
    assert sees_selection(page)


def test_zoom_follows_how_far_the_wheel_moved(open_page, tmp_path):
    page = open_page("report", recorded_trace("cold", tmp_path))
    whole = span(page)
    page.execute_script(WHEEL, -3, 600)
    assert 0.98 < span(page) / whole < 1
    page.execute_script(WHEEL, -597, 600)
    assert span(page) == pytest.approx(whole / 4)


def test_a_click_holds_a_selection(open_page, tmp_path):
    page = open_page("report", recorded_trace("cold", tmp_path))
    point_at(page, 0.06, 64).perform()
    assert "creating a context" in selection(page)
    point_at(page, 0.7, 64).click().perform()
    point_at(page, 0.06, 64).perform()
    assert "compiling PTX from ptx_app" in selection(page)
    press(page, Keys.ESCAPE)
    point_at(page, 0.07, 64).perform()
    assert "creating a context" in selection(page)
    page.find_element("id", "timeline-zoom-in").click()
    before = texts(page, "#timeline-view")
    point_at(page, 0.5, 64).click_and_hold().move_by_offset(-80, 0).release().perform()
    assert texts(page, "#timeline-view") != before


def test_the_flame_graph_can_be_searched(open_page):
    page = open_page("report", FIXTURES / "starts/compiles_with_torch.jitprobe.gz")
    tab_to(page, "flame-search")
    press(page, "[GARBAGE")
    assert texts(page, "#flame-matches")[0].startswith("1.78 s, 7% of the start")
    press(page, Keys.BACKSPACE * 8, "sympy", Keys.ENTER)
    assert "sympy" in selection(page, "flame")
    press(page, "zzz")
    assert texts(page, "#flame-matches") == ["Nothing matches."]


def test_a_run_that_was_stopped_looks_unfinished(open_page, tmp_path):
    events = tmp_path / "events.json"
    page = open_page("report", "--perfetto", events, recorded_trace("timeout", tmp_path))
    (start,) = page.execute_script("return chart.starts")
    assert (start["ending"], start["isUnfinished"]) == ("stopped while still starting", True)
    assert texts(page, "p.warning")[0].startswith("It timed out")
    assert "start-up ends" not in events.read_text() + page.page_source


def test_a_job_of_64_ranks_with_a_straggler_and_a_failure(browser, open_page, fake):
    def recorded(*steps, **variables):
        run = fake.run("init", "run", fake.cubin(), *steps, SLURM_PROCID=999, **variables)
        return run.trace.read_text()

    ranks = dict.fromkeys(range(64), recorded())
    ranks |= {17: recorded(FAKE_INIT_MS=900), 40: recorded(FAKE_INIT_ERROR=100)}
    for rank, text in ranks.items():
        (fake.folder / f"rank-{rank}").write_text(text.replace('"999"', json.dumps(str(rank))))
    resize(browser, 390, 844)
    page = open_page("report", *(fake.folder / f"rank-{rank}" for rank in ranks))
    opening = " ".join(texts(page, "section:first-of-type p"))
    assert re.search(
        r"incomplete: rank 40 on .*no GPU is visible.*rank 17 .*initialising the", opening
    )
    assert [name.split()[1] for name in texts(page, ".stacks th")[:2]] == ["40", "17"]
    assert len(page.execute_script("return chart.starts")) == 2
    check_nothing_sticks_out(page)
    table = "table:not(:has(td[data-label=step]))"
    assert len(page.find_elements("css selector", f"{table} td[data-label=process]")) == 64


def test_it_follows_the_systems_theme_and_the_button(open_page, tmp_path):
    page = open_page("report", recorded_trace("cold", tmp_path))
    light, picture = page.execute_script(BACKGROUND), page.execute_script(PIXELS)
    page.find_element("id", "theme").send_keys(Keys.SPACE)
    dark = page.execute_script(BACKGROUND)
    assert dark != light and page.execute_script(PIXELS) != picture
    for scheme, background in (("dark", dark), ("light", light)):
        page.execute_cdp_cmd(
            "Emulation.setEmulatedMedia",
            {"features": [{"name": "prefers-color-scheme", "value": scheme}]},
        )
        page.refresh()
        assert page.execute_script(BACKGROUND) == background


def test_categories_differ_by_more_than_colour(open_page, tmp_path):
    page = open_page("report", recorded_trace("jax-cold", tmp_path))
    swatches = page.find_elements("css selector", "#legend .fill")
    assert (
        len({swatch.value_of_css_property("background-image") for swatch in swatches})
        == len(swatches)
        > 8
    )


def test_a_comparison_sets_its_variants_side_by_side(open_page, fake):
    page = open_page("compare", "--runs", 1, "--", fake.app, "init", "run", fake.ptx())
    assert texts(page, ".stacks th") == ["as-is", "cold", "warm", "cache-disabled", "forced-jit"]
    assert texts(page, "h2")[0] == "Verdict"


def test_a_diff_and_a_job(open_page, tmp_path):
    page = open_page("diff", recorded_trace("warm", tmp_path), recorded_trace("forced", tmp_path))
    assert texts(page, ".stacks th") == ["A", "B"] and "Timeline" in texts(page, "h2")
    page = open_page("report", *(recorded_trace(f"rank-{rank}", tmp_path) for rank in range(4)))
    assert len(texts(page, ".stacks th")) == 4 and "Timeline" in texts(page, "h2")


@pytest.mark.nvcc
def test_inspect_has_the_table_of_files_and_gpus(open_page):
    page = open_page("inspect", "--gpu", "75,120", PROGRAMS / "libptx.so", PROGRAMS / "kernels.ptx")
    assert texts(page, "h2")[0] == "Files and GPUs"
    assert texts(page, "th")[:3] == ["file", "sm_75\nT4\nRTX 20xx", "sm_120\nRTX 50xx"]
    assert sum(cell.startswith("JIT ") for cell in texts(page, "td")) == 4


def test_a_long_template_name_is_whole_on_request(open_page, tmp_path):
    arguments = "Tile<128, 128, 32>, Layout<row_major, 8>"
    trace = tmp_path / "named"
    text = recorded_trace("cold", tmp_path).read_text()
    trace.write_text(re.sub(r'"first_kernel":"[^"]*"', f'"first_kernel":"gemm<{arguments}>"', text))
    page = open_page("report", trace)
    assert "gemm<>" in texts(page, "article")[0]
    page.find_element("css selector", ".cut").click()
    assert f"gemm<{arguments}>" in texts(page, "article")[0]


def test_a_program_that_leaves_nothing_to_draw(open_page, tmp_path):
    trace = tmp_path / "header"
    trace.write_text(recorded_trace("cold", tmp_path).read_text().partition("\n")[0] + "\n")
    assert "This report is incomplete." in texts(open_page("report", trace), "p")


@pytest.mark.nvtx
def test_hostile_names_stay_text(open_page, fake):
    page = open_page("run", "--", *fake.hostile_program())
    assert page.execute_script(
        "return [window.hacked, document.images.length, document.scripts.length]"
    ) == [None, 0, 3]
    assert "<img src=x onerror=hacked=1>" in texts(page, "h3")[0]
    # On a busy machine, another event may be longer than the compile.
    for _ in range(10):
        page.find_element("id", "timeline").send_keys("l")
        if selection(page).startswith("PTX compile"):
            break
    assert "</script>" not in page.title and r"\x1b[31m\x0a\xff" in selection(page)
