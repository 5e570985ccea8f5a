"""What a trace holds for the analysis of causes. Targets wait for their records, not for a time."""

import json

import pytest
from harness import FAKE, TARGETS, execute, run
from mock_packages import MockProgram

SETUP_CALLS = """cublasCreate_v2 cublasLtCreate cusolverDnCreate cusolverSpCreate cusparseCreate
    cudnnCreate ncclCommInitRank ncclCommInitRankConfig ncclCommInitRankScalable ncclCommInitAll
    ncclCommSplit createInferBuilder_INTERNAL createInferRuntime_INTERNAL""".split()
AWAIT_RECORD = """
import os, time
def await_record(text):
    for _ in range(1200):
        with open(os.environ["SAVED_TRACE"]) as trace:
            if text in trace.read():
                return
        time.sleep(0.05)
"""
ELF = b"\x7fELF".ljust(16, b"\0") + b"\3\0"
HASH = "5f0c9a7e31d24b68"


def records(result, kind=None):
    lines = [json.loads(line) for line in result.trace.read_text().splitlines()]
    return [record for record in lines if kind in (None, record["type"])]


def sampled_stacks(result):
    """Each as the names of its functions, the outermost first."""
    names = {code["id"]: code.get("function", "") for code in records(result, "code")}
    stacks = {0: []}
    for frames in records(result, "frames"):
        stack = stacks[frames.get("parent", 0)]
        for number, frame in enumerate(frames["chain"].split(), frames["id"]):
            stack = stacks[number] = [*stack, names[int(frame.split(":")[0])]]
    return [stacks[sample.get("stack", 0)] for sample in records(result, "sample")]


class WaitingProgram(MockProgram):
    def __init__(self, folder):
        super().__init__(folder)
        self.add("waiting.await_record", AWAIT_RECORD)

    def install(self, name, source, distribution=None, requires=()):
        info = self.packages / f"{distribution or name}-1.0.dist-info"
        info.mkdir()
        (info / "RECORD").write_text(f"{name}/__init__.py,,\n")
        fields = [f"Name: {distribution or name}", *(f"Requires-Dist: {each}" for each in requires)]
        (info / "METADATA").write_text("\n".join(fields) + "\n")
        (self.packages / name).mkdir()
        (self.packages / name / "__init__.py").write_text(source)

    def install_slow(self, name, distribution=None):
        wait = f"import time, waiting\nwaiting.await_record('/{name}/__init__')\ntime.sleep(0.3)\n"
        self.install(name, wait, distribution)

    def run(self, *flags, **variables):
        env = self.env(SAVED_TRACE=self.folder / "run.jitprobe", **variables)
        result = run(self.folder, self.command, flags, env=env, cwd=self.script.parent)
        assert result.status == 0, result.stderr
        return result


@pytest.fixture
def program(tmp_path):
    return WaitingProgram(tmp_path)


@pytest.mark.parametrize("app", ["setup_app", "no_plt_setup_app"])
def test_each_setup_call_is_recorded_once_and_passed_on_unchanged(fake, app):
    result = fake.run_command([FAKE / app])
    assert result.stdout == execute(FAKE / app).stdout
    calls = records(result, "setup-call")
    assert [call["call"] for call in calls] == SETUP_CALLS
    assert all(call["caller"].endswith(app) and call["end"] >= call["t"] for call in calls)


def test_a_runtime_compile_names_the_function_through_which_its_asker_was_entered(fake):
    spans = records(fake.run_command([FAKE / "setup_app"]), "span")
    (span,) = [span for span in spans if span["activity"] == "runtime-compile"]
    assert span["api"] == "cudnnBackendFinalize"
    assert span["asker"].endswith("/libattention.so")
    assert span["asker_function"] == "attention_forward"


def test_the_header_has_the_options_that_measure_or_judge_and_no_others(fake):
    kept = "--stop --timeout 100s --source loader --no-samples --fail-on jit --budget 99s".split()
    until = ["--until", "check:false --api-key=hunter2"]
    result = fake.run_command(["true"], [*until, *kept, "--html", fake.folder / "page.html"])
    assert records(result)[0]["options"] == ["--until", "check:false --api-key=***", *kept]
    assert "options" not in records(fake.run_command(["true"]))[0]


def test_a_process_has_its_first_words_and_the_variables_of_known_places(program):
    program.write("await_record('XLA_FLAGS')")
    program.command += ["--hf-token=hunter2", "é" * 500, *"abcdefghijkl"]
    result = program.run(XLA_FLAGS="--xla_dump_to=x")
    process = records(result, "sampled-process")[-1]
    assert process["command"][2:] == ["--hf-token=***", "é" * 100 + "...", *"abcdefgh"]
    assert "XLA_FLAGS=--xla_dump_to=x" in process["variables"]


def test_a_compilers_arguments_are_not_sampled(program):
    line = """f'read line; : gcc {"-D" + "PRIVATE"}=1'"""
    program.write(
        f"""
        import subprocess
        with subprocess.Popen(["sh", "-c", {line}], stdin=subprocess.PIPE):
            await_record("read line")
        """
    )
    text = program.run().trace.read_text()
    assert "read line; : gcc" in text and "-DPRIVATE" not in text


