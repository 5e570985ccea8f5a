"""Traces of every released format open whole. Their files are never recorded again."""

import gzip

import pytest
from harness import FIXTURES, report_of

FORMAT_1 = {
    "cache-evicts": {"jit", "cache-too-small"},
    "cold-without-loader": {"jit", "cache-cold"},
    "compute-sanitizer": {"jit", "cache-cold", "debugger"},
    "driver-failed": {"driver-failed"},
    "jax-cold": {"jit-by-design", "cache-cold", "runtime-compiler"},
    "numba-cold": {"runtime-compiler"},
    "relocatable": {"jit", "cache-cold"},
    "timeout": {"jit"},
}


FORMAT_2 = {
    "cold-both": {"jit", "cache-cold"},
    "driver-535": {"driver-too-old"},
    "memory-held": {"out-of-memory"},
    "torch-fork-after-check": {"forked-after-init"},
    "old-runtime-cupti": {"jit", "cache-cold"},
    "unrecorded": {"incomplete"},
    "sampled-hang": {"stale-lock"},
    "native-calls": {"slow-pinning"},
}

FORMAT_3 = {
    "abort": {"ptx-too-new"},
    "container": {"framework-cache", "cache-ephemeral"},
    "container-without-gpu": {"container-without-gpu"},
    "cudnn-parts": {"library-not-found"},
    "deadlock": {"deadlock"},
    "missing-rank": {"waiting-for-peer"},
    "other-abi": {"wrong-library"},
    "small-shm": {"known-failure"},
    "uvm-missing": {"cpu-fallback", "driver-failed"},
}
FORMATS = {1: FORMAT_1, 2: FORMAT_2, 3: FORMAT_3}


@pytest.mark.parametrize(
    ("version", "name"), [(version, name) for version in FORMATS for name in FORMATS[version]]
)
def test_a_trace_opens_whole(tmp_path, version, name):
    trace = tmp_path / "trace"
    packed = FIXTURES / f"format-{version}/{name}.jitprobe.gz"
    trace.write_bytes(gzip.decompress(packed.read_bytes()))
    report = report_of(trace)
    assert report.ids >= FORMATS[version][name]
    assert not any("could not be read" in note for note in report["notes"])
    cut_short = ("timeout", "unrecorded", "sampled-hang", "deadlock", "missing-rank", "abort")
    assert report["complete"] == (name not in cut_short)
