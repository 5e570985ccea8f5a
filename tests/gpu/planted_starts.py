"""Starts with a planted activity, and what the reports of each and of its fixed twin must say."""

import gzip
import json
from dataclasses import dataclass, field

import pytest
from harness import FIXTURES, ROOT, report_of
from planted_lines import planted_line, seconds_in


@dataclass
class Start:
    kind: str
    finding: str
    needs: str = "torch"  # A Python module, or "" for the C++ program.
    fix: str = "code"  # Or "commands" for the finding's own, or "again" for a second start.
    prepared_by: str = ""  # A run before it, with this argument.
    variables: dict = field(default_factory=dict)
    hangs: bool = False
    shares_with: tuple = ()  # Other kinds that the step which the program timed has in it.

    def place(self, name):
        source = ROOT / "tests/gpu/programs" / ("starts.py" if self.needs else "starts.cu")
        return planted_line(source, name)

    def check(self, place, report, planted):
        assert report["outcome"] == ("still-starting" if self.hangs else "ready")
        assert seconds_in(report, "unknown") < 0.05 * report["total_seconds"]
        finding = self.own_finding(place, report)
        assert finding and finding["risk"]
        if self.hangs:
            assert report["last_activity"]["kind"] == self.kind
            assert report["last_activity"]["where"].endswith(place)
        else:
            others = sum(seconds_in(report, kind, place) for kind in self.shares_with)
            assert seconds_in(report, self.kind) + others == pytest.approx(planted, rel=0.15)
        assert seconds_in(report, self.kind, place) > seconds_in(report, self.kind) / 2

    def own_finding(self, place, report):
        for finding in report["findings"]:
            if finding["id"] == self.finding and finding.get("where", "").endswith(place):
                return finding
        return None

    def check_fixed(self, place, report, fixed, saved):
        assert fixed["outcome"] == "ready"
        assert self.own_finding(place, fixed) is None
        promised = self.own_finding(place, report).get("saves_seconds")
        if promised and not self.hangs:
            assert saved == pytest.approx(promised, rel=0.3)


STARTS = {
    # On a machine's first run, the modules that a compile imports have no bytecode yet.
    "compiles_with_torch": Start(
        "framework-compile", "framework-cache", fix="again", shares_with=("bytecode",)
    ),
    "benchmarks_in_cudnn": Start("autotune", "autotuning", prepared_by="prepare"),
    "loads_a_language_model": Start(
        "file-read",
        "slow-file-read",
        "transformers",
        "again",
        "prepare",
        shares_with=("copy", "gpu-alloc", "compute"),
    ),
    "builds_a_language_model": Start("compute", "slow-compute", "transformers"),
    "compiles_with_jax": Start(
        "framework-compile",
        "framework-cache",
        "jax",
        "commands",
        variables={"JAX_COMPILATION_CACHE_DIR": None},
        shares_with=("autotune", "bytecode"),
    ),
    "tunes_in_triton": Start("autotune", "autotuning", "triton", "commands", "same"),
    "imports_from_source": Start(
        "bytecode",
        "no-bytecode",
        fix="commands",
        variables={"PYTHONDONTWRITEBYTECODE": 1, "PYTHONPYCACHEPREFIX": "/nonexistent"},
        shares_with=("import", "gc"),
    ),
    "finds_an_old_lock": Start(
        "lock-wait", "stale-lock", fix="commands", prepared_by="prepare", hangs=True
    ),
    "misses_a_rank": Start("network-wait", "waiting-for-peer", hangs=True),
    "copies_a_mapped_file": Start(
        "file-read", "slow-file-read", fix="again", prepared_by="prepare", shares_with=("copy",)
    ),
    "recompiles_in_triton": Start("framework-compile", "recompiles", "triton"),
    "recompiles_in_jax": Start("framework-compile", "recompiles", "jax"),
    "has_a_slow_rank": Start("compute", "slow-compute"),
    "pins_a_pool": Start("pin-memory", "slow-pinning"),
    "fills_layers": Start("compute", "slow-compute"),
    "collects_in_a_loop": Start("gc", "slow-gc"),
    "captures_many_graphs": Start("graph-capture", "graph-capture"),
    "pins_buffers": Start("pin-memory", "slow-pinning", ""),
    "builds_a_table": Start("compute", "slow-compute", ""),
    "loads_behind_a_kernel": Start("module-load", "load-stalled", ""),
}


def check_training_loop(report):
    assert report["after_startup"]["seconds"] > 3
    assert not report.ids & {"autotuning", "slow-pinning", "slow-compute"}


def recorded_start(name, scratch):
    """The report of a start that a GPU recorded, and the seconds and line of its planted step."""
    trace = scratch / name
    trace.write_bytes(gzip.decompress((FIXTURES / f"starts/{name}.jitprobe.gz").read_bytes()))
    return report_of(trace), json.loads((FIXTURES / f"starts/{name}.json").read_text())
