"""`compare --fixes` on unedited programs, whose packages have the real ones' paths and switches."""

import os
import signal
import subprocess
import sys

import pytest
from bakes import tool
from harness import (
    JITPROBE,
    PROGRAMS,
    compare,
    execute,
    files_in,
    free_port,
    is_running,
    jitprobe,
    unwrapped,
    wait_until,
)
from mock_packages import COMPILER, MockProgram

SLOW_TOP_LEVEL = "import time\ntime.sleep(1)\ndef {function}():\n    time.sleep(0.3)\n"

SPAWNS = """
import multiprocessing
def work():
    {work}
if __name__ == "__main__":
    worker = multiprocessing.get_context("spawn").Process(target=work)
    state = "changed by the parent"
    worker.start()
    worker.join()
    raise SystemExit(worker.exitcode)
"""

# torch.compile, which traces for longer than a finding needs unless it is turned off.
DYNAMO = """
import os, time
def {function}(is_wanted=True):
    if is_wanted and not os.environ.get("TORCH_COMPILE_DISABLE"):
        time.sleep(2.3)
        return True
"""

SERVER = """
import http.server, sys, time
is_compiled = {compiles}
delays = iter([0, 0] if is_compiled else {delays})
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        time.sleep(next(delays))
        self.send_response(200)
        self.end_headers()
http.server.HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
"""

# It loads the fat binary that it holds, as the CUDA runtime in a library does.
PTX_LIBRARY = r"""
#include <dlfcn.h>
asm(".pushsection .nv_fatbin,\"a\"\n.balign 8\nfatbin: .incbin \"kernels.fatbin\"\n.popsection");
extern const char fatbin __attribute__((visibility("hidden")));
__attribute__((section(".nvFatBinSegment"))) struct {
  int magic, version;
  const void *container, *unused;
} wrapper = {0x466243b1, 1, &fatbin, 0};
int load(const char* driver) {
  void* module;
  int (*load_data)(void**, const void*) = dlsym(dlopen(driver, RTLD_NOW), "cuModuleLoadData");
  return load_data(&module, wrapper.container) != 0;
}
"""


@pytest.fixture
def program(tmp_path):
    (tmp_path / "tmp").mkdir()
    return MockProgram(tmp_path)


def plan_of(program, *flags, **variables):
    env = program.env(TMPDIR=program.folder / "tmp", **variables)
    return compare(program.command, "--fixes", "--runs", "1", *flags, env=env)["plan"]


def outcomes(plan):
    return [(each["finding"], each["outcome"]) for each in plan["rejected"]]


def spawning(program, work="pass"):
    return program.add("heavy.model.load", SLOW_TOP_LEVEL).write(SPAWNS.format(work=work))


def compiling(program, code="_compile()"):
    return program.add("torch._dynamo.convert_frame._compile", DYNAMO).write(code)


def add_optional(program, *names):
    """`models` can do without each, and finds out in three ways whether it is there."""
    lines = ["import importlib.metadata, importlib.util, time"]
    for name in names:
        program.add(f"{name}.__init__.read", SLOW_TOP_LEVEL).imports.pop()
        info = program.packages / f"Py_{name}-1.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Name: Py-{name}\nVersion: 1.0\n")
        (info / "top_level.txt").write_text(f"{name}\n")
        (info / "RECORD").write_text(f"{name}/__init__.py,,\n")
        lines += [
            f"try:\n    import {name}\nexcept ImportError:\n    {name} = None\nif not {name}:",
            f"    assert importlib.util.find_spec('{name}') is None",
            f"    assert not list(importlib.metadata.distributions(name='py-{name}'))",
        ]
    program.add("models.auto.load", "\n".join([*lines, "def load():\n    time.sleep(0.3)\n"]))


