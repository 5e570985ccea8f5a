"""The functions that stand in front of the driver's pass everything on as it is."""

import json
import re

import pytest
from harness import BUILD, FAKE, ROOT, execute, run

TABLE = (ROOT / "src/probe/common/watched_calls.cpp").read_text()
WATCHED = re.findall(r'\{"(\w+)", (\w+), "(\w+)"(?:, (\d))?\}', TABLE)
WRAPPED_ALL = f"{len(WATCHED) - 1} of {len(WATCHED) - 1} calls were wrapped\n"


@pytest.mark.parametrize("seed", [1, 2])
def test_arguments_results_errno_and_the_callers_stack_stay_intact(tmp_path, seed):
    command = [FAKE / "every_call", seed, 40, 0]
    assert execute(*command).stdout == f"0 of {len(WATCHED) - 1} calls were wrapped\n"
    probed = run(tmp_path, command, ["-q"])
    assert (probed.status, probed.stdout) == (0, WRAPPED_ALL)


def test_every_watched_call_is_recorded_when_it_is_slow(tmp_path):
    probed = run(tmp_path, [FAKE / "every_call", 3, 2, 1], ["-q"])
    records = [json.loads(line) for line in probed.trace.read_text().splitlines()]
    unrecorded = ("address_lookup", "module_unload", "checked_call")
    assert {r["call"] for r in records if r["type"] == "span" and "call" in r} == {
        name for name, activity, *_ in WATCHED if activity not in unrecorded
    }


def declarations():
    """The arguments of each function in the toolkit's headers, by its name with its version."""
    cache = (BUILD / "CMakeCache.txt").read_text()
    include = ROOT / re.search(r"JITPROBE_CUDA_INCLUDE:PATH=(.*)", cache)[1]
    headers = [include / name for name in ("cuda.h", "nvrtc.h", "nvJitLink.h", "nvvm.h")]
    headers += (include / "..").glob("**/nvvm/include/nvvm.h")
    text = "".join(header.read_text(errors="replace") for header in headers if header.exists())
    text = re.sub(r"/\*.*?\*/", "", text, flags=re.S)
    return re.findall(r"(?:CUDAAPI|Result)\s+((?:cu|nv)\w+)\s*\(([^)]*)\)\s*[;{]", text)


def letter_of(argument):
    enums = r"\w+_attribute|CUfunc_cache|CUsharedconfig|\w+InputType"
    narrow = rf"\b(int|unsigned|uint32_t|CUdevice|{enums})\b"
    is_narrow = re.search(narrow, argument) and not re.search(r"\*|long", argument)
    return "i" if is_narrow else "p"


@pytest.mark.nvcc
def test_the_signatures_are_those_of_the_toolkits_headers():
    declared = declarations()
    checked = 0
    for name, _, signature, _ in WATCHED:
        versions = {
            "".join(map(letter_of, arguments.split(",")))
            for symbol, arguments in declared
            if re.fullmatch(rf"{name}(_v\d)?", symbol)
        }
        letters = re.sub("[A-Z]", "p", signature)
        # Versions may differ in registers only, and then none has an input that the probe reads.
        if len(versions) > 1:
            assert max(map(len, [letters, *versions])) <= 6, name
            assert not re.search("[IFHN]", signature), name
        elif versions:
            assert letters == versions.pop() or name.startswith(("cuGraph", "cuCtx")), name
        checked += any(re.fullmatch(rf"{name}(_v\d)?", symbol) for symbol, _ in declared)
    assert checked >= len([name for name, *_ in WATCHED if name.startswith("cu")]) - 3


def test_a_version_of_a_call_that_the_probe_does_not_know_is_left_alone(tmp_path):
    program = (
        "import ctypes, sys; driver = ctypes.CDLL(sys.argv[1]); print(driver.cuLinkComplete_v2())"
    )
    probed = run(tmp_path, ["python3", "-c", program, FAKE / "echoing/libcuda.so.1"])
    assert (probed.stdout, probed.report["jit"]) == ("0\n", "unknown")
    assert "a newer cuLinkComplete than jitprobe knows" in probed.report["notes"][0] + probed.stderr


@pytest.mark.parametrize("ending", [[], ["run", "PTX", "_exit"]], ids=["exit", "compile"])
def test_every_load_of_a_long_burst_is_recorded_once(fake, ending):
    ending = [fake.ptx() if step == "PTX" else step for step in ending]
    run = fake.run("init", "load-often", 500, FAKE / "libembedded_ptx.so", *ending)
    assert run.trace.read_text().count('"call":"cuModuleLoadData"') == 500
