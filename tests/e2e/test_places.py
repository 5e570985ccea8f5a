"""Each known place, on a made-up trace in which one stack lasts for ten seconds."""

import json
from collections import Counter
from dataclasses import dataclass, replace

import pytest
import tomllib
from harness import ROOT, report_of

SECOND = 10**9


@dataclass
class Case:
    stack: list  # PATH:FUNCTION, from the outermost. A relative path lies in site-packages.
    activity: str
    finding: str = None
    says: str = ""  # In that finding.
    state: str = "running"
    times: int = 1  # How often the innermost function is entered.
    lacks: str = None  # A finding.
    ranks: int = 1
    is_step: bool = False  # The place names the start's longest step.
    process: str = None  # The stack then runs in a child, which first repeats its parent's import.
    installed: str = None  # A word that the installed source has, as `if_source_has` names it.
    variable: str = None  # NAME=VALUE
    nvtx: str = None  # A range that lasts as long as the stack.
    compiles_for: str = None  # A library that calls NVRTC meanwhile.


IMPORT = "<frozen importlib._bootstrap>:_find_and_load"
DYNAMO = "torch/_dynamo/convert_frame.py:_compile"
INDUCTOR = "torch/_inductor/compile_fx.py:compile_fx_inner"
EXTENSION = "torch/utils/cpp_extension.py:_jit_compile"
CUPY = "cupy/cuda/compiler.py:_compile_module_with_cache"
JAX = "jax/_src/pjit.py:_resolve_and_lower"
TRITON = "triton/compiler/compiler.py:compile"
NUMBA = "numba/core/dispatcher.py:compile"
FLASHINFER = "flashinfer/jit/core.py:build"
SNAPSHOT = "huggingface_hub/_snapshot_download.py:snapshot_download"
INIT = "torch/nn/init.py:kaiming_uniform_"
XLA = "jax/_src/compiler.py:backend_compile"
XLA_TUNING = "XlaPass:#name=autotuner,module=jit_f#"
CUDNN = "/usr/lib/libcudnn.so.9"
FFTW = "/usr/lib/libfftw3f.so.3:fftwf_mkapiplan"
CUTILE = "cuda/tile/_compile.py:compile_tile"
PYCUDA = "pycuda/compiler.py:compile_plain"
VLLM_WORKER = "vllm/v1/worker/gpu_worker.py"
VLLM_RUNNER = "vllm/v1/worker/gpu_model_runner.py"
VLLM_RUNNER_2 = "vllm/v1/worker/gpu/model_runner.py"
VLLM_WARMUP = "vllm/model_executor/warmup/kernel_warmup.py"
VLLM_DEEP_GEMM = "vllm/model_executor/warmup/deep_gemm_warmup.py:deep_gemm_warmup"
VLLM_REGISTRY = "vllm/model_executor/models/registry.py"
SGLANG_RUNNER = "sglang/srt/model_executor/model_runner.py"


def compiles(*stack):
    return Case(stack, "framework-compile", lacks="framework-cache")


def is_cacheable(framework, *stack, activity="framework-compile"):
    return Case(stack, activity, "framework-cache", f"the cache of {framework} was empty")


def recompiles(advice, *stack):
    return Case(stack, "framework-compile", "recompiles", advice, times=5)


def waits(says, *stack):
    return Case(stack, "network-wait", "network-wait", says, "network")


def computes(says, *stack):
    return Case(stack, "compute", "slow-compute", says)


def imports(says, *stack):
    return Case([IMPORT, "slow/__init__.py:<module>", *stack], "import", "slow-imports", says)


def traces(says, *stack):
    return Case(stack, "framework-compile", "slow-compile", says)


def captures(says, *stack):
    return Case(stack, "compute", "graph-capture", says)


def is_step(*stack):
    return Case(stack, "compute", is_step=True)


def is_process(name, frame, says=""):
    return Case([frame], "import", "repeated-imports", says, process=name)


def if_source_has(word, case):
    return replace(case, installed=word)


