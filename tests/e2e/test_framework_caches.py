"""The frameworks' caches, on mocks of their packages."""

import shutil
from pathlib import Path

import pytest
from harness import compare
from mock_packages import COMPILER, MockProgram

TRITON = "triton.compiler.compiler.compile"
INDUCTOR = "torch._inductor.compile_fx.compile_fx_inner"
# The functions from the outermost to the compiler, and the folder as the real one finds it.
FRAMEWORKS = {
    "Triton": ([TRITON], "env.get('TRITON_CACHE_DIR', env['HOME'] + '/.triton/cache')"),
    "torch.compile": (
        [INDUCTOR],
        "env.setdefault('TORCHINDUCTOR_CACHE_DIR', env['HOME'] + '/torchinductor_me')",
    ),
    "CuPy": (
        ["cupy.cuda.compiler._compile_module_with_cache", "cupy.cuda.compiler.compile"],
        "env['HOME'] + '/.cupy/kernel_cache'",
    ),
    "FlashInfer": (
        ["flashinfer.jit.cpp_ext.run_ninja"],
        "env.get('FLASHINFER_WORKSPACE_BASE', env['HOME']) + '/.cache/flashinfer'",
    ),
    "vLLM": (
        ["vllm.compilation.wrapper.aot_compile", "torch._dynamo.aot_compile.aot_compile_fullgraph"],
        "env.setdefault('TORCHINDUCTOR_CACHE_DIR', "
        "env.get('VLLM_CACHE_ROOT', env['HOME'] + '/.cache/vllm') + '/torch_compile_cache/1')",
    ),
    "SGLang": (
        ["sglang.srt.engine.warm_up", TRITON],
        "env.setdefault('TRITON_CACHE_DIR', "
        "env.get('SGLANG_CACHE_DIR', env['HOME'] + '/.cache/sglang') + '/triton')",
    ),
    "JAX": (
        ["jax._src.compiler.compile_or_get_cached", "jax._src.compiler.backend_compile_and_load"],
        "env.get('JAX_COMPILATION_CACHE_DIR', '')",
    ),
    "Numba": (
        ["numba.cuda.dispatcher.compile", "numba.cuda.compiler.compile_cuda"],
        "env.get('NUMBA_CACHE_DIR', os.path.dirname(__file__) + '/kernels/__pycache__')",
    ),
}
KEEP_ALL = "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"


@pytest.fixture
def program(tmp_path):
    return MockProgram(tmp_path)


@pytest.fixture
def compiles_with(program):
    def write(name, is_kept="True", file="kernel.bin", before=""):
        (*callers, compiler), folder = FRAMEWORKS[name]
        for caller in callers:
            program.add(caller)
        program.add(compiler, COMPILER)
        outer, *inner = (function.rpartition(".")[2] for function in (*callers, compiler))
        arguments = ", ".join([*inner, folder, is_kept, repr(file)])
        return program.write(f"{before}{outer}({arguments})\n")

    return write


@pytest.mark.parametrize("name", ["Triton", "FlashInfer", "vLLM", "SGLang"])
def test_a_cold_cache_is_named_where_it_really_is_and_a_warm_one_is_not(compiles_with, name):
    program = compiles_with(name)
    finding = program.report().finding("framework-cache")
    assert finding["title"].startswith(f"the cache of {name} was empty")
    assert (Path(finding["owner"]) / "kernel.bin").exists()
    assert finding["where"].endswith("serve.py:2")
    assert ("has not been run" in finding["evidence"]) == (name != "Triton")
    assert ("flashinfer-jit-cache" in finding["fix"]) == (name == "FlashInfer")
    assert not program.report().ids


@pytest.mark.parametrize("name", ["vLLM", "SGLang"])
def test_the_fix_for_a_cache_that_cannot_be_written_works(compiles_with, name):
    program = compiles_with(name)
    program.home.touch()
    finding = program.report().finding("framework-cache")
    assert finding["title"] == f"the cache of {name} cannot be written"
    assert program.is_cured_by(finding)


@pytest.mark.parametrize("folder", ["work/sglang/kernels", "home/.cache/sglang/triton"])
def test_a_folder_that_the_user_chose_is_not_sglangs_and_its_fix_works(compiles_with, folder):
    program = compiles_with("SGLang")
    (program.folder / Path(folder).parts[0]).touch()
    chosen = {"TRITON_CACHE_DIR": program.folder / folder}
    finding = program.report(**chosen).finding("framework-cache")
    assert ("SGLang" in finding["title"]) == folder.startswith("home")
    assert program.is_cured_by(finding, **chosen)


def test_sglangs_cache_is_found_under_any_name(compiles_with):
    program = compiles_with("SGLang")
    finding = program.report(SGLANG_CACHE_DIR=program.folder / "kept").finding("framework-cache")
    assert finding["title"].startswith("the cache of SGLang was empty")