def test_below_python_a_stack_has_each_librarys_entry_its_caller_and_the_leaf(program):
    program.write(
        f"""
        import ctypes, threading
        def end():
            await_record('"outer_entry"')
            open("done", "w").close()
        threading.Timer(0, end).start()
        ctypes.CDLL("{TARGETS}/libouter_layer.so").outer_entry(b"done")
        """
    )
    result = program.run()
    if any(process.get("no_perf") for process in records(result, "sampled-process")):
        pytest.skip("needs perf events")
    stacks = [stack for stack in sampled_stacks(result) if "outer_entry" in stack]
    assert stacks
    for stack in stacks:
        assert stack[0] == "<module>"
        assert stack[stack.index("outer_entry") :][:3] == [
            "outer_entry",
            "outer_caller",
            "inner_entry",
        ]
        assert "inner_middle" not in stack[:-1]


def test_sampling_goes_on_after_the_report_and_shows_a_later_compile(program):
    program.add("triton.compiler.compiler.compile", "import time\ndef compile(): time.sleep(3)\n")
    program.write(
        """
        await_record("serve.py")
        print("ready", flush=True)
        await_record('"close"')
        compile()
        """
    )
    result = program.run("--until", "output:ready")
    kinds = [record["type"] for record in records(result)]
    assert kinds.count("sampling-end") == kinds.count("close") == 2
    assert "sample" in kinds[kinds.index("close") :]
    assert "compiling in Triton" in result.stderr


def test_a_cache_is_found_by_what_the_run_wrote_and_other_folders_leave_no_trace(program):
    program.write(
        f"""
        def write(path, content={ELF!r}):
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with open(path + ".part", "wb") as file:
                file.write(content)
            os.rename(path + ".part", path)
        os.chdir(env["HOME"])
        write(".cache/novel/v2/{HASH}/kernel.cubin")
        write(".cache/novel/v2/{HASH}/kernel.json", b"[]")
        write(".cache/diary/{HASH}.txt", b"words")
        write("exported/model.so")
        write("./{HASH}.so")
        """
    )
    program.home.mkdir()
    result = program.run()
    (cache,) = records(result, "filled-cache")
    assert cache["path"] == str(program.home / ".cache/novel")
    assert (cache["new_files"], cache["bytes"]) == (2, len(ELF) + 2)
    assert "diary" not in result.trace.read_text()


@pytest.mark.parametrize("tool", ["cp {0} {1}", "tee {1} <{0} >/dev/null", "cat {0} >{1}"])
def test_a_cache_that_a_native_child_fills_is_found(fake, tool):
    (fake.folder / "kernel-cache").mkdir()
    line = tool.format(fake.cubin(), fake.folder / "kernel-cache/add.cubin")
    (cache,) = records(fake.run_command(["sh", "-c", line]), "filled-cache")
    assert cache["path"] == str(fake.folder / "kernel-cache")


def test_gpu_code_that_the_run_wrote_is_generated_and_other_code_is_not(fake):
    made = fake.folder / "made.ptx"
    line = f'cp {fake.ptx()} {made} && "$@"'
    result = fake.run(
        "init", "run", made, "run", fake.ptx("old.ptx"), prefix=["sh", "-c", line, "sh"]
    )
    assert [each["path"] for each in records(result, "generated-file")] == [str(made)]


def test_an_import_is_optional_only_if_its_importer_does_without_it(program):
    for name in ("tried", "required", "plain", "used", "shared", "twice"):
        program.install_slow(name)
    program.install_slow("tested", "the-tested")
    tries = "try:\n    import {}\nexcept ImportError:\n    pass\n"
    source = "".join(map(tries.format, ("tried", "required", "used", "shared", "twice")))
    source += "is_tested_available = lambda: True\n"
    source += "if is_tested_available():\n    from . import part\nimport plain, twice\n"
    program.install("big", source, requires=["Required>=1", 'tried; extra == "all"'])
    (program.packages / "big/part.py").write_text("import tested\n")
    program.install("small", "import shared\n", requires=["shared"])
    (program.script.parent / "helper.py").write_text("from used import time\n")
    program.write("import big, small, helper\n")
    found = {
        each["package"]: (each["importer"], each["distribution"], each.get("needed_by"))
        for each in records(program.run(), "optional-import")
    }
    assert found == {
        "tried": ("big", "tried", None),
        "tested": ("big", "the-tested", None),
        "required": ("big", "required", "big"),
        "shared": ("big", "shared", "small"),
        "used": ("big", "used", str(program.script.parent / "helper.py")),
    }


def test_a_compile_is_tied_to_the_function_that_its_line_calls(program):
    compiler = """
        import waiting
        def compile(): waiting.await_record('compiler/compiler.py')
        def jit(function): return {1: compile}
        """
    program.add("triton.compiler.compiler.jit", compiler)
    program.write("@jit\ndef add(): pass\nadd[1]()\n")
    (found,) = records(program.run(), "compiled-function")
    assert (found["file"], found["line"], found["function"]) == (str(program.script), 4, "add")
