"""What only jitprobe.exe does besides recording, under Wine and against a fake nvcuda.dll."""

import os
import shutil
import subprocess
import time
import zipfile
from pathlib import Path

import pytest
from harness import FIXTURES, execute, free_port
from plain_containers import built_for, fake_ptx
from wine import WINDOWS, machine, needs_wine  # noqa: F401

pytestmark = needs_wine
# `compare` with CUPTI, with the probe alone, and with neither.
each_view = pytest.mark.parametrize(
    "view",
    [{}, {"JITPROBE_CUPTI": "none"}, {"CUDA_INJECTION64_PATH": "another_tool.dll"}],
    ids=["cupti", "clues", "outside"],
)


@pytest.fixture
def needs_jit():
    return built_for(compile_ms=600)


@pytest.fixture
def native():
    return built_for(90, compile_ms=600)


def test_the_packages_hold_the_program_and_its_probes():
    wanted = {"jitprobe.exe", "jitprobe_cupti.dll", "jitprobe_nvtx.dll"}
    (archive,), (wheel,) = (WINDOWS.glob(f"packages/*.{kind}") for kind in ("zip", "whl"))
    assert wanted <= {Path(name).name for name in zipfile.ZipFile(archive).namelist()}
    paths = map(Path, zipfile.ZipFile(wheel).namelist())
    assert {path.name for path in paths if path.parent.name == "scripts"} == wanted
    assert wheel.name.endswith("-py3-none-win_amd64.whl")


@pytest.mark.parametrize("name", ["jitprobe.exe", "jitprobe_cupti.dll", "jitprobe_nvtx.dll"])
def test_the_program_needs_only_windows_own_dlls(name):
    imports = execute("x86_64-w64-mingw32-objdump", "-p", WINDOWS / name).stdout
    names = {line.split()[-1].lower() for line in imports.splitlines() if "DLL Name" in line}
    system = {file.name for file in Path(os.environ["WINEPREFIX"]).glob("drive_c/*/system32/*")}
    assert "kernel32.dll" in names and names <= system - {"nvcuda.dll", "nvml.dll"}


def test_dlls_are_found_in_the_order_of_windows_loader(machine, needs_jit):
    (machine.folder / "bin").mkdir()
    shutil.move(machine.folder / "linked_app.exe", machine.folder / "bin")

    def found():
        report = machine.ask("inspect", "bin\\linked_app.exe", WINEPATH=f"Z:{machine.folder}/path")
        return [Path(file["path"]).parent.name for file in report["files"]], report["notes"]

    assert found()[0] == [] and "needs kernels.dll" in found()[1][0]
    for folder in ("path", ".", "bin"):
        machine.dll(needs_jit, f"{folder}/KERNELS.DLL")
        assert found() == ([(machine.folder / folder).name], [])


def test_inspect_asks_the_driver_for_the_gpu_and_advises_visual_studio(machine, needs_jit):
    machine.dll(needs_jit)
    report = machine.ask("inspect", "linked_app.exe")
    assert (report["gpus"], report.finding("jit")["owner"][-11:]) == (["sm_90"], "kernels.dll")
    text = " ".join(machine.jitprobe("inspect", "linked_app.exe").stdout.split())
    assert "Code Generation" in text and "compute_90,sm_90" in text and "bake" not in text


@each_view
@pytest.mark.parametrize("command", [["linked_app"], ["app.exe", "plugin", "kernels.dll"]])
def test_compare_names_the_dll_that_is_compiled(machine, needs_jit, command, view):
    machine.dll(needs_jit)
    comparison = machine.compare(*command, **view)
    finding = comparison.finding("jit")
    assert finding["owner"].endswith("/kernels.dll") and finding["seconds"] > 0.3
    assert (comparison["depends_on_jit"], comparison.statuses["jit-disabled"]) == (True, "failed")
    assert not (machine.folder / "cache").exists()
    assert comparison.variant("cold")["new_cache_entries"] == [1]
    assert comparison.get("recorded", True) == (not view)


@each_view
def test_compare_clears_a_program_with_machine_code(machine, native, view):
    machine.dll(native)
    comparison = machine.compare(
        "linked_app.exe", flags=["--fail-on", "jit"], FAKE_INIT_MS=200, **view
    )
    assert (comparison["depends_on_jit"], comparison.ids) == (False, set())


def test_a_cache_that_cannot_be_read_leaves_the_dll_inferred(machine, needs_jit):
    machine.dll(needs_jit)
    finding = machine.compare("linked_app.exe", FAKE_OTHER_LAYOUT=1, JITPROBE_CUPTI="none").finding(
        "jit"
    )
    assert finding["owner"].endswith("/kernels.dll") and finding["basis"] == "inferred"


