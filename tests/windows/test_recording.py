"""`run` and `env` of jitprobe.exe, with the real probe in a program under Wine."""

import json
import os
import re
import shutil
import signal
import subprocess
import time

import pytest
from harness import ROOT, Report, environment, execute, free_port, run, wait_until
from plain_containers import CUBIN, built_for, container, fake_cubin, fake_ptx
from wine import FAKES, WINDOWS, Machine, machine, needs_wine, windows_path  # noqa: F401

pytestmark = needs_wine
LINUX = os.environ.get("LINUX_BUILD", "")
COLD = {"jit", "cache-cold"}
FILES = {
    "a.ptx": fake_ptx(150),
    "b.ptx": fake_ptx(150, "other"),
    "long.ptx": fake_ptx(60_000),
    "new.ptx": fake_ptx().replace(b"8.0", b"99.0"),
    "bad.ptx": fake_ptx(10) + b"// fails_with=218\n",
    "native.cubin": fake_cubin(90),
    "native.fatbin": built_for(90),
    "for80.fatbin": built_for(80),
}
# Steps, variables, and the findings that they must get.
PLANTED = {
    "healthy": ("init run native.cubin", {}, set()),
    "cold": ("init run a.ptx", {}, COLD),
    "from-heap": ("init run-from-heap a.ptx", {}, COLD),
    "two-threads": ("init run-both a.ptx b.ptx", {}, COLD),
    "disabled": ("init run a.ptx", {"CUDA_CACHE_DISABLE": 1}, {"jit", "cache-disabled"}),
    "set-by-itself": ("putenv CUDA_CACHE_DISABLE=1 init run a.ptx", {}, {"jit", "cache-disabled"}),
    "misspelt": ("init run a.ptx", {"CUDA_CACHE_DISABLE": "true"}, COLD | {"misspelt-variable"}),
    "relative": (
        "init run a.ptx",
        {"CUDA_CACHE_PATH": "cache"},
        {"jit", "cache-unwritable", "misspelt-variable"},
    ),
    "too-small": ("init run a.ptx", {"CUDA_CACHE_MAXSIZE": 10}, {"jit", "cache-too-small"}),
    "forced": ("init run native.fatbin", {"CUDA_FORCE_PTX_JIT": 1}, {"forced-jit"}),
    "no-image": ("init run native.cubin", {"CUDA_FORCE_PTX_JIT": 1}, {"no-image"}),
    "jit-disabled": ("init run a.ptx", {"CUDA_DISABLE_PTX_JIT": 1}, {"jit-disabled"}),
    "ptx-too-new": ("init run new.ptx", {}, {"ptx-too-new"}),
    "invalid-ptx": ("init run bad.ptx", {}, {"invalid-ptx"}),
    "slow-init": ("init run native.cubin", {"FAKE_INIT_MS": 1100}, {"slow-driver-init"}),
    "contexts": ("init reset gpu 0 reset gpu 0 run native.cubin", {}, {"extra-contexts"}),
    "unused-context": ("init run native.cubin gpu 1", {"FAKE_GPUS": 2}, {"extra-contexts"}),
    "second-gpu": (
        "init run for80.fatbin gpu 1 run for80.fatbin",
        {"FAKE_GPUS": 2, "FAKE_CAPABILITY": "80,90"},
        COLD,
    ),
    "silent": ("init run a.ptx", {"FAKE_CUPTI": "silent"}, COLD | {"incomplete"}),
    "busy": ("init sleep 50 run native.cubin", {"FAKE_CUPTI": "busy"}, {"incomplete"}),
}


def blamed(report):
    """Without what differs in the names of the two systems' files."""
    names = {"fake_app.exe": "fake_app", "nvcuda.dll": "libcuda.so.1"}
    return {(name, names.get(owner, owner)) for name, owner in report.blamed}


def run_on_linux(folder, steps, variables):
    fakes = f"{LINUX}/tests/fake_driver"
    own = {"LD_LIBRARY_PATH": fakes, "JITPROBE_CUPTI": fakes, "CUDA_CACHE_PATH": folder / "cache"}
    command = [f"{fakes}/fake_app", *steps]
    env = environment(**{**own, **variables})
    return run(folder, command, ["--source", "cupti"], env=env, cwd=folder)