def test_it_builds_on_what_helps_and_the_edited_program_is_as_quick(program):
    add_optional(program, "extras")
    program.add("torch._dynamo.convert_frame._compile", DYNAMO).write("load()\n_compile()")
    before = files_in(program.folder)
    plan = plan_of(program)
    first, second = plan["steps"]
    assert first["fix_commands"] == ["export TORCH_COMPILE_DISABLE=1"]
    assert first["may_change_results"] and "change the program's results" in first["risk"]
    assert second["fix_commands"] == ["pip uninstall Py-extras"]
    assert first["saves_seconds"] > 1.5 and second["before_seconds"] < first["before_seconds"] - 1.5
    assert plan["before_seconds"] - plan["after_seconds"] > 2.5 and plan["rejected"] == []
    assert files_in(program.folder) == before and not os.listdir(program.folder / "tmp")

    execute("rm", "-r", *program.packages.glob("*extras*"))
    assert program.report(TORCH_COMPILE_DISABLE=1).ids == set()


def test_of_packages_that_cannot_all_go_those_go_that_can(program):
    add_optional(program, "extras", "vital")
    program.write('load()\nimport sys\nassert "vital" in sys.modules')
    plan = plan_of(program)
    assert [step["fix_commands"] for step in plan["steps"]] == [["pip uninstall Py-extras"]]
    assert {outcome for _, outcome in outcomes(plan)} == {"broke"}


def test_a_step_names_the_users_line_and_their_sitecustomize_still_runs(program):
    spawning(program, "import builtins; assert builtins.customised")
    (program.packages / "sitecustomize.py").write_text("import builtins; builtins.customised = 1")
    (step,) = plan_of(program)["steps"]
    assert (step["finding"], step["where"]) == ("repeated-imports", [f"{program.script}:6"])
    assert '"fork"' in step["fix"]


def test_the_lines_reach_a_child_in_a_virtual_environment(program):
    venv = program.folder / "venv"
    assert execute(sys.executable, "-m", "venv", "--without-pip", venv).returncode == 0
    spawning(program).command = ["sh", "-c", f"{venv}/bin/python {program.script}; true"]
    assert [step["finding"] for step in plan_of(program)["steps"]] == ["repeated-imports"]


def test_the_collector_is_told_to_collect_less_often(program):
    # Each collection is made slow, so that their number decides and not the machine's speed.
    program.write(
        """
        import gc, time
        def be_slow(phase, info):
            end = time.process_time() + 0.01
            while time.process_time() < end:
                pass
        gc.callbacks.append(be_slow)
        alive = [[] for _ in range(min(gc.get_threshold()[0], 2000) * 100)]
        gc.callbacks.clear()
        """
    )
    (step,) = plan_of(program, "--until", "exit")["steps"]
    assert step["fix_commands"] == ["import gc; gc.set_threshold(1_000_000)"]
    assert step["saves_seconds"] > 1


def test_a_step_that_changes_the_exit_status_is_rejected(program):
    plan = plan_of(spawning(program, "assert 'state' not in globals()"))
    assert (plan["steps"], outcomes(plan)) == ([], [("repeated-imports", "broke")])
    assert "exit status 1" in plan["rejected"][0]["reason"]
    assert plan["after_seconds"] == plan["before_seconds"]


def test_lines_that_python_never_runs_do_not_count(program):
    spawning(program).command[:1] = ["env", f"PYTHONPATH={program.packages}", sys.executable]
    plan = plan_of(program)
    assert outcomes(plan) == [("repeated-imports", "no-effect")]
    assert "PYTHONPATH" in plan["rejected"][0]["reason"]


def test_a_variable_that_the_program_overrides_does_not_count(program):
    compiling(program, 'env.pop("TORCH_COMPILE_DISABLE", None)\n_compile()')
    assert outcomes(plan_of(program)) == [("slow-compile", "no-effect")]


def plan_of_server(program, delays, compiles="_compile()"):
    compiling(program, SERVER.format(compiles=compiles, delays=delays))
    port = free_port()
    program.command.append(port)
    request = (
        f"bash -c 'exec 3<>/dev/tcp/127.0.0.1/{port}; printf \"GET / HTTP/1.0\\n\\n\" >&3; cat <&3'"
    )
    return plan_of(program, "--until", f"port:{port}", "--request", request)


@pytest.mark.parametrize(
    ("delays", "outcome"), [([2.6, 0], "moves-cost"), ([0, 0.6], "slows-requests")]
)
def test_a_quicker_start_is_no_gain_if_the_requests_pay(program, delays, outcome):
    plan = plan_of_server(program, delays)
    assert (plan["steps"], outcomes(plan)) == ([], [("slow-compile", outcome)])