@each_view
@pytest.mark.parametrize(
    ("variable", "finding"),
    [("CUDA_FORCE_PTX_JIT", "forced-jit"), ("cuda_cache_disable", "cache-disabled")],
)
def test_compare_blames_the_variable_that_a_debugger_passes(
    machine, native, needs_jit, variable, finding, view
):
    machine.dll(native if finding == "forced-jit" else needs_jit)
    found = machine.compare("linked_app.exe", **{variable: 1}, **view).finding(finding)
    assert found["fix_commands"] == [f"Remove-Item -LiteralPath Env:{variable.upper()}"]
    assert "Debugging > Environment" in found["fix"]


def test_a_plan_takes_out_the_variable_that_turns_the_cache_off(machine, needs_jit):
    machine.dll(needs_jit)
    plan = machine.ask("compare", "--fixes", "--", "linked_app", CUDA_CACHE_DISABLE=1)
    assert plan["helpful_commands"] == ["Remove-Item -LiteralPath Env:CUDA_CACHE_DISABLE"]
    assert plan["plan"]["before_seconds"] - plan["plan"]["after_seconds"] > 0.3


def test_no_verdict_on_a_program_that_never_loads_the_driver(machine):
    comparison = machine.compare("app.exe", "sleep", "50")
    assert (comparison["depends_on_jit"], comparison.ids) == (None, set())


@each_view
def test_ptx_that_changes_on_each_run_is_found(machine, view):
    (machine.folder / "k.ptx").write_bytes(fake_ptx())
    assert "changing-input" in machine.compare("app.exe", "changing", "k.ptx", **view).ids


def test_arguments_arrive_as_they_were_given(machine):
    words = ["", "a b", 'say "hi"', "C:\\folder name\\", '\\"', "%PATH%", "&|<>^", "naïve 日本語"]
    machine.compare("app.exe", "save", "saved", *words, flags=["--only", "cold"])
    assert (machine.folder / "saved").read_bytes().decode("utf-16-le").split("\0")[:-1] == words


@pytest.mark.parametrize("kind", ["output", "port"])
def test_a_server_is_stopped_where_until_says(machine, kind):
    port = free_port()
    until = {"output": "output:listening", "port": f"port:{port}"}[kind]
    steps = ["listen", port, "print", "listening", "sleep", 600_000]
    comparison = machine.compare("app.exe", *steps, flags=["--only", "cold", "--until", until])
    assert comparison.statuses == {"cold": "ok"}


def test_a_time_out_leaves_no_child_running(machine):
    marker = f"{time.time_ns() % 1000 + 600_000}"
    steps = ["child", f"app.exe sleep {marker}", "sleep", marker]
    comparison = machine.compare("app.exe", *steps, flags=["--only", "cold", "--timeout", "1s"])
    assert comparison.statuses == {"cold": "timed-out"}
    assert subprocess.run(["pgrep", "-f", f"sleep.{marker}"], check=False).returncode == 1


@each_view
def test_a_script_that_chooses_its_own_cache_gives_no_false_verdict(machine, needs_jit, view):
    machine.dll(needs_jit)
    script = f"@set CUDA_CACHE_PATH=Z:{machine.folder}/other\r\n@linked_app.exe\r\n"
    (machine.folder / "launch.bat").write_text(script)
    assert machine.bare("cmd", "/c", "launch.bat").returncode == 0
    assert machine.compare("launch.bat", FAKE_INIT_MS=200, **view)["depends_on_jit"] is not False


def test_the_cache_is_looked_for_in_appdata(machine, needs_jit):
    machine.dll(needs_jit)
    env = machine.env(CUDA_CACHE_PATH=None)
    assert execute("wine", "linked_app.exe", cwd=machine.folder, env=env).returncode == 0
    listing = machine.ask("cache", "linked_app.exe", CUDA_CACHE_PATH=None)
    assert listing["cache"]["path"].endswith("AppData/Roaming/NVIDIA/ComputeCache")
    assert any(path.endswith("/kernels.dll") for e in listing["entries"] for path in e["owners"])


def test_names_outside_ascii_and_windows_line_ends_are_no_obstacle(machine):
    trace = (FIXTURES / "traces/cold.jitprobe").read_text()
    (machine.folder / "démarrage 起動.jitprobe").write_text(trace, newline="\r\n")
    result = machine.jitprobe("report", "démarrage 起動.jitprobe", "--html", "結果.html")
    assert "ptx_app has no machine code" in result.stdout
    assert "ptx_app has no machine code" in (machine.folder / "結果.html").read_text()