@pytest.mark.parametrize(
    ("name", "switches"),
    [
        ("Triton", {"TRITON_ALWAYS_COMPILE": "on"}),
        ("CuPy", {"CUPY_CACHE_IN_MEMORY": 1}),
        ("torch.compile", {"TORCHINDUCTOR_FX_GRAPH_CACHE": 0, "TORCHINDUCTOR_AUTOGRAD_CACHE": 0}),
        ("vLLM", {"VLLM_DISABLE_COMPILE_CACHE": 2}),
        ("JAX", {"JAX_ENABLE_COMPILATION_CACHE": "off"}),
    ],
)
def test_each_switch_that_turns_it_off_is_named_and_the_fix_works(compiles_with, name, switches):
    program = compiles_with(name, is_kept=f"not env.keys() & {set(switches)}")
    finding = program.report(**switches).finding("framework-cache")
    assert finding["title"] == f"the cache of {name} is off"
    assert all(f"{switch}={value}" in finding["evidence"] for switch, value in switches.items())
    assert program.is_cured_by(finding, **switches)


def test_vllms_switch_is_named_though_inductor_then_keeps_its_own_folder(compiles_with):
    program = compiles_with("vLLM", is_kept="False")
    variables = {"VLLM_DISABLE_COMPILE_CACHE": 1, "TORCHINDUCTOR_CACHE_DIR": program.folder / "own"}
    finding = program.report(**variables).finding("framework-cache")
    assert finding["fix_commands"] == ["unset VLLM_DISABLE_COMPILE_CACHE"]


@pytest.mark.parametrize("starts_in", [".", "app"])
def test_a_relative_cache_is_found(compiles_with, starts_in):
    program = compiles_with("JAX", before="os.chdir(os.path.dirname(__file__)); ")
    variables = {"JAX_COMPILATION_CACHE_DIR": "kept", KEEP_ALL: "0.0"}
    finding = program.report(cwd=program.folder / starts_in, **variables).finding("framework-cache")
    assert finding["title"].startswith("the cache of JAX was empty")
    assert finding["owner"] == str(program.folder / "app/kept")
    assert KEEP_ALL not in "".join(finding["fix_commands"])


def test_a_cache_in_a_bucket_is_not_off_and_stays_there(compiles_with):
    report = compiles_with("JAX").report(JAX_COMPILATION_CACHE_DIR="gs://bucket/jax")
    finding = report.finding("framework-cache")
    assert finding["title"] == "the cache of JAX did not have the code"
    assert finding["fix_commands"] == [f"export {KEEP_ALL}=0"]


def test_a_cache_that_the_program_names_in_its_code_is_not_off(compiles_with):
    program = compiles_with("JAX", before="config = {'jax_compilation_cache_dir': '/kept'}; ")
    finding = program.report().finding("framework-cache")
    assert finding["title"] == "the cache of JAX did not have the code"
    assert "serve.py" in finding["evidence"]
    assert finding["fix_commands"] == [f"export {KEEP_ALL}=0"]


def test_jax_on_many_machines_is_given_a_folder_that_they_share(compiles_with):
    program = compiles_with("JAX", is_kept="env['SLURM_PROCID'] == '0'")
    first, second = ({"SLURM_PROCID": rank, "SLURM_STEP_NUM_TASKS": 2} for rank in (0, 1))
    local = {"JAX_COMPILATION_CACHE_DIR": program.folder / "local", KEEP_ALL: 0}
    finding = program.report(**second, **local).finding("framework-cache")
    assert finding["title"] == "the cache of JAX is written only by process 0"
    finding = program.report(**first).finding("framework-cache")
    assert program.is_cured_by(finding, **first)
    assert list(program.home.rglob("kernel.bin"))


@pytest.mark.parametrize("is_named", [False, True])
def test_numba_is_told_to_opt_in_only_if_it_has_not(compiles_with, program, is_named):
    compiles_with("Numba", is_kept="'CACHE_IS_TRUE' in env", file="add.nbc")
    folder = program.folder / ("named" if is_named else "app/kernels/__pycache__")
    named = {"NUMBA_CACHE_DIR": folder if is_named else None}
    assert "cache=True" in program.report(**named).finding("framework-cache")["fix"]
    cold = program.report(CACHE_IS_TRUE=1, **named).finding("framework-cache")
    assert (cold["owner"], "cache=True" in cold["fix"]) == (str(folder), False)
    assert not program.report(CACHE_IS_TRUE=1, **named).ids


def add_fake_nvcc(program):
    """`nvcc SOURCE` takes a while, as does `ninja -c 'nvcc SOURCE; :'`."""
    for name in ("nvcc", "ninja"):
        shutil.copy("/bin/bash", program.folder / name)
    builder = """
        import os, subprocess
        def {function}(source, folder=None):
            os.makedirs(os.path.dirname(source), exist_ok=True)
            with open(source, "w") as file:
                file.write("read -t 0.8 <> <(:); :")
            subprocess.run(["TOOLS/ninja", "-c", f"TOOLS/nvcc {source}; :"], cwd=folder)
    """
    return program.add("builder.build", builder.replace("TOOLS", str(program.folder)))


