"""--redact hides what is private, and keeps the diagnosis."""

import gzip
import json
import os
import socket
import sys

import pytest
from harness import FIXTURES, ROOT, jitprobe, json_of, report_of, run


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


def test_relative_names_and_the_values_of_variables_are_hidden_too(fake):
    private = fake.folder / "python3-apollo/library/python3.12/gemini"
    private.mkdir(parents=True)
    (private / "serve.py").write_text("import os, time; time.sleep(0.1); open('mercury')")
    os.mkfifo(fake.folder / "mercury")
    script = f"{fake.app} init run {fake.ptx('saturn.ptx')}; {sys.executable} {private}/serve.py"
    variables = {"CUDA_MIRROR": "vostok.example.com", "CUDA_SOYUZ": 1, "CUDA_CACHE_MAXSIZE": "4G"}
    env = fake.env(**variables, CUDA_PEER="10.11.12.13", TRITON_CACHE_DIR="salyut")
    flags = ["--timeout", "2s"]
    plain = run(fake.folder, ["sh", "-c", script], flags, env=env, cwd=fake.folder).trace
    json_of("report", "--redact", "-o", fake.folder / "public", plain)
    public = (fake.folder / "public").read_text()
    for secret in "apollo gemini mercury vostok SOYUZ 10.11.12.13 salyut".split():
        assert secret in plain.read_text() and secret not in public, secret
    assert "serve.py" in public and "CUDA_CACHE_MAXSIZE=4G" in public


def test_no_text_of_a_trace_is_kept_unless_its_field_is_known_to_be_safe(tmp_path):
    safe = set(
        "type source activity cause state kind sharing tool sources call entries link_inputs api "
        "importing package first_kernel python function chain addresses framework network "
        "ephemeral superseded_build kernel_module bus reason problem gaps asker_function importer "
        "distribution condition search_path kernel symbol symbol_version twin exception known "
        "closed_device awaited engine system".split()
    )
    name_code = set(
        "executable binary caller api_file asker runtime driver drivers tracer debugger missing "
        "cache_entry command library needed_by_file root fitting unfit lock".split()
    )
    examples = {}
    for trace in sorted(FIXTURES.glob("*/*.jitprobe*")):
        text = gzip.decompress(trace.read_bytes()) if trace.suffix == ".gz" else trace.read_bytes()
        for record in map(json.loads, text.splitlines()):
            for field, value in record.items():
                if isinstance(value, (str, list)) and field not in safe:
                    examples.setdefault((record["type"], field), record)
    assert len(examples) > 30
    examples["span", "file"] = {**examples["span", "file"], "activity": "module-load"}
    header = examples["jitprobe-trace", "command"]
    planted = {
        "message": "/apollo: no",
        "variables": "CUDA_X=apollo.1",
        "until": "check:apollo",
        "detail": "check:apollo",
    }
    records = [{**header, "host": "apollo.1", "rank": "apollo.1", "until": planted["until"]}]
    for (kind, field), record in examples.items():
        is_code = field in name_code or (
            kind in ("code", "library-fault", "process-error") and field == "file"
        )
        value = planted.get(field, "apollo.1/app" if is_code else "apollo.1")
        if kind not in ("jitprobe-trace", "device"):
            records.append({**record, field: [value] if isinstance(record[field], list) else value})
    (tmp_path / "trace").write_text("".join(json.dumps(record) + "\n" for record in records))
    json_of("report", "--redact", "-o", tmp_path / "public", tmp_path / "trace")
    lines = (tmp_path / "public").read_text().splitlines()
    assert len(lines) > 30 and not [line for line in lines if "apollo" in line]


@pytest.mark.parametrize(
    "trace",
    [
        *sorted(FIXTURES.glob("starts/*.gz")),
        *sorted(FIXTURES.glob("format-[23]/*")),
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
