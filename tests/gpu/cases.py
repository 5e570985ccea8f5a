"""Real programs with a planted cause, and exactly the findings that each must get.

A GPU runs them, and a machine without one replays the traces that a GPU recorded.
"""

import re
from dataclasses import dataclass, field

# Whether files are in memory, and whether packages come with their bytecode.
OF_THE_MACHINE = {"slow-file-read", "no-bytecode"}


@dataclass
class Case:
    command: str  # Run in a copy of the programs' folder.
    blamed: set  # Of "id owner".
    variables: dict = field(default_factory=dict)
    evidence: str = ""
    status: int = 0
    runs: int = 1  # The last is judged; the others warm the caches.
    flags: tuple = ()
    may_find: tuple = ()  # Ids that are true or not depending on the machine.

    hidden_from_cupti: tuple = ()  # Ids whose cause only the loader source sees.
    keeps_cupti_out: bool = False  # If so, CUPTI alone must give no verdict.
    toolkit: str = ""  # The old toolkit whose libraries it needs.

    def check(self, report, source):
        by_chance = {*self.may_find, *OF_THE_MACHINE}
        blamed = {" ".join(pair) for pair in report.blamed if pair[0] not in by_chance}
        hidden = self.hidden_from_cupti if source == "cupti" else ()
        expected = {name for name in self.blamed if name.split()[0] not in hidden}
        if source == "cupti" and self.keeps_cupti_out:
            expected.add("incomplete unknown")
        assert {re.sub(r"(\.so\.|(?<=python3)\.)[0-9.]+$", "", name) for name in blamed} == expected
        assert hidden or self.evidence in " ".join(f["evidence"] for f in report["findings"])
        sources = {"both": ["loader", "cupti"]}.get(source, [source])
        assert report["sources"] == [
            s for s in sources if s == "loader" or not self.keeps_cupti_out
        ]
        assert not any("disagree" in note or "cannot see" in note for note in report["notes"])
        total = sum(row["seconds"] for row in report["ledger"])
        assert abs(total - report["total_seconds"]) < 1e-6
        assert min(row["seconds"] for row in report["ledger"]) >= 0
        assert report["avoidable_seconds"] <= report["total_seconds"]
        assert report["complete"] == (self.status != 124)
        if self.status != 0:
            assert report["outcome"] == ("still-starting" if self.status == 124 else "failed")
        if not self.blamed:
            assert report["jit"] == ("none" if report["sources"] else "unknown")


HEALTHY_LIBRARIES = "cublas cublasLt cufft cusparse cusolver curand cudnn nccl static_cufft".split()


def check_healthy(report):
    # cuFFT and cuDNN compile a little on every GPU.
    assert report["outcome"] == "ready"
    harmless = {"jit-by-design", "cache-cold", "runtime-compiler", "slow-library-load"}
    # A framework's first start is slow, and no error.
    harmless |= {"framework-cache", "slow-gc", "slow-imports"}
    assert report.ids <= harmless | OF_THE_MACHINE


def check_pause(report):
    assert report.seconds("debugger") > 2.5 > report.seconds("program")
    assert "paused for" in report.finding("debugger")["evidence"] and report["phases"] == []


def check_holder(report):
    finding = report.finding("out-of-memory")
    assert re.search(r"other programs held .* with 40\.", finding["evidence"])
    assert finding["fix"].startswith("end the other programs")


# Under cuda-gdb, with only the watch for clues: the command, variables, and who is blamed.
CLUES = {
    "cold": ("./mixed_app launch linked", {}, {"jit libptx.so", "cache-cold cache"}),
    "cache-off": (
        "./ptx_app launch",
        {"CUDA_CACHE_DISABLE": "1"},
        {"jit ptx_app", "cache-disabled CUDA_CACHE_DISABLE"},
    ),
    "forced": (
        "./native_and_ptx_app launch",
        {"CUDA_FORCE_PTX_JIT": "1"},
        {"forced-jit native_and_ptx_app"},
    ),
    "healthy": ("./native_app launch", {"CUDA_CACHE_DISABLE": "1"}, set()),
}


def check_clues(name, report):
    blamed = {" ".join(pair) for pair in report.blamed if pair[0] != "slow-driver-init"}
    assert blamed == CLUES[name][2] | {"debugger cuda-gdb", "incomplete unknown"}
    assert (report.seconds("jit-compile") > 0.3) == bool(CLUES[name][2])


SOURCES = ["loader", "cupti", "both"]


def trace_name(name, source):
    return name if source == "loader" else f"{name}-{source}"


COLD = "cache-cold cache"
PTX_APP = "./ptx_app launch"
EAGER = {"CUDA_MODULE_LOADING": "EAGER"}
FORCED = {"CUDA_FORCE_PTX_JIT": "1"}
TORCH = "python3 -c \"import torch; torch.ones(8, device='cuda').sum().item()\""

