"""Each quantity has one value, in the text, the JSON and the page of every recorded start."""

import collections
import html
import json
import re

import pytest
from harness import ALL_TRACES, Report, jitprobe

PAGE_ROW = re.compile(
    r'<th scope="row">([^<]*)</th><td class="number">([\d.]+) s</td><td class="number">\d+%</td>'
    r'<td class="track"><span class="fill ([\w-]+)"'
)
TEXT_ROW = re.compile(r"^  (\S.*?) +(\d+\.\d{3}) s +\d+%", re.M)
STAGES = re.compile("<h2>The stages of compiling.*?</section>", re.S)
REST = "all the rest"


def one_value_each(rows):
    values = collections.defaultdict(set)
    for label, seconds, *_ in rows:
        values[html.unescape(label)].add(float(seconds))
    assert all(len(each) == 1 for each in values.values()), values
    return {label: each.pop() for label, each in values.items()}


@pytest.mark.parametrize("trace", ALL_TRACES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_each_quantity_has_one_value(tmp_path, trace):
    page, document = tmp_path / "page", tmp_path / "json"
    text = jitprobe("report", "--full", "--html", page, "--json", document, trace).stdout
    report = Report(json.loads(document.read_text()))
    by_kind, by_package = collections.Counter(), collections.Counter()
    for activity in report["activities"]:
        by_kind[activity["kind"]] += activity["seconds"]
        if activity["kind"] == "import":
            by_package[activity["inside"]] += activity["seconds"]

    own = report["program"]
    assert own["import_seconds"] == pytest.approx(by_kind["import"])
    if report["sampled"]:
        reading = min(by_kind["file-read"], report.seconds("program"))
        assert own["disk_seconds"] == pytest.approx(reading)
    for package in report["packages"]:
        assert package["import_seconds"] == pytest.approx(by_package.pop(package["name"], 0))
    assert set(by_package) <= {None}

    # Each framework has stages of the same names.
    in_stages = "".join(STAGES.findall(page.read_text()))
    by_stage = collections.Counter()
    for activity in report["activities"]:
        if activity["kind"] in ("framework-compile", "autotune"):
            by_stage[activity["inside"], activity.get("stage")] += activity["seconds"]
    for _, seconds, _ in PAGE_ROW.findall(in_stages):
        assert seconds in {f"{each:.3f}" for each in by_stage.values()}
    text = re.sub(r"The stages of compiling:\n(.+\n)*", "", text)
    rows = PAGE_ROW.findall(STAGES.sub("", page.read_text()))
    on_page = one_value_each(rows)
    in_text = one_value_each(TEXT_ROW.findall(text))
    assert in_text or report["total_seconds"] < 0.001
    assert in_text == {label: on_page[label] for label in in_text}
    ledger = {row["category"]: row["seconds"] for row in report["ledger"]}
    for label, seconds, kind in rows:
        if (
            label in (REST, "the start inside") or kind == "framework-compile"
        ):  # It has a bar for each framework.
            continue
        is_of_ledger = label.endswith(("anywhere", "outside this work"))
        expected = ledger[kind] if is_of_ledger else by_kind[kind.replace("program", "unknown")]
        assert float(seconds) == pytest.approx(expected, abs=0.00051), label


@pytest.mark.parametrize(
    "traces",
    [*zip(ALL_TRACES[::8], ALL_TRACES[4::8])],
    ids=lambda pair: f"{pair[0].name}-{pair[1].name}",
)
def test_a_row_of_diff_equals_that_of_the_report(traces):
    table = jitprobe("diff", "--markdown", "-", *traces).stdout
    rows = re.findall(r"^\| ([^|]+) \| ([\d.]+) \| ([\d.]+) \| \S+ \|$", table, re.M)
    for side, trace in enumerate(traces):
        in_diff = {label: float(seconds[side]) for label, *seconds in rows}
        in_report = one_value_each(TEXT_ROW.findall(jitprobe("report", trace).stdout))
        shared = in_diff.keys() & in_report.keys()
        assert {key: in_diff[key] for key in shared} == {key: in_report[key] for key in shared}
        # Only a framework's compile, which the report names, and the small rows may be missing.
        named = {key for key in in_diff if key in ("framework compile", "run-time compile")}
        total = in_diff.pop("start-up")
        assert all(in_diff[key] <= total / 100 + 0.001 for key in in_diff.keys() - shared - named)