# By the step of the place. Rows that share a step have a list.
CASES = {
    "an import": Case([IMPORT, "slow/__init__.py:<module>"], "import"),
    "compiling a module's source": Case(
        [IMPORT, "<frozen importlib._bootstrap_external>:source_to_code"], "bytecode"
    ),
    "an HTTP request": Case(
        ["urllib3/connection.py:getresponse"],
        "network-wait",
        "network-wait",
        state="network",
        ranks=2,
    ),
    "taking a lock with filelock": Case(
        ["filelock/_api.py:acquire"], "lock-wait", state="sleeping"
    ),
    "initialising weights": Case(
        [INIT], "compute", "slow-compute", "goes to torch.nn.init.kaiming_uniform_, and"
    ),
    "torch.distributed's meeting of ranks": Case(
        ["torch/distributed/rendezvous.py:_env"], "network-wait", state="sleeping"
    ),
    "waiting for another build of an extension": Case(
        [EXTENSION, "torch/utils/file_baton.py:wait"], "lock-wait", state="sleeping"
    ),
    "torch.compile": [compiles(DYNAMO), traces("TORCH_COMPILE_DISABLE=1", DYNAMO)],
    "torch.compile's back end": recompiles(
        "TORCH_LOGS", DYNAMO, "torch/_dynamo/output_graph.py:call_user_compiler"
    ),
    "Inductor's code generation": is_cacheable("torch.compile", DYNAMO, INDUCTOR),
    "a look into Inductor's cache": compiles(INDUCTOR, "torch/_inductor/codecache.py:torch_key"),
    "Inductor's tuning of a kernel": is_cacheable(
        "torch.compile",
        "torch/_inductor/runtime/triton_heuristics.py:autotune_to_one_config",
        activity="autotune",
    ),
    "Inductor's choice among kernels": Case(
        ["torch/_inductor/select_algorithm.py:do_autotuning"], "autotune"
    ),
    "loading a PyTorch extension": compiles(EXTENSION),
    "building a PyTorch extension": is_cacheable(
        "a PyTorch extension",
        EXTENSION,
        "torch/utils/cpp_extension.py:_run_ninja_build",
    ),
    "CuPy's compile": compiles(CUPY),
    "CuPy's call of a compiler": is_cacheable("CuPy", CUPY, "cupy/cuda/compiler.py:compile"),
    "making a key for CuPy's cache": compiles(
        CUPY, "cupy/cuda/compiler.py:compile", "cupy/cuda/compiler.py:_preprocess"
    ),
    "jax.jit": compiles(JAX),
    "JAX's back end": recompiles("JAX_EXPLAIN", JAX, "jax/_src/compiler.py:compile_or_get_cached"),
    "XLA's compile": is_cacheable("JAX", JAX, XLA),
    "JAX's meeting of processes": Case(
        ["jax/_src/distributed.py:initialize"], "network-wait", state="sleeping"
    ),
    "Triton's compile": compiles("triton/runtime/build.py:compile_module_from_src"),
    "Triton's code generation": is_cacheable("Triton", TRITON),
    "making a key for Triton's cache": compiles(TRITON, "triton/runtime/cache.py:triton_key"),
    "Triton's back end": recompiles(
        "tl.constexpr", TRITON, "triton/backends/nvidia/compiler.py:make_cubin"
    ),
    "Triton's autotuner": Case(
        ["triton/runtime/autotuner.py:_bench"],
        "autotune",
        "autotuning",
        "CACHE_AUTOTUNING=1",
    ),
    "Numba's compile": compiles(NUMBA),
    "Numba's code generation for the CPU": is_cacheable(
        "Numba", NUMBA, "numba/core/dispatcher.py:_compile_core"
    ),
    "Numba's code generation for the GPU": is_cacheable(
        "Numba", NUMBA, "numba/cuda/compiler.py:compile_cuda"
    ),
    "a download from the Hugging Face Hub": waits(
        "HF_HUB_CACHE", "huggingface_hub/file_download.py:http_get"
    ),
    "loading from the Hugging Face Hub": waits("HF_HUB_OFFLINE=1", SNAPSHOT),
    "FlashInfer's compile": compiles(FLASHINFER),
    "FlashInfer's build": is_cacheable("FlashInfer", "flashinfer/jit/cpp_ext.py:run_ninja"),
    "FlashInfer's autotuner": Case(["flashinfer/autotuner/autotuner.py:choose_one"], "autotune"),
    "a download of FlashInfer's kernels": waits(
        "flashinfer-cubin", "flashinfer/jit/cubin_loader.py:download_file"
    ),
    "vLLM's compile": is_cacheable(
        "torch.compile", "vllm/compilation/wrapper.py:aot_compile", DYNAMO
    ),
    "a call of MPI": Case(["/usr/lib/libmpi.so.40:MPI_Init"], "network-wait", state="sleeping"),
    "a call of cuDNN": [
        computes("a call of cuDNN", f"{CUDNN}:cudnnCreate"),
        Case(
            [],
            "runtime-compile",
            "runtime-compiler",
            "cuDNN compiles some",
            compiles_for=CUDNN,
        ),
    ],
    "attention": Case(
        ["transformers/integrations/sdpa_attention.py:sdpa_attention_forward"],
        "runtime-compile",
        "runtime-compiler",
        "enable_cudnn_sdp(False)",
        compiles_for=CUDNN,
    ),
    "waiting for Inductor's compile workers": traces(
        "to compilers", DYNAMO, "torch/_inductor/async_compile.py:_wait_futures"
    ),
    "Inductor's test of the CPU": traces(
        "VEC_ISA_OK=1", DYNAMO, "torch/_inductor/cpu_vec_isa.py:check_build"
    ),
    "Inductor's compile worker": is_process(
        "compile worker", "torch/_inductor/compile_worker/__main__.py:<module>"
    ),
    "torchrun": is_process("launcher", "torch/distributed/run.py:main"),
    "a DataLoader's worker": is_process(
        "DataLoader worker",
        "torch/utils/data/_utils/worker.py:_worker_loop",
        "multiprocessing_co",
    ),
    "starting a DataLoader": is_step("torch/utils/data/dataloader.py:_get_iterator"),
    "loading a checkpoint": is_step("torch/serialization.py:load"),
    "moving or casting the model": is_step("torch/nn/modules/module.py:_apply"),
    "a download by torch.hub": waits("TORCH_HOME", "torch/hub.py:load_state_dict_from_url"),
    "torch.hub's look for a branch": waits("vision:main", "torch/hub.py:_parse_repo_info"),
    "XLA's autotuning": Case(
        [JAX, XLA], "autotune", "autotuning", "triton_gemm=false", nvtx=XLA_TUNING
    ),
    "XLA's autotuning of library calls": Case(
        [JAX, XLA],
        "autotune",
        "autotuning",
        "autotune_level=0",
        nvtx=XLA_TUNING,
        variable="XLA_FLAGS=--xla_gpu_enable_triton_gemm=false",
    ),
    "XLA's call of ptxas": replace(
        is_cacheable("JAX", JAX, XLA),
        says="to compilers",
        nvtx="XlaCompileGpuAsm:#module=jit_f#",
    ),
    "JAX's single operations": traces(
        "under one jax.jit", "jax/_src/dispatch.py:apply_primitive", JAX
    ),
    "Python's exit": is_step("/usr/lib/libpython3.so:Py_FinalizeEx"),
    "listing installed packages": imports(
        "only the packages",
        "/usr/lib/python3.12/importlib/metadata/__init__.py:packages_distributions",
    ),
    "pkg_resources' scan": imports(
        "use importlib.metadata",
        "pkg_resources/__init__.py:_initialize_master_working_set",
    ),
    "building the font cache": imports(
        "MPLCONFIGDIR", "matplotlib/font_manager.py:_load_fontmanager"
    ),
    "looking up a host's name": waits("/etc/hosts", "/usr/lib/python3.12/socket.py:getfqdn"),
    "loading the model": [
        is_step("transformers/modeling_utils.py:from_pretrained"),
        is_step("/usr/lib/libllama.so.0:llama_model_load_from_file"),
    ],
    "setting up the context": is_step("/usr/lib/libllama.so.0:llama_init_from_model"),
    "loading the tokenizer": is_step("transformers/tokenization_utils_base.py:from_pretrained"),
    "converting a tokenizer": computes(
        "save_pretrained",
        "transformers/convert_slow_tokenizer.py:convert_slow_tokenizer",
    ),
    "loading a dataset": is_step("datasets/load.py:load_dataset"),
    "mapping a dataset": is_step("datasets/arrow_dataset.py:map"),
    "Lightning's check for MPI": Case(
        [
            "lightning/fabric/plugins/environments/mpi.py:detect",
            IMPORT,
            "mpi4py/a.py:<module>",
        ],
        "import",
        "slow-imports",
        "plugins=[LightningEnvironment()]",
    ),
    "a download by tiktoken": waits("TIKTOKEN_CACHE_DIR", "tiktoken/load.py:read_file_cached"),
    "loading custom nodes": Case(
        [
            "/ComfyUI/nodes.py:init_external_custom_nodes",
            IMPORT,
            "/ComfyUI/a/b.py:<module>",
        ],
        "import",
        "slow-imports",
        "--whitelist-custom-nodes",
    ),
    "wandb.init": is_step("wandb/sdk/wandb_init.py:init"),
    "ray.init": is_step("ray/_private/worker.py:init"),
    "FFTW's planning": computes("FFTW_ESTIMATE", FFTW),
    "GROMACS's planning of FFTs": computes(
        "gmx mdrun", "/usr/lib/libgromacs.so.11:fft5d_plan_3d", FFTW
    ),
    "a call of TensorRT": computes("trt_engine_cache_enable", "/usr/lib/libnvinfer.so.10:"),
    "Warp's compile": is_cacheable("Warp", "warp/_src/context.py:_compile"),
    "TileLang's compile": is_cacheable(
        "TileLang", "tilelang/jit/kernel.py:_compile_and_create_adapter"
    ),
    "TileLang's autotuner": Case(["tilelang/autotuner/tuner.py:run"], "autotune"),
    "cuTile's compile": compiles(CUTILE),
    "cuTile's call of tileiras": is_cacheable(
        "cuTile", CUTILE, "cuda/tile/_compile.py:compile_cubin"
    ),
    "PyCUDA's compile": is_cacheable("PyCUDA", PYCUDA),
    "making PyCUDA's cache key": compiles(PYCUDA, "pycuda/compiler.py:preprocess_source"),
    "cute.compile": compiles("cutlass/base_dsl/compiler.py:_compile"),
    "Taichi's tracing": compiles("taichi/lang/kernel_impl.py:materialize"),
    "vLLM's server": is_process("server", "vllm/entrypoints/openai/api_server.py:run_server"),
    "vLLM's inspection of the model's class": [
        is_process("model inspector", f"{VLLM_REGISTRY}:_run"),
        if_source_has(
            f"{VLLM_REGISTRY}:modelinfos",
            is_process("model inspector", f"{VLLM_REGISTRY}:_run", "VLLM_CACHE_ROOT"),
        ),
    ],
    "vLLM's engine": is_process("engine", "vllm/v1/engine/core.py:run_engine_core", "METHOD=fork"),
    "vLLM's worker": is_process(
        "worker", "vllm/v1/executor/multiproc_executor.py:worker_main", "METHOD=fork"
    ),
    "SGLang's scheduler": is_process(
        "scheduler", "sglang/srt/managers/scheduler.py:run_scheduler_process"
    ),
    "SGLang's detokenizer": is_process(
        "detokenizer",
        "sglang/srt/managers/detokenizer_manager.py:run_detokenizer_process",
    ),
    "setting up the GPU": [
        is_step(f"{VLLM_WORKER}:init_device"),
        is_step(f"{SGLANG_RUNNER}:init_torch_distributed"),
    ],
    "loading the weights": [
        is_step(f"{VLLM_WORKER}:load_model"),
        is_step(f"{SGLANG_RUNNER}:load_model"),
    ],
    "allocating the KV cache": [
        is_step(f"{VLLM_WORKER}:initialize_from_config"),
        is_step(f"{SGLANG_RUNNER}:init_memory_pool"),
    ],
    "the compile and trial run": [
        traces("--enforce-eager", f"{VLLM_RUNNER}:profile_run", DYNAMO),
        traces("--enforce-eager", f"{VLLM_RUNNER_2}:profile_run", DYNAMO),
    ],
    "sizing the CUDA graphs": is_step(f"{VLLM_RUNNER}:profile_cudagraph_memory"),
    "capturing CUDA graphs": [
        captures("cudagraph_capture_sizes", f"{VLLM_RUNNER}:capture_model"),
        if_source_has(
            "vllm/engine/arg_utils.py:max_cudagraph_capture_size",
            captures("--max-cudagraph-capture-size 16", f"{VLLM_RUNNER_2}:capture_model"),
        ),
        if_source_has(
            "sglang/srt/server_args.py:cuda_graph_max_bs_decode",
            captures(
                "--cuda-graph-max-bs-decode 16",
                f"{SGLANG_RUNNER}:init_decode_cuda_graph",
            ),
        ),
        if_source_has(
            "sglang/srt/server_args.py:cuda_graph_max_bs",
            captures("--cuda-graph-max-bs 16", f"{SGLANG_RUNNER}:init_device_graphs"),
        ),
    ],
    "capturing prefill graphs": if_source_has(
        "sglang/srt/server_args.py:cuda_graph_backend_prefill",
        captures("prefill=disabled", f"{SGLANG_RUNNER}:init_prefill_cuda_graph"),
    ),
    "warming up kernels": is_step(f"{VLLM_WARMUP}:kernel_warmup"),
    "warming up DeepGEMM": [
        if_source_has(
            f"{VLLM_WARMUP}:VLLM_DEEP_GEMM_WARMUP",
            computes("WARMUP=skip", VLLM_DEEP_GEMM),
        ),
        if_source_has(
            f"{VLLM_WARMUP}:VLLM_SKIP_DEEP_GEMM_WARMUP",
            computes("WARMUP=1", VLLM_DEEP_GEMM),
        ),
        if_source_has(
            "sglang/srt/environ.py:SGLANG_JIT_DEEPGEMM_FAST_WARMUP",
            computes(
                "FAST_WARMUP=1",
                "sglang/srt/layers/deep_gemm_wrapper/compile_utils.py"
                ":_compile_deep_gemm_one_type_all",
            ),
        ),
    ],
    "tuning FlashInfer": Case(
        [
            f"{VLLM_WARMUP}:flashinfer_autotune",
            "flashinfer/autotuner/autotuner.py:choose_one",
        ],
        "autotune",
        "autotuning",
        "--no-enable-flashinfer-autotune",
        installed="vllm/engine/arg_utils.py:enable_flashinfer_autotune",
    ),
}
EACH_CASE = [
    (step, case)
    for step, cases in CASES.items()
    for case in (cases if isinstance(cases, list) else [cases])
]


