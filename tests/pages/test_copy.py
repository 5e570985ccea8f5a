"""Copy puts on the clipboard what can be pasted, and nothing else."""

import pytest
from harness import ALL_TRACES, FIXTURES, PROGRAMS, jitprobe, recorded_trace
from page_actions import check_nothing_sticks_out, clipboard_after_each_copy, resize, texts
from pasted_lines import check_can_be_pasted, commands_in

PARTS = 6


@pytest.mark.parametrize("part", range(PARTS))
def test_on_the_page_of_each_fixture(open_page, part):
    assert len(ALL_TRACES) > 300
    for trace in ALL_TRACES[part::PARTS]:
        copied = clipboard_after_each_copy(open_page("report", trace))
        assert copied and None not in copied, trace
        check_can_be_pasted(copied)
        printed = commands_in(jitprobe("report", "--full", "--color", "always", trace).stdout)
        assert sorted("\n".join(copied).splitlines()) == sorted(printed), trace


def test_a_fix_that_is_a_sentence_has_no_button_and_its_code_is_set_as_code(open_page):
    page = open_page("report", FIXTURES / "starts/builds_a_language_model.jitprobe.gz")
    first = page.find_element("css selector", "article")
    assert "random numbers" in first.text and texts(first, "button") == []
    code = ['with torch.device("cuda"):', 'torch.device("meta")', "assign=True"]
    assert texts(first, ".advice code") == code and "`" not in first.text


def test_the_volumes_of_a_container_paste_into_one_command(open_page):
    page = open_page("report", FIXTURES / "format-3/container.jitprobe.gz")
    volumes = max(clipboard_after_each_copy(page), key=lambda text: text.count("-cache:"))
    assert volumes.count("-v ") == 4 and "\n" not in volumes


def arguments_of(command, fake):
    ptx, library = fake.ptx(), PROGRAMS / "libptx.so"
    program = ["--", fake.app, "init", "run", ptx]
    return {
        "run": lambda: program,
        "compare": lambda: ["--runs", 1, "--only", "cold,warm", *program],
        "diff": lambda: [recorded_trace(name, fake.folder) for name in ("warm", "forced")],
        "inspect": lambda: ["--gpu", "90,120", library],
        "doctor": lambda: [],
        "cache": lambda: ["--cache", FIXTURES / "cache"],
        "warm": lambda: ["--cache", fake.folder / "shipped", ptx],
        "bake": lambda: ["--gpu", "90", library, "-o", fake.folder / "baked.so"],
        "repro": lambda: ["--gpu", "90", library, "-o", fake.folder / "bug"],
    }[command]()


@pytest.mark.nvcc
@pytest.mark.parametrize(
    "command", ["run", "compare", "diff", "inspect", "doctor", "cache", "warm", "bake", "repro"]
)
def test_on_the_page_of_each_command_and_on_a_phone(browser, open_page, fake, command):
    resize(browser, 390, 844)
    page = open_page(command, *arguments_of(command, fake))
    copied = clipboard_after_each_copy(page)
    # This one is for a field in Visual Studio's settings.
    check_can_be_pasted([text for text in copied if not text.startswith("compute_")])
    assert copied or command == "cache"
    check_nothing_sticks_out(page)