def test_both_requests_are_in_the_plan(program):
    plan = plan_of_server(program, [0.5, 0])
    first, second = plan["after_request_seconds"]
    assert len(plan["steps"]) == 1 and first >= 0.5 and first > second


def test_a_request_that_fails_as_it_is_ends_the_search(program):
    program.write("print('up', flush=True)\nimport time\ntime.sleep(60)")
    plan = plan_of(program, "--until", "output:up", "--request", "echo refused >&2; exit 7")
    assert plan["problem"] == "the request ended with status 7: refused"
    assert (plan["runs"], plan["before_seconds"]) == (1, None)


@pytest.mark.parametrize(("name", "steps"), [("vllm", [["--enforce-eager"]]), ("serve.py", [])])
def test_a_flag_goes_only_to_the_launcher_that_knows_it(program, name, steps):
    program.add("vllm.v1.worker.gpu_model_runner.profile_run")
    program.script = program.command[1] = program.script.with_name(name)
    compiling(program, "import sys\nprofile_run(_compile, '--enforce-eager' not in sys.argv)")
    plan = plan_of(program)
    assert [step["fix_commands"] for step in plan["steps"]] == steps and plan["rejected"] == []


def with_triton(program):
    program.add("triton.compiler.compiler.compile", COMPILER)
    return program.write("compile(env.get('TRITON_CACHE_DIR') or env['HOME'] + '/.triton/cache')")


def test_a_first_start_is_told_from_one_with_kept_caches(program):
    plan = plan_of(with_triton(program))
    (step,) = plan["steps"]
    assert f"Keep {program.home}/.triton/cache." in step["fix"] and not program.home.exists()
    assert plan["before_seconds"] == plan["first_start"]["before_seconds"] >= 0.8
    assert plan["after_seconds"] == plan["kept_caches"]["after_seconds"]


def test_a_user_who_has_the_caches_is_not_told_to_keep_them(program):
    with_triton(program).report()
    before = files_in(program.home / ".triton")
    plan = plan_of(program)
    assert plan["steps"] == [] and plan["first_start"]["before_seconds"] >= 0.8
    assert plan["before_seconds"] == plan["kept_caches"]["before_seconds"]
    assert files_in(program.home / ".triton") == before


def test_a_cache_that_is_off_is_turned_on(fake):
    command = [fake.app, "init", "run", fake.ptx(compile_ms=1000)]
    comparison = compare(command, "--fixes", env=fake.env(CUDA_CACHE_DISABLE=1))
    plan = comparison["plan"]
    assert (
        comparison["helpful_commands"] == ["unset CUDA_CACHE_DISABLE"] and len(plan["steps"]) == 1
    )
    assert plan["first_start"]["after_seconds"] >= 1 > plan["after_seconds"] + 0.3
    assert list(comparison.statuses)[:2] == ["as-is", "fix-cache-disabled"]
    assert not fake.cache.exists()


def plan_with_ptx_library(fake, name):
    """The program loads libold.so by that name."""
    library = fake.folder / "libold.so"
    library.with_suffix(".c").write_text(PTX_LIBRARY)
    tool("cc", "-shared", "-fPIC", f"-Wa,-I{PROGRAMS}", "-o", library, library.with_suffix(".c"))
    original = library.read_bytes()
    env = fake.env(FAKE_COMPILE_MS=1500)
    env["LD_LIBRARY_PATH"] += f":{fake.folder}"
    command = [fake.app, "init", "call", name, "load", "libcuda.so.1", "run", fake.cubin()]
    plan = compare(command, "--fixes", "--runs", "1", env=env)["plan"]
    assert library.read_bytes() == original and not fake.cache.exists()
    return plan


@pytest.mark.nvcc
def test_a_library_of_ptx_is_tried_as_a_baked_copy(fake):
    plan = plan_with_ptx_library(fake, "libold.so")
    (step,) = plan["steps"]
    assert step["fix_commands"][0].startswith(f"jitprobe bake {fake.folder}/libold.so ")
    assert plan["first_start"]["before_seconds"] >= 1.5 > plan["first_start"]["after_seconds"]