@pytest.mark.parametrize("name", PLANTED)
def test_a_planted_cause_gets_the_findings_that_it_gets_on_linux(machine, name):
    steps, variables, expected = PLANTED[name]
    for file, content in FILES.items():
        (machine.folder / file).write_bytes(content)
    linux = run_on_linux(machine.folder, steps.split(), variables)
    shutil.rmtree(machine.folder / "cache", ignore_errors=True)
    windows = machine.run("fake_app", *steps.split(), **variables)
    assert windows.report.ids == expected
    assert blamed(windows.report) == blamed(linux.report)
    assert (windows.status, windows.report["outcome"]) == (linux.status, linux.report["outcome"])


def test_the_dll_is_named_with_its_kernel_and_the_projects_setting(machine):
    machine.dll(built_for(75))
    cold = machine.run("linked_app")
    finding = cold.report.finding("jit")
    assert finding["owner"].endswith("/kernels.dll") and finding["seconds"] >= 0.3
    assert "1 kernel (kernel)" in finding["evidence"]
    assert "add compute_90,sm_90 to CUDA C/C++ > Device > Code Generation" in finding["fix"]
    assert "time of DLL loads" in " ".join(cold.report["notes"])
    # Linux gives the same report of the saved trace, with the same advice.
    result = execute(f"{LINUX}/jitprobe", "report", "--json", "-", cold.trace)
    assert json.loads(result.stdout)["findings"] == cold.report["findings"]
    warm = machine.run("linked_app").report
    assert (warm.ids, warm.seconds("jit-compile")) == ({"jit"}, 0)


def test_an_old_runtimes_dll_is_found_by_its_cache_entry(machine):
    machine.dll(built_for(), "legacy.dll")
    machine.dll(built_for(name="unused"), "idle.dll")
    finding = machine.run("app", "old-runtime", "legacy.dll").report.finding("jit")
    assert finding["owner"].endswith("/legacy.dll") and finding["basis"] == "observed"


def test_the_call_of_nvidias_library_is_named(machine):
    (machine.folder / "a.ptx").write_bytes(fake_ptx())
    shutil.copy(FAKES / "cusolver64_12.dll", machine.folder)
    steps = ["init", "call", "cusolver64_12.dll", "cusolverDnCreate", "a.ptx"]
    request = machine.run("fake_app", *steps).report["requests"][0]
    assert (request["api"], request["library"][-17:]) == ("cusolverDnCreate", "cusolver64_12.dll")


def test_a_child_is_recorded_behind_a_batch_file(machine):
    machine.dll(built_for())
    (machine.folder / "launch.bat").write_text("@set CUDA_CACHE_DISABLE=1\r\n@linked_app\r\n")
    report = machine.run("launch.bat").report
    assert report.blamed == {("jit", "kernels.dll"), ("cache-disabled", "CUDA_CACHE_DISABLE")}


def test_a_child_that_is_left_running_lives_on_and_is_named(machine):
    steps = ["child", "app.exe sleep 1500 save later x", "sleep", 300]
    assert (
        "left app.exe running"
        in machine.run("app", *steps).report.finding("incomplete")["evidence"]
    )
    wait_until((machine.folder / "later").exists)


@pytest.mark.parametrize(
    "steps",
    [
        "plugin kernels.dll print done",
        "plugin kernels.dll exit 7",
        "plugin kernels.dll crash 0xC0000005",
        "copy-input 1 plugin kernels.dll",
        "copy-input 2",
        "last-error kernels.dll",
    ],
)
@pytest.mark.parametrize("flags", [[], ["--until", "output:never"]], ids=["plain", "relayed"])
def test_the_programs_output_and_status_are_unchanged(machine, steps, flags):
    machine.dll(built_for(compile_ms=20))
    bare = machine.bare("app.exe", *steps.split(), input="typed é\n")
    probed = machine.run("app.exe", *steps.split(), flags=flags, input="typed é\n")
    assert (probed.status, probed.stdout) == (bare.returncode, bare.stdout)
    assert probed.stderr.startswith(bare.stderr) or "crash" in steps
    assert bare.stdout + bare.stderr or bare.returncode or "last-error" in steps