def rows_of(kind):
    files = (tomllib.loads(path.read_text()) for path in sorted(ROOT.glob("places/*.toml")))
    return [row for file in files for row in file.get(kind, [])]


def code_record(number, frame):
    path, _, function = frame.rpartition(":")
    path = path if path[0] in "/<" else f"/env/site-packages/{path}"
    where = "binary" if ".so" in path else "file"
    return {"type": "code", "id": number, where: path, "function": function}


def samples_of(case, depth):
    thread = {
        "type": "sample",
        "pid": 1,
        "thread": 1,
        "state": case.state,
        "object": "",
    }
    if case.state == "network":
        thread["object"] = "127.0.0.1:9000"
    for turn in range(case.times):
        time = SECOND + turn * 10 * SECOND // case.times
        yield {**thread, "t": time, "stack": depth - 1}
        yield {**thread, "t": time + 1000, "stack": depth}


def samples_with_child(depth):
    """The parent imports a package and waits. Its child does the same, and then runs the stack."""
    importing = depth + 2
    parent, child = ({"type": "sample", "pid": pid, "thread": pid} for pid in (1, 2))
    return [
        code_record(depth + 1, IMPORT),
        code_record(importing, "slow/__init__.py:<module>"),
        {
            "type": "frames",
            "id": depth + 1,
            "parent": 1,
            "chain": f"{depth + 1}:1 {importing}:1",
        },
        {
            "type": "sampled-process",
            "pid": 2,
            "parent": 1,
            "main_thread": 2,
            "python": "3.12",
        },
        {**parent, "t": SECOND, "state": "running", "stack": importing},
        {**parent, "t": 2 * SECOND, "state": "child", "stack": 1},
        {**child, "t": 2 * SECOND, "state": "running", "stack": importing},
        {**child, "t": 10 * SECOND, "state": "running", "stack": depth},
    ]