CASES = {
    "healthy": Case("./native_app launch", set(), runs=2),
    "example": Case("./slow_start", {"jit slow_start", COLD}, evidence="compiled 3 kernels"),
    "cold": Case(PTX_APP, {"jit ptx_app", COLD}, evidence="only PTX for compute_75"),
    "warm": Case(PTX_APP, {"jit ptx_app"}, evidence="from its cache", runs=2),
    "in-graph-capture": Case("./ptx_app graph", {"jit ptx_app", COLD}),
    "relocatable": Case("./relocatable_ptx_app launch", {"jit relocatable_ptx_app", COLD}),
    "linked-library": Case("./mixed_app launch linked", {"jit libptx.so", COLD}),
    "loaded-library": Case("./native_app launch dlopen ./libptx.so", {"jit libptx.so", COLD}),
    "behind-a-script": Case("sh -c './ptx_app launch _exit; ls'", {"jit ptx_app", COLD}),
    "two-threads": Case(
        "./native_app threads ./libptx.so ./libother_ptx.so",
        {"jit libptx.so", "jit libother_ptx.so", COLD},
    ),
    "late-launch": Case("./mixed_app launch sleep 1000 linked", {"jit libptx.so", COLD}),
    "later-stall": Case(
        "./mixed_app launch sleep 10500 linked",
        {"jit libptx.so", COLD, "later-stall after start-up"},
    ),
    "eager": Case(PTX_APP, {"jit ptx_app", COLD, "eager-loading ptx_app"}, EAGER),
    "forced": Case("./native_and_ptx_app launch", {"forced-jit native_and_ptx_app"}, FORCED),
    "forced-without-ptx": Case(
        "./native_app launch", {"no-image native_app"}, FORCED, "CUDA_FORCE_PTX_JIT=1", status=3
    ),
    "cache-disabled": Case(
        PTX_APP, {"jit ptx_app", "cache-disabled CUDA_CACHE_DISABLE"}, {"CUDA_CACHE_DISABLE": "1"}
    ),
    "cache-uncreatable": Case(
        PTX_APP, {"jit ptx_app", "cache-unwritable x"}, {"CUDA_CACHE_PATH": "/dev/null/x"}
    ),
    "cache-read-only": Case(
        "sh read_only_cache.sh ./ptx_app launch",
        {"jit ptx_app", "cache-unwritable cache"},
        evidence="Permission denied",
    ),
    "cache-size-with-unit": Case(
        PTX_APP,
        {"jit ptx_app", "cache-too-small cache", "misspelt-variable CUDA_CACHE_MAXSIZE"},
        {"CUDA_CACHE_MAXSIZE": "4G"},
        "4 bytes",
    ),
    "cache-evicts": Case(
        "./mixed_app linked dlopen ./libother_ptx.so",
        {"jit libptx.so", "jit libother_ptx.so", "cache-too-small cache"},
        {"CUDA_CACHE_MAXSIZE": "1200000"},
    ),
    "cache-locked": Case(
        f"python3 locked_cache.py {PTX_APP}",
        {"jit ptx_app", "cache-slow cache"},
        evidence="gave up 2 times",
        hidden_from_cupti=("cache-slow",),
    ),
    "contexts": Case("./native_app reset reset reset launch", {"extra-contexts native_app"}),
    "misspelt": Case(
        "./native_app launch",
        {"misspelt-variable CUDA_CACHE_MAX_SIZE", "misspelt-variable CUDA_CACHE_DIR"},
        {"CUDA_CACHE_MAX_SIZE": "1000", "CUDA_CACHE_DIR": "/tmp", "CUDA_CACHE_PATH": None},
    ),
    "no-image": Case("./foreign_app launch", {"no-image foreign_app"}, evidence="209", status=3),
    "no-image-eager": Case(
        "./foreign_app launch",
        {"no-image foreign_app"},
        EAGER,
        status=3,
        may_find=("eager-loading",),
    ),
    "no-image-relocatable": Case(
        "./relocatable_foreign_app launch", {"no-image relocatable_foreign_app"}, status=3
    ),
    "no-image-in-library": Case(
        "./native_app launch dlopen ./libforeign.so", {"no-image libforeign.so"}, status=3
    ),
    "jit-disabled": Case(
        PTX_APP, {"jit-disabled ptx_app"}, {"CUDA_DISABLE_PTX_JIT": "1"}, status=3
    ),
    "no-jit-compiler": Case(
        PTX_APP, {"no-jit-compiler ptx_app"}, {"LD_LIBRARY_PATH": "broken_compiler"}, status=3
    ),
    "ptx-too-new": Case(
        "./driver_app cuModuleLoad new.ptx own_kernel",
        {"ptx-too-new new.ptx"},
        evidence="PTX 99.0",
        status=3,
    ),
    "invalid-ptx": Case(
        "./driver_app cuLibraryLoadFromFile bad.ptx own_kernel", {"invalid-ptx bad.ptx"}, status=3
    ),
    "driver-failed": Case(
        "./native_app launch",
        {"driver-failed libcuda"},
        {"CUDA_VISIBLE_DEVICES": ""},
        "100",
        3,
        hidden_from_cupti=("driver-failed",),
        keeps_cupti_out=True,
    ),
    "slow-driver-init": Case(
        "./native_app launch",
        {"slow-driver-init libcuda"},
        {"CUDA_INJECTION64_PATH": "./libslow_injection.so"},
        "libslow_injection.so",
        hidden_from_cupti=("slow-driver-init",),
        keeps_cupti_out=True,
    ),
    "slow-library": Case(
        "./native_app dlopen ./libslow_loaded.so launch",
        {"slow-library-load libslow_loaded.so"},
        hidden_from_cupti=("slow-library-load",),
    ),
    "timeout": Case(
        "./long_ptx_app launch",
        {"jit long_ptx_app"},
        evidence="still compiling",
        status=124,
        flags=("--timeout", "2s"),
    ),
    "driver-api-cubin": Case("./driver_app cuModuleLoadData kernels.cubin own_kernel", set()),
    "cusolver": Case("./cusolver_app", set(), runs=2),
    "cusolver-eager": Case("./cusolver_app", {"eager-loading libcublasLt"}, EAGER),
    "torch": Case(TORCH, set(), runs=2, keeps_cupti_out=True),
}