def test_a_crash_loses_no_record_and_is_put_in_words(machine):
    machine.dll(built_for())
    crashed = machine.run("app", "plugin", "kernels.dll", "crash", "0xC0000005")
    assert crashed.report["outcome"] == "failed" and crashed.report.seconds("jit-compile") >= 0.3
    assert "0xC0000005 (an access violation)" in " ".join(crashed.stderr.split())


def programs_in(folder):
    pids = subprocess.check_output(["pgrep", "-x", "jitprobe.exe|linked_app.exe"]).split()
    links = execute("find", *(f"/proc/{int(pid)}/cwd" for pid in pids), "-lname", folder).stdout
    return [int(link.split("/")[2]) for link in links.split()]


def test_ctrl_c_ends_the_program_and_the_report_says_what_it_was_doing(machine):
    machine.dll(built_for(compile_ms=60_000))
    trace = machine.folder / "run.jitprobe"
    with subprocess.Popen(
        machine.command("-o", trace.name, "--json", "-", "--", "linked_app"),
        cwd=machine.folder,
        env=machine.env(),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        wait_until(lambda: trace.exists() and "module-load" in trace.read_text())
        time.sleep(0.7)
        # As a console does, to all that share it.
        for pid in programs_in(machine.folder):
            os.kill(pid, signal.SIGINT)
        report = Report(json.loads(process.communicate(timeout=30)[0]))
    assert report["outcome"] == "still-starting"
    assert "still compiling" in report.finding("jit")["evidence"]


def test_a_time_out_ends_it(machine):
    machine.dll(built_for(compile_ms=60_000))
    stopped = machine.run("linked_app", flags=["--timeout", "3s"])
    assert (stopped.status, stopped.report.blamed) == (124, {("jit", "kernels.dll")})


@pytest.mark.parametrize("until", ["first-kernel", "nvtx:起動 🚀", "output:^up", "port"])
def test_start_up_ends_where_until_says(machine, until):
    machine.dll(built_for(90))
    port = free_port()
    steps = ["plugin", "kernels.dll", "range", "起動 🚀", "listen", port, "print", "up"]
    flags = ["--until", f"port:{port}" if until == "port" else until, "--stop"]
    stopped = machine.run("app", *steps, "sleep", 600_000, flags=flags)
    assert (stopped.status, stopped.report["outcome"]) == (0, "ready")
    assert "status" not in stopped.stderr


def test_paths_may_have_spaces_and_other_scripts(machine):
    folder = machine.folder / "мой проект 起動"
    folder.mkdir()
    for file in WINDOWS.glob("jitprobe*.[de][lx][le]"):
        shutil.copy(file, folder)
    shutil.copy(FAKES / "cupti64_2025.3.0.dll", folder)
    Machine(folder).dll(built_for())
    place = windows_path(folder)
    words = ["-o", f"{place}\\след.jitprobe", "--json", "-", "--", f"{place}\\linked_app.exe"]
    script = '@set TMP=%~1\r\n@"%~1\\jitprobe.exe" %2 %3 %4 %5 %6 %7\r\n'
    (machine.folder / "launch.bat").write_text(script)
    result = machine.bare("cmd", "/c", "launch.bat", place, *words, JITPROBE_CUPTI=place)
    finding = Report(json.loads(result.stdout)).finding("jit")
    assert finding["owner"] == f"Z:{folder}/kernels.dll" and "1 kernel" in finding["evidence"]
    machine.jitprobe("report", "--redact", "-o", "public", f"{place}\\след.jitprobe")
    public = (machine.folder / "public").read_text()
    assert "kernels.dll" in public and "проект" not in public and machine.folder.name not in public


def test_a_program_without_cuda_takes_its_whole_run(machine):
    report = machine.run("app", "sleep", 300).report
    assert (report["jit"], report.ids) == ("no-cuda", set()) and report["total_seconds"] >= 0.3


def test_a_command_that_cannot_run_gets_the_shells_codes(machine):
    (machine.folder / "notes.txt").touch()
    assert [machine.jitprobe("--", name).returncode for name in ("none", "notes.txt")] == [127, 126]


def test_a_program_with_its_own_cupti_keeps_it(machine):
    (machine.folder / "a.ptx").write_bytes(fake_ptx())
    steps = ["dlopen", windows_path(FAKES / "cupti64_2025.3.0.dll"), "init", "run", "a.ptx"]
    report = machine.run("fake_app", *steps).report
    assert "brings its own" in " ".join(report["notes"]) and report["jit"] == "seen"


def test_the_manuals_line_of_code_does_no_harm_where_it_is_not_needed(machine):
    machine.dll(built_for())
    steps = ["app.exe", "watch", "now", "plugin", "kernels.dll"]
    report = machine.run(*steps).report
    assert (report.ids, len(report["processes"])) == (COLD, 1)
    assert machine.bare(*steps).returncode == 0


def test_no_image_names_the_dll(machine):
    machine.dll(container((CUBIN, 75, fake_cubin(75))))
    report = machine.run("linked_app", CUDA_FORCE_PTX_JIT=1).report
    assert report.blamed == {("no-image", "kernels.dll")}


@pytest.mark.parametrize(
    ("planted", "finding"),
    [("CUDA_CACHE_DISABLE", "cache-disabled"), ("CUDA_FORCE_PTX_JIT", "forced-jit")],
)
@pytest.mark.parametrize("keeps_probe_out", [False, True])
def test_slow_only_under_the_debugger_by_the_steps_of_the_manual(
    machine, planted, finding, keeps_probe_out
):
    """An old cuSOLVER has only PTX, and the debugger's launch keeps the cache from hiding that."""
    machine.dll(built_for(75, compile_ms=1500), "cusolver64_10.dll")
    program = ["app.exe", "plugin", "cusolver64_10.dll"]
    manual = (ROOT / "docs/windows.md").read_text()
    record, lines, report, diff = (
        line.replace("x64\\Debug\\myapp.exe", " ".join(program)).split()
        for line in re.findall(r"^jitprobe (.*)", manual, re.M)[:4]
    )
    assert machine.bare(*program).returncode == 0
    assert machine.jitprobe(*record).returncode == 0

    printed = machine.jitprobe(*lines)
    assert "take them out afterwards" in printed.stderr
    variables = dict(re.findall(r"^(\w+)=(.*)", printed.stdout, re.M))
    assert json.loads(printed.stdout.partition('"env": ')[2]) == variables
    launch = {**variables, planted: 1, "FAKE_CUPTI": "silent", "FAKE_COMPILER_SPINS": 1}
    launch["FAKE_DEBUGGED"] = int(keeps_probe_out)
    assert machine.bare("app.exe", "debug", " ".join(program), **launch).returncode == 0
    if keeps_probe_out:
        assert "has a line of code for that" in machine.jitprobe(*report).stderr
        code = re.search(r"```cpp(.*?)```", manual, re.S)[1].split()
        assert " ".join(code) in " ".join((ROOT / "tests/windows/fake/app.cpp").read_text().split())
        edited = " ".join(["app.exe", "watch", "now", *program[1:]])
        assert machine.bare("app.exe", "debug", edited, **launch).returncode == 0

    debugged = machine.ask(*report)
    assert {"debugger", "jit", finding} <= debugged.ids
    assert debugged.finding("jit")["owner"].endswith("/cusolver64_10.dll")
    assert "Debugging > Environment" in debugged.finding(finding)["fix"]
    assert debugged["processes"][0]["variables"][planted] == "1"
    assert "loaded nvptxJitCompiler64.dll" in " ".join(debugged["notes"])
    explanation = " ".join(machine.ask(*diff)["explanation"])
    assert f"more compiling PTX, because its process saw {planted}=1" in explanation
    assert "a debugger, whose own cost was not measured" in explanation
