"""Flags, gates, exit codes and bad input."""

import ctypes
import gzip
import json
import lzma

import pytest
from harness import JITPROBE, environment, execute, jitprobe, report_of


@pytest.fixture
def trace(fake):
    return fake.run("init", "run", fake.ptx()).trace


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        (["--fail-on", "no-image,jit"], 1),
        (["--fail-on", "no-image", "--fail-on", "jit"], 1),
        (["--fail-on", "no-image"], 0),
        (["--budget", "100ms"], 1),
        (["--budget", "1h"], 0),
    ],
)
def test_gates_work_on_a_run_and_on_its_trace(fake, flags, status):
    run = fake.run("init", "run", fake.ptx(), flags=flags)
    assert run.status == status
    assert jitprobe("report", *flags, run.trace).returncode == status


def test_the_targets_failure_wins_over_a_gate(fake):
    flags = ["--fail-on", "jit-disabled"]
    assert fake.run("init", "run", fake.ptx(), flags=flags, CUDA_DISABLE_PTX_JIT=1).status == 3


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([], 2, "Usage"),
        (["./app", "x"], 2, "jitprobe -- ./app x"),
        (["--", "no-such-program"], 127, "command not found"),
        (["--", "/dev/null"], 126, "Permission denied"),
        (["--"], 125, "no command"),
        (["--bogus", "--", "true"], 125, "--bogus"),
        (["--timeout", "soon", "--", "true"], 125, "not a duration"),
        (["--timeout", "nan", "--", "true"], 125, "not a duration"),
        (["--until", "later", "--", "true"], 125, "first-kernel"),
        (["--until", "output:(", "--", "true"], 125, "regular expression"),
        (["--until", r"output:\d", "--", "true"], 125, "[0-9]"),
        (["--stop", "--", "true"], 125, "needs --until"),
        (["--fail-on", "jitt", "--", "true"], 125, "not a finding"),
        (["--fail-on", "", "--", "true"], 125, "not a finding"),
        (["-o", "/nowhere/trace", "--", "echo", "ran"], 125, "cannot write /nowhere/trace"),
        (["inspect"], 2, "needs a file"),
        (["inspect", "--gpu", "RTX 6000", "/bin/sh"], 2, "is ambiguous"),
        (["inspect", "--driver", "new", "/bin/sh"], 2, "driver version"),
        (["inspect", "--fail-on", "cache-cold", "/bin/sh"], 2, "not a finding"),
        (["inspect", "--bogus", "/bin/sh"], 2, "unknown option --bogus"),
        (["compare", "--only", "hot", "--", "true"], 2, "is none of as-is"),
        (["compare", "--variant", "x", "--", "true"], 2, "NAME:VAR=VALUE"),
        (["compare", "--variant", "cold:A=1", "--", "true"], 2, "already a variant"),
        (["compare", "--variant", "x:CUDA_CACHE_PATH=/", "--", "true"], 2, "private cache"),
        (["compare", "--runs", "0", "--", "true"], 2, "from 1 to 1000"),
        (["compare", "--", "no-such-program"], 2, "command not found"),
        (["--debugger", "lldb", "--", "true"], 125, "none of gdb"),
        (["diff", "one"], 2, "two traces"),
        (["diff", "--fail-on-regression", "10", "a", "b"], 2, "percentage"),
        (["env"], 2, "needs -o"),
        (["report"], 2, "needs a trace"),
        (["report", "/nowhere"], 2, "No such file"),
        (["report", "/"], 2, "Is a directory"),
        (["report", "/dev/null"], 2, "is empty"),
        (["report", "/dev/zero"], 2, "not a jitprobe trace"),
        (["report", "/bin/sh"], 2, "not a jitprobe trace"),
    ],
)
def test_bad_usage_is_named(arguments, status, message):
    result = jitprobe(*arguments)
    assert (result.returncode, result.stdout) == (status, "")
    assert message in result.stderr


def test_an_earlier_trace_survives_mistakes(trace):
    before = trace.read_bytes()
    assert jitprobe("-o", trace, "--", "no-such-program").returncode == 127
    assert "would overwrite" in jitprobe("report", trace, "--json", trace).stderr
    assert trace.read_bytes() == before


def zstd_frame(data):
    packed = ctypes.create_string_buffer(len(data))
    room = ctypes.c_size_t(len(data))
    size = ctypes.CDLL("libzstd.so.1").ZSTD_compress(packed, room, data, room, 3)
    return packed.raw[:size]


@pytest.mark.parametrize(
    "resave",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: b"\xef\xbb\xbf" + data + b"\n",
        bytes.rstrip,
        gzip.compress,
        lambda data: gzip.compress(data[:99]) + gzip.compress(data[99:]),
        lzma.compress,
        zstd_frame,
    ],
    ids=["crlf", "bom", "no last newline", "gzip", "two gzip members", "xz", "zstd"],
)
def test_a_resaved_trace_gives_the_same_report(trace, resave):
    before = report_of(trace)
    trace.write_bytes(resave(trace.read_bytes()))
    assert report_of(trace) == before


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: data.replace(b'"version":', b'"version":9'), "newer jitprobe"),
        (lambda data: data.decode().encode("utf-16"), "UTF-16"),
        (lambda data: gzip.compress(data)[:-40], "cut or corrupt"),
        (lambda data: gzip.compress(b""), "is empty"),
        (lambda data: b"PK\3\4" + data, "is an archive"),
        (lambda data: data + data, "second trace"),
        (lambda data: b'{"schema": 1}\n', "not a jitprobe trace"),
    ],
)
def test_a_trace_that_cannot_be_read_says_why(trace, spoil, message):
    trace.write_bytes(spoil(trace.read_bytes()))
    result = jitprobe("report", trace)
    assert result.returncode == 2
    assert message in result.stderr and str(trace) in result.stderr


def test_a_compressed_trace_may_come_through_a_pipe(trace):
    piped = execute("sh", "-c", 'gzip -c "$1" | "$2" report --json - -', "sh", trace, JITPROBE)
    assert json.loads(piped.stdout)["ledger"] == report_of(trace)["ledger"]


def test_only_a_compressed_trace_loads_libarchive(trace, tmp_path):
    (tmp_path / "libarchive.so.13").write_text("not a library, and long enough to be read" * 9)
    broken = environment(LD_LIBRARY_PATH=tmp_path, LD_DEBUG="files")
    plain = jitprobe("report", trace, env=broken)
    assert plain.returncode == 0 and "libarchive" not in plain.stderr
    trace.write_bytes(gzip.compress(trace.read_bytes()))
    packed = jitprobe("report", trace, env=broken)
    is_linked_in = packed.returncode == 0
    assert is_linked_in or f"{trace}: reading an archive needs libarchive" in packed.stderr


def test_a_huge_file_is_refused(tmp_path):
    with (tmp_path / "huge").open("wb") as huge:
        huge.truncate(2**31)
    assert "the limit for a trace" in jitprobe("report", huge.name).stderr


def test_colour_is_for_terminals_or_on_request(trace):
    assert "\x1b" not in jitprobe("report", trace).stdout
    assert "\x1b[1m" in jitprobe("report", "--color", "always", trace).stdout
