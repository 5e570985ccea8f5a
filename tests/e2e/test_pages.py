"""The pages, in real Chromium."""

import shutil

import pytest
from harness import PROGRAMS, jitprobe, recorded_trace

pytest.importorskip("selenium")
if shutil.which("chromedriver") is None:
    pytest.skip("needs Chromium", allow_module_level=True)

from browser import chromium, requests_made  # noqa: E402
from selenium.webdriver import ActionChains, Keys  # noqa: E402

PIXELS = "return document.getElementById('timeline').toDataURL()"
BACKGROUND = "return getComputedStyle(document.body).backgroundColor"


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def open_page(browser, fake):
    page = fake.folder / "page.html"

    def open_output_of(command, *arguments):
        result = jitprobe(command, "--html", page, *arguments, env=fake.env())
        assert result.returncode == 0, result.stderr
        browser.get("about:blank")
        requests_made(browser)
        browser.get(page.as_uri())
        return browser

    yield open_output_of
    assert browser.get_log("browser") == []
    assert requests_made(browser) == {page.as_uri()}


def texts(page, selector):
    return [element.text for element in page.find_elements("css selector", selector)]


def press(page, *keys):
    ActionChains(page).send_keys(*keys).perform()


def test_a_pytorch_start_has_its_fix_first_and_then_timeline_and_ledger(open_page, tmp_path):
    page = open_page("report", recorded_trace("pytorch-cold", tmp_path))
    assert texts(page, "h1")[0].startswith("python3 took")
    assert texts(page, "h2")[:3] == ["Findings", "Timeline", "Where the time went"]
    assert "PyTorch compiles code at run time" in texts(page, "h3")[0]
    assert "By owner" in texts(page, "h2")
    assert {"Python imports", "run-time compile"} <= set(texts(page, "#legend li"))


def test_the_timeline_works_by_keyboard_alone(open_page, tmp_path):
    page = open_page("report", recorded_trace("cold", tmp_path))
    for _ in range(12):
        if page.switch_to.active_element.get_attribute("id") != "timeline":
            press(page, Keys.TAB)
    whole, picture = texts(page, "#view"), page.execute_script(PIXELS)
    press(page, "+")
    zoomed = texts(page, "#view")
    assert zoomed != whole and page.execute_script(PIXELS) != picture
    press(page, "d")
    assert texts(page, "#view") not in (whole, zoomed)
    press(page, "0")
    assert texts(page, "#view") == whole
    press(page, *[Keys.RIGHT] * 60, Keys.DOWN)
    for _ in range(30):
        if "compiling PTX from ptx_app" not in texts(page, "#selection")[0]:
            press(page, Keys.LEFT)
    assert "PTX compile, main thread" in texts(page, "#selection")[0]
    press(page, Keys.ENTER)
    assert texts(page, "#view") != whole


def test_the_timeline_works_by_mouse(open_page, tmp_path):
    page = open_page("report", recorded_trace("cold", tmp_path))
    canvas = page.find_element("id", "timeline")
    first_row = 52 - canvas.size["height"] // 2
    ActionChains(page).move_to_element_with_offset(canvas, 300, first_row).perform()
    assert "loading device code from ptx_app" in texts(page, "#selection")[0]
    page.find_element("id", "zoom-in").click()
    before = texts(page, "#view")
    ActionChains(page).drag_and_drop_by_offset(canvas, 80, 0).perform()
    assert texts(page, "#view") != before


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
    assert texts(page, "th")[:3] == ["file", "sm_75", "sm_120"]
    assert sum(cell.startswith("JIT ") for cell in texts(page, "td")) == 4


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
    page.find_element("id", "timeline").send_keys(Keys.DOWN, Keys.DOWN, Keys.DOWN)
    for _ in range(6):
        if "</script>" not in texts(page, "#selection")[0]:
            press(page, Keys.RIGHT)
    assert r"\x1b[31m\x0a\xff" in texts(page, "#selection")[0]