def report_on(folder, case):
    """Of a program whose frameworks' caches were all empty and are now filled."""
    stack = ["/app/serve.py:<module>", *case.stack]
    caches = [row for row in rows_of("framework") if "cache" in row]
    variables = [f"{row['cache']['variable']}=/kept" for row in caches]
    variables += ["RANK=0", f"WORLD_SIZE={case.ranks}"]
    variables += [case.variable] if case.variable else []
    records = [
        {"type": "jitprobe-trace", "version": 2, "t": SECOND, "until": "exit"},
        {"type": "process", "t": SECOND, "pid": 1, "executable": "/usr/bin/python3"},
        {"type": "sampled-process", "pid": 1, "main_thread": 1, "python": "3.12"},
        *(code_record(number, frame) for number, frame in enumerate(stack, 1)),
        {
            "type": "frames",
            "id": 1,
            "chain": " ".join(f"{n + 1}:1" for n in range(len(stack))),
        },
    ]
    records[0]["command"] = ["python3"]
    records[2]["variables"] = variables
    records += samples_with_child(len(stack)) if case.process else samples_of(case, len(stack))
    throughout = {
        "pid": 1,
        "thread": 1,
        "id": 1,
        "t": SECOND + 2000,
        "end": 11 * SECOND,
    }
    if case.nvtx:
        records.append({"type": "range", "name": case.nvtx, **throughout})
    if case.compiles_for:
        call = {
            "call": "nvrtcCompileProgram",
            "caller": case.compiles_for,
            "source": "loader",
        }
        records.append({"type": "span", "activity": "runtime-compile", **call, **throughout})
    if case.installed:
        records.append({"type": "source-word", "condition": case.installed})
    for row in caches:
        filled = {"type": "framework-cache", "framework": row["name"], "new_files": 1}
        records.append({**filled, "path": "/kept" + row["cache"].get("below_variable", "")})
    end = {"t": 11 * SECOND}
    records.append({"type": "exit", "pid": 1, "target": True, **end})
    records += [{"type": "sampling-end", "cores": 2, **end}, {"type": "close", **end}]
    trace = folder / "made-up.jitprobe"
    trace.write_text("".join(json.dumps(record) + "\n" for record in records))
    return report_of(trace)


