"""Traces of every released format open whole. Their files are never recorded again."""

import gzip

import pytest
from harness import FIXTURES, report_of

FORMAT_1 = {
    "cache-evicts": {"jit", "cache-too-small"},
    "cold-without-loader": {"jit", "cache-cold"},
    "compute-sanitizer": {"jit", "cache-cold", "debugger"},
    "driver-failed": {"driver-failed"},
    "jax-cold": {"jit", "cache-cold", "runtime-compiler"},
    "numba-cold": {"runtime-compiler"},
    "relocatable": {"jit", "cache-cold"},
    "timeout": {"jit"},
}


@pytest.mark.parametrize("name", FORMAT_1)
def test_format_1(tmp_path, name):
    trace = tmp_path / "trace"
    trace.write_bytes(gzip.decompress((FIXTURES / f"format-1/{name}.jitprobe.gz").read_bytes()))
    report = report_of(trace)
    assert report.ids >= FORMAT_1[name]
    assert not any("could not be read" in note for note in report["notes"])
    assert report["complete"] == (name != "timeout")