@pytest.mark.parametrize(
    ("folder", "variables"),
    [
        ("home/.deep_gemm", {}),
        ("home/.dj", {}),
        ("own", {"DG_JIT_CACHE_DIR": "{}/own:/shared"}),
        ("own", {"DJ_JIT_CACHE_DIR": "{}/own:/shared"}),
    ],
)
def test_a_compiler_that_works_in_deep_gemms_cache_is_its(program, folder, variables):
    add_fake_nvcc(program).write(f"build('{program.folder / folder}/tmp/1/kernel.cu')")
    report = program.report(**{name: v.format(program.folder) for name, v in variables.items()})
    finding = report.finding("framework-cache")
    assert (finding["owner"], "DeepGEMM" in finding["title"]) == (
        str(program.folder / folder),
        True,
    )


def test_a_build_of_deep_gemms_own_sources_is_not_its_cache(program):
    add_fake_nvcc(program).write(f"build('{program.folder}/src/deep_gemm/api.cu')")
    assert "DeepGEMM" not in str(program.report()["findings"])


def test_under_sglang_the_fix_for_deep_gemm_uses_the_variable_that_sglang_reads(program):
    add_fake_nvcc(program).add("sglang.srt.engine.warm_up").write(
        """
        env["DG_JIT_CACHE_DIR"] = env["SGLANG_DG_CACHE_DIR"]
        warm_up(build, env["DG_JIT_CACHE_DIR"] + "/tmp/1/kernel.cu")
        """
    )
    finding = program.report(SGLANG_DG_CACHE_DIR=program.folder / "own").finding("framework-cache")
    assert "SGLANG_DG_CACHE_DIR" in finding["evidence"] + "".join(finding["fix_commands"])


@pytest.mark.parametrize("flags", [[], ["--no-samples"]], ids=["samples", "no samples"])
@pytest.mark.parametrize("source", ["site-packages/flashinfer/data/csrc/a.cu", "elsewhere/a.cu"])
def test_ninja_in_flashinfers_workspace_builds_no_pytorch_extension(program, source, flags):
    workspace = program.home / ".cache/flashinfer/90a/cached_ops"
    workspace.mkdir(parents=True)
    add_fake_nvcc(program).add("flashinfer.jit.cpp_ext.run_ninja")
    program.write(f"run_ninja(build, '{program.folder / source}', '{workspace}')")
    finding = program.report(flags=flags).finding("runtime-compiler")
    assert finding["title"] == "FlashInfer compiles code at run time"
    assert "flashinfer-jit-cache" in finding["fix"]


TUNER = """
import os, time
def _bench():
    time.sleep(0.8)
def {function}(**config):
    result = os.environ["HOME"] + "/.triton/cache/KEY/add.autotune.json"
    is_kept = os.getenv("TRITON_CACHE_AUTOTUNING") in ("1", "true") and not config
    if is_kept and os.path.exists(result):
        return
    _bench()
    if is_kept:
        os.makedirs(os.path.dirname(result))
        with open(result, "w") as file:
            file.write("{}")
"""


def test_tuning_that_triton_can_keep_is_promised_and_kept(program):
    program.add("triton.runtime.autotuner.tune", TUNER).write("tune()  # forward_pre_hook")
    finding = program.report().finding("autotuning")
    assert finding["saves_seconds"] and finding["fix_commands"]
    assert (
        program.report(TRITON_CACHE_AUTOTUNING="true")
        .finding("autotuning")["fix"]
        .startswith("nothing")
    )
    assert not program.report(finding).ids


@pytest.mark.parametrize("setting", [None, 1])
def test_tuning_with_a_pre_hook_is_not_promised(program, setting):
    program.add("triton.runtime.autotuner.tune", TUNER).write("tune(pre_hook=print)")
    finding = program.report(TRITON_CACHE_AUTOTUNING=setting).finding("autotuning")
    assert not finding.get("saves_seconds")
    assert "pre_hook, and serve.py has one" in finding["fix"]


def test_tileiras_is_a_compiler(fake):
    tileiras = fake.folder / "tileiras"
    tileiras.write_bytes(Path("/bin/sleep").read_bytes())
    tileiras.chmod(0o755)
    report = fake.run("init", "system", f"{tileiras} 0.3", "run", fake.cubin()).report
    assert report.seconds("runtime-compile") >= 0.3


def test_all_cold_and_all_warm_use_private_folders(compiles_with):
    program = compiles_with("Triton")
    flags = ["--only", "all-cold,all-warm", "--until", "exit"]
    assert compare(program.command, *flags, env=program.env())["all_caches_save_seconds"] > 0.6
    assert not (program.home / ".triton").exists()


def test_fixes_are_measured_and_those_that_help_are_printed(compiles_with):
    program = compiles_with("Triton")
    program.home.touch()
    comparison = compare(program.command, "--fixes", "--until", "exit", env=program.env())
    assert list(comparison.statuses) == ["as-is", "fix-framework-cache"]
    assert comparison.variant("fix-framework-cache")["extra_seconds"] < -0.5
    assert (
        comparison["helpful_commands"]
        == program.report().finding("framework-cache")["fix_commands"]
    )