@pytest.mark.nvcc
def test_a_baked_copy_that_is_never_loaded_does_not_count(fake):
    plan = plan_with_ptx_library(fake, fake.folder / "libold.so")
    assert outcomes(plan) == [("jit", "no-effect")]
    assert "loads the original by its path" in plan["rejected"][0]["reason"]


def test_a_healthy_program_has_an_empty_plan_after_one_run(fake):
    command = [fake.app, "init", "run", fake.cubin()]
    plans = [compare(command, "--fixes", env=fake.env())["plan"] for _ in range(20)]
    assert sum(plan["steps"] == [] and plan["runs"] == 1 for plan in plans) >= 19


def test_the_text_has_the_plan_and_run_ends_with_its_command(program, monkeypatch):
    spawning(program)
    monkeypatch.chdir(program.script.parent)
    command, env = ["--", "/usr/bin/python3", "serve.py"], program.env()
    last_line = jitprobe("--until", "exit", *command, env=env).stderr.splitlines()[-1]
    assert last_line == "  jitprobe compare --fixes --until exit -- /usr/bin/python3 serve.py"
    outputs = ["--markdown", "plan.md", "--html", "plan.html"]
    result = jitprobe(*last_line.split()[1:5], "--runs", "1", *outputs, *command, env=env)
    assert "runs the program many times" in result.stderr
    for text in (result.stdout, *(open(name).read() for name in outputs[1::2])):
        for words in ("With this change it started in", "the code at serve.py:6", "may hang on"):
            assert words in unwrapped(text)


def test_the_time_limit_leaves_candidates_untried(program):
    plan = plan_of(spawning(program), "--time-limit", "1s")
    assert (plan["runs"], plan["steps"]) == (1, [])
    assert [each["finding"] for each in plan["untried"]] == ["repeated-imports"]


def start_and_await_run(program, count):
    """The program hangs in that run, and gives its pid."""
    runs = program.folder / "runs"
    compiling(
        program,
        f"""
        import time
        with open("{runs}", "a") as file:
            print(os.getpid(), file=file)
        time.sleep(60 * (len(open("{runs}").readlines()) == {count}))
        _compile()
        """,
    )
    process = subprocess.Popen(
        [JITPROBE, "compare", "--fixes", "--", *program.command],
        env=program.env(TMPDIR=program.folder / "tmp"),
        stdout=subprocess.PIPE,
        text=True,
    )
    wait_until(lambda: runs.exists() and len(runs.read_text().split()) == count, 90)
    return process, int(runs.read_text().split()[-1])


def test_ctrl_c_gives_the_plan_so_far(program):
    # The start, its baseline and a gross gain take three runs, and a disturbed one two more.
    process, _ = start_and_await_run(program, 6)
    process.send_signal(signal.SIGINT)
    text = process.communicate()[0]
    assert process.returncode == -signal.SIGINT
    assert "this is the plan so far" in text and "export TORCH_COMPILE_DISABLE=1" in text
    assert not os.listdir(program.folder / "tmp")


def test_the_next_run_clears_what_a_killed_one_left(program):
    own = program.folder / "tmp/jitprobe-master"
    own.mkdir()
    process, target = start_and_await_run(program, 1)
    clear = ["compare", "--fixes", "--", "true"]
    left = set(os.listdir(own.parent))
    jitprobe(*clear, env=program.env(TMPDIR=own.parent))
    assert set(os.listdir(own.parent)) == left and len(left) > 1
    process.kill()
    process.communicate()
    wait_until(lambda: not is_running(target))
    jitprobe(*clear, env=program.env(TMPDIR=own.parent))
    assert os.listdir(own.parent) == [own.name]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--request", "true"], "are for --fixes"),
        (["--fixes", "--request", "true"], "needs an --until"),
        (["--fixes", "--no-samples"], "cannot have --no-samples"),
    ],
)
def test_options_that_do_not_fit_are_refused(flags, words):
    result = jitprobe("compare", *flags, "--", "true")
    assert result.returncode == 2 and words in unwrapped(result.stderr)