def test_each_place_has_a_case():
    steps = Counter(row["step"] for row in rows_of("place"))
    assert Counter(step for step, _ in EACH_CASE) == steps


@pytest.mark.parametrize(("step", "case"), EACH_CASE, ids=[step for step, _ in EACH_CASE])
def test_time_in_a_place_is_explained_by_its_row(tmp_path, step, case):
    report = report_on(tmp_path, case)
    assert report["activities"][0]["kind"] == case.activity
    assert case.lacks not in report.ids
    if case.finding:
        assert case.says in json.dumps(report.finding(case.finding))
    if case.is_step:
        assert max(report["steps"], key=lambda each: each["seconds"])["name"] == step
    if case.process:
        assert f"the {case.process} (" in report.finding(case.finding)["evidence"]


@pytest.mark.parametrize("case", [case for _, case in EACH_CASE if case.installed])
def test_a_release_without_the_word_does_not_get_the_fix(tmp_path, case):
    report = report_on(tmp_path, replace(case, installed=None))
    assert case.says not in json.dumps(report["findings"])


def test_a_fix_that_was_only_read_says_so(tmp_path):
    finding = report_on(tmp_path, CASES["looking up a host's name"]).finding("network-wait")
    assert finding["evidence"].endswith("the source of CPython 3.12, and has not been run.")


def test_the_outer_place_names_the_step_and_the_innermost_gives_the_cause(tmp_path):
    finding = report_on(tmp_path, Case([SNAPSHOT, INIT], "compute")).finding("slow-compute")
    assert finding["title"] == "weights are filled with random numbers on the CPU"
    assert finding["evidence"].endswith("It is a part of loading from the Hugging Face Hub.")


def test_a_frameworks_advice_does_not_count_below_another(tmp_path):
    stack = [
        "flashinfer/autotuner/autotuner.py:choose_one",
        "triton/runtime/autotuner.py:_bench",
    ]
    finding = report_on(tmp_path, Case(stack, "autotune")).finding("autotuning")
    assert (finding["title"].split()[0], finding["fix_commands"]) == ("FlashInfer", [])
