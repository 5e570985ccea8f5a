"""What the timeline and the flame graph select, name and draw."""

import json
import re

import pytest
from harness import ALL_TRACES, FIXTURES, jitprobe, recorded_trace
from page_actions import Keys, drawn_texts, press, selection, tab_to, texts
from recorded_starts import LANGUAGE_MODEL, STARTS
from selenium.webdriver.support.select import Select

LONGEST = """
  document.getElementById("timeline-longest").click();
  const { row, index, time } = timeline.selected;
  const { events, start } = row;
  const inside = (at) => Math.min(events.end(at), start.startup) - events.start(at);
  const all = Array.from({ length: events.count }, (_, at) => at);
  const longest = Math.max(...all.filter((at) => events.category(at) !== "program").map(inside));
  return [events.start(index), time, longest, start.startup];"""


def test_longest_stays_within_start_up(open_page):
    traces = sorted([*STARTS.glob("*.gz"), *FIXTURES.glob("real/*")])
    assert len(traces) > 40
    for trace in traces:
        begins, time, longest_piece, startup = open_page("report", trace).execute_script(LONGEST)
        assert longest_piece <= time <= startup - begins, trace


@pytest.mark.parametrize("name", ["misses_a_rank", "finds_an_old_lock"])
def test_longest_takes_one_long_wait_whole(open_page, name):
    page = open_page("report", STARTS / f"{name}.jitprobe.gz")
    _, time, _, startup = page.execute_script(LONGEST)
    wait = selection(page).partition(":")[0]
    assert "wait" in wait and time > startup / 2
    for _ in range(3):
        page.find_element("id", "timeline-longest").click()
        assert not selection(page).startswith(wait)


@pytest.mark.parametrize("share", [0.05, 0.3, 0.49, 0.51, 0.95])
def test_the_end_of_start_up_is_named_beside_its_line(open_page, share):
    page = open_page("report", FIXTURES / "real/recompiling-server.jitprobe.gz")
    place = "const end = chart.starts[0].startup, span = end / 3;"
    place += "timeline.show(end - span * arguments[0], span); return timeline.xOf(end)"
    line = page.execute_script(place, share)
    drawn = drawn_texts(page, "timeline")
    (label,) = [each for each in drawn if each["text"] == "start-up ends"]
    assert min(abs(label["left"] - line), abs(label["right"] - line)) < 8
    (title,) = [each for each in drawn if each["text"].startswith("The start")]
    assert title["right"] < min(label["left"], line) or title["left"] > max(label["right"], line)


def test_a_page_without_a_flame_graph_says_why(open_page, fake):
    page = open_page("run", "--no-samples", "--", fake.app, "init")
    assert texts(page, "#flame-missing") == [
        "This start has no flame graph, because it was recorded with --no-samples."
    ]
    assert not page.find_element("id", "flame").is_displayed()
    page = open_page("diff", recorded_trace("cold", fake.folder), LANGUAGE_MODEL[1])
    assert texts(page, "#flame-missing")[0].startswith("A has no flame graph, because its trace")
    assert texts(page, "#flame-start option") == ["B"]


def test_enter_goes_to_every_match_also_of_equal_length(open_page, tmp_path):
    page = open_page("report", STARTS / "compiles_with_torch.jitprobe.gz")
    tab_to(page, "flame-search")
    press(page, "sympy.polys.polytools")
    # A function and the only one that it calls have the same length.
    lengths = page.execute_script(
        """return flame.levels.flatMap(({ events }) => Array.from({ length: events.count })
             .flatMap((_, at) => (flame.isFaded(events, at) ? [] : [events.length(at)])))"""
    )
    assert 1 < len(set(lengths)) < len(lengths) < 60
    visited = []
    for _ in range(len(lengths) + 1):
        press(page, Keys.ENTER)
        visited.append(
            tuple(page.execute_script("return [flame.selected.row.top, flame.selected.index]"))
        )
    assert len(set(visited)) == len(lengths) and visited[-1] == visited[0]


def test_no_page_has_a_mangled_name():
    for trace in ALL_TRACES:
        page = jitprobe("report", "--html", "-", trace).stdout
        assert re.findall(r"\b_Z[A-Z\d]\w*|[$]LT[$]\w*", page) == [], trace


def test_a_name_that_was_cut_short_is_still_read(open_page):
    page = open_page("report", STARTS / "fills_layers.jitprobe.gz")
    assert "c10::function_ref in libtorch_cpu.so" in json.dumps(
        page.execute_script("return chart.texts")
    )


def luminance(colour):
    """As WCAG defines it."""
    linear = [c / 3294.6 if c < 11 else ((c / 255 + 0.055) / 1.055) ** 2.4 for c in colour[:3]]
    return sum(weight * part for weight, part in zip((0.2126, 0.7152, 0.0722), linear)) + 0.05


@pytest.mark.parametrize("theme", ["dark", "light"])
def test_boxes_that_do_not_match_can_be_read(open_page, theme):
    page = open_page("report", STARTS / "compiles_with_torch.jitprobe.gz")
    page.execute_script("document.documentElement.dataset.theme = arguments[0]", theme)
    page.find_element("id", "flame-search").send_keys("_dynamo")
    drawn = drawn_texts(page, "flame")
    assert {"_dynamo" in each["text"] for each in drawn} == {True, False}
    for each in drawn:
        darker, lighter = sorted(map(luminance, (bytes.fromhex(each["ink"][1:]), each["behind"])))
        assert lighter / darker > 4.5 and (each["alpha"], each["behind"][3]) == (1, 255), each


def test_diff_says_whose_event_and_whose_flame_graph_it_is(open_page):
    page = open_page("diff", *LANGUAGE_MODEL)
    page.find_element("id", "timeline-longest").click()
    assert selection(page).startswith("B: computing at starts.py")
    page.find_element("id", "timeline").send_keys(Keys.UP, Keys.UP)
    assert selection(page).startswith("A: ")
    choice = Select(page.find_element("id", "flame-start"))
    assert choice.first_selected_option.text == "B"
    for name in "AB":
        choice.select_by_visible_text(name)
        page.find_element("id", "flame").send_keys(Keys.DOWN)
        assert selection(page, "flame").startswith(f"{name}: the whole start")