# Only the loader source sees these.
TORCH_FAILURE = "python3 torch_failures.py "
FORKED = "forked-after-init"
# The command, and a part of its first finding's title.
LACKS_OF_ROOM = {
    "stack-of-kernel": ("./large_stacks kernel", "the kernel histogram needs"),
    "stack-limit-refused": ("./large_stacks limit", "the stack limit takes"),
    "stack-limit-reserved": ("./large_stacks reserve", "the stack limit takes"),
    "few-addresses": (f"prlimit --as={2 << 30} ./native_app launch", "ulimit -v"),
    "few-addresses-later": (
        f"prlimit --as={40 << 30} ./native_app launch allocate 45",
        "ulimit -v",
    ),
}
FAILURES = {
    "forked": Case("./native_app launch fork launch", {f"{FORKED} native_app"}, {}, "error 3", 3),
    "forked-to-exit": Case("./native_app launch fork", set(), runs=2),
    "out-of-memory": Case(
        "./native_app launch allocate 1024", {"out-of-memory native_app"}, {}, "1.0 TiB", 3
    ),
    "torch-out-of-memory": Case(
        TORCH_FAILURE + "out_of_memory", {"out-of-memory libc10_cuda.so"}, {}, "1.0 TiB", 1
    ),
    "torch-smaller-batch": Case(TORCH_FAILURE + "smaller_batch", set()),
    "torch-workers-use-cpu": Case(TORCH_FAILURE + "workers_use_cpu", set()),
}
for name, evidence in [
    ("fork_after_use", "Cannot re-initialize"),
    ("fork_after_check", "torch.cuda.is_available()"),
    ("workers_use_gpu", "Cannot re-initialize"),
]:
    FAILURES["torch-" + name.replace("_", "-")] = Case(
        TORCH_FAILURE + name, {f"{FORKED} python3"}, {}, evidence, 1
    )
for case in FAILURES.values():
    case.may_find = ("slow-library-load",)

for call, image, owner in [
    ("cuModuleLoad", "kernels.ptx", "kernels.ptx"),
    ("cuModuleLoadData", "kernels.ptx", "driver_app"),
    ("cuModuleLoadDataEx", "kernels.ptx", "driver_app"),
    ("cuModuleLoadFatBinary", "kernels.fatbin", "driver_app"),
    ("cuLibraryLoadData", "kernels.fatbin", "driver_app"),
    ("cuLibraryLoadFromFile", "kernels.fatbin", "kernels.fatbin"),
    ("cuLinkAddData", "kernels.ptx", "driver_app"),
    ("cuLinkAddFile", "kernels.ptx", "kernels.ptx"),
]:
    CASES[call] = Case(f"./driver_app {call} {image} own_kernel", {f"jit {owner}", COLD})

for use in ("attribute", "occupancy", "graph"):
    CASES[f"first-used-by-{use}"] = Case(
        f"./driver_app {use} heavy.ptx own_kernel", {"jit heavy.ptx", COLD}
    )

for name, toolkit, runtime, steps, owner in [
    ("cudart-10.2", "10.2", "10.2", "launch", "old_runtime_app"),
    ("cudart-11.8", "11.8", "11.0", "dlopen ./libold_kernels.so", "libold_kernels.so"),
    ("npp-10.2", "10.2", "10.2", "npp libnppitc.so.10", "libnppitc"),
    ("npp-11.2", "11.2", "11.0", "npp libnppitc.so.11", "libnppitc"),
]:
    for state, variables, also, runs in [
        ("cold", {}, {COLD}, 1),
        ("warm", {}, set(), 2),
        ("uncached", {"CUDA_CACHE_DISABLE": "1"}, {"cache-disabled CUDA_CACHE_DISABLE"}, 1),
    ]:
        CASES[f"{name}-{state}"] = Case(
            f"./old_runtime_{'app' if steps == 'launch' else 'host'} "
            f"libcudart.so.{runtime} {steps}",
            {f"jit {owner}", *also},
            {"LD_LIBRARY_PATH": f"old/{toolkit}/lib", **variables},
            runs=runs,
            toolkit=toolkit,
        )
