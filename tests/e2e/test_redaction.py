"""--redact hides what is private, and keeps the diagnosis."""

import gzip
import socket
import sys

import pytest
from harness import FIXTURES, ROOT, jitprobe, json_of, report_of


def test_no_output_has_a_folder_a_host_or_an_argument(fake):
    private = fake.folder / "project-apollo"
    private.mkdir()
    (private / "serve.py").write_text((ROOT / "tests/targets/activities.py").read_text())
    (private / "gemini.lock").touch()
    outputs = {
        flag: fake.folder / flag.strip("-") for flag in ("--html", "--markdown", "--perfetto")
    }
    flags = ["--redact", "--timeout", "1.5s", *(word for pair in outputs.items() for word in pair)]
    command = [sys.executable, private / "serve.py", "polls_a_file", private / "gemini.lock"]
    result = fake.run_command(command, flags, HOME=private, TRITON_CACHE_DIR=private / "mercury")
    texts = [path.read_text() for path in (*outputs.values(), result.trace)]
    for text in (*texts, result.stderr, str(result.report)):
        for secret in (
            "apollo",
            "gemini",
            "mercury",
            fake.folder.name,
            f'"{socket.gethostname()}"',
        ):
            assert secret not in text
    assert "/serve.py:" in result.report.finding("stale-lock")["where"]
    assert report_of(result.trace) == result.report


@pytest.mark.parametrize(
    "trace",
    [
        *sorted(FIXTURES.glob("starts/*.gz")),
        *sorted(FIXTURES.glob("format-2/*")),
        *sorted(FIXTURES.glob("traces/*-cold.*")),
    ],
    ids=lambda path: path.name,
)
def test_a_redacted_copy_has_the_same_findings(tmp_path, trace):
    original, copy = tmp_path / "original", tmp_path / "copy"
    original.write_bytes(
        gzip.decompress(trace.read_bytes()) if trace.suffix == ".gz" else trace.read_bytes()
    )
    json_of("report", "--redact", "-o", copy, original)

    def findings(path):
        return sorted((each["id"], each["seconds"]) for each in report_of(path)["findings"])

    assert findings(copy) == findings(original)
    assert "/work/" not in copy.read_text() and "pytest" not in copy.read_text()


def test_the_original_is_never_replaced(tmp_path):
    trace = tmp_path / "trace"
    trace.write_bytes((FIXTURES / "traces/cold.jitprobe").read_bytes())
    assert jitprobe("report", "--redact", "-o", trace, trace).returncode == 2
    assert trace.read_bytes() == (FIXTURES / "traces/cold.jitprobe").read_bytes()
