"""Which one change saves most on each program of real_starts/, beside its report. Needs a GPU.

usage: best_changes.py JITPROBE FOLDER [PROGRAM...]

Every start is that of a new container with two cores of its own: its home is empty, but Python has
its bytecode. The changes are those that an expert would try. They are timed without jitprobe, in
shuffled order. FOLDER gets each program's trace, and seconds.json.
"""

import json
import os
import queue
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

SOURCES = Path(__file__).parent / "real_starts"
ROUNDS = int(os.environ.get("ROUNDS", "2"))
CORES_A_START = 2


@dataclass(frozen=True)
class Change:
    name: str
    variables: dict[str, str] = field(default_factory=dict)
    edit: tuple[str, str] = ("", "")  # An empty text to replace stands for the file's start.
    keeps_home: bool = False


def without(*packages: str) -> Change:
    hiding = f"""import importlib.metadata as metadata, sys
sys.modules.update(dict.fromkeys({packages}))
find = metadata.Distribution.from_name
metadata.Distribution.from_name = lambda name: find(name + "-hidden" * (name in {packages}))
"""
    return Change("uninstall optional packages", edit=("", hiding))


def built_on_gpu(statement: str) -> Change:
    return Change("build on the GPU", edit=(statement, f'with torch.device("cuda"): {statement}'))


RECORDED = Change("under jitprobe")
JAX_CACHE = {
    "JAX_COMPILATION_CACHE_DIR": "jax-cache",
    "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
}
KEPT_CACHES = Change("keep the caches", JAX_CACHE, keeps_home=True)
FOR_ALL = [
    Change("unchanged"),
    KEPT_CACHES,
    Change("collect less often", edit=("", "import gc; gc.set_threshold(1_000_000)\n")),
]
NO_CUDNN_ATTENTION = Change(
    "no cuDNN attention",
    edit=("import torch\n", "import torch\ntorch.backends.cuda.enable_cudnn_sdp(False)\n"),
)
NO_BENCHMARK = Change("no cudnn.benchmark", edit=("benchmark = True", "benchmark = False"))
NO_AUTOTUNING = Change("no XLA autotuning", {"XLA_FLAGS": "--xla_gpu_autotune_level=0"})
LEAN_TRANSFORMERS = without("sklearn", "scipy", "pandas", "torchvision", "torchaudio")

CHANGES: dict[str, list[Change]] = {
    "lightning_trainer": [
        Change("fork the workers", edit=('"spawn"', '"fork"')),
        without("transformers", "scipy", "sklearn", "pandas"),
    ],
    "compiled_transformer": [Change("no torch.compile", {"TORCHDYNAMO_DISABLE": "1"})],
    "transformers_generate": [built_on_gpu("model = "), NO_CUDNN_ATTENTION, LEAN_TRANSFORMERS],
    "whisper_transcribe": [built_on_gpu("model = "), NO_CUDNN_ATTENTION, LEAN_TRANSFORMERS],
    "flax_convnet": [NO_AUTOTUNING],
    "peft_lora": [NO_CUDNN_ATTENTION, LEAN_TRANSFORMERS],
    "timm_classifier": [NO_BENCHMARK, built_on_gpu("model = ")],
    "torchvision_detector": [NO_BENCHMARK, built_on_gpu("model = ")],
    "numpyro_mcmc": [NO_AUTOTUNING],
    "diffrax_ode": [NO_AUTOTUNING],
    "cupy_segments": [],
    "geometric_gat": [without("transformers", "pandas", "numba")],
    "torchaudio_wav2vec": [built_on_gpu("model = ")],
    "e3nn_network": [Change("no TorchScript fusion", {"PYTORCH_TENSOREXPR": "0"})],
    "botorch_candidate": [],
    "clip_similarity": [built_on_gpu("model = "), NO_CUDNN_ATTENTION, LEAN_TRANSFORMERS],
    "torchmetrics_accuracy": [without("transformers", "torchvision", "torchaudio", "scipy")],
    "optimistix_fit": [NO_AUTOTUNING],
}


class Bench:
    def __init__(self, jitprobe: Path, folder: Path, scratch: Path) -> None:
        self.jitprobe, self.folder, self.scratch = jitprobe, folder, scratch
        cores = [str(core) for core in sorted(os.sched_getaffinity(0))]
        self.free_cores: queue.Queue[str] = queue.Queue()
        for some in zip(*[iter(cores)] * CORES_A_START):
            self.free_cores.put(",".join(some))

    def start(self, program: str, change: Change) -> float:
        """Seconds to the program's line "ready", or infinity if it has none."""
        home = (
            self.scratch / program
            if change.keeps_home
            else Path(tempfile.mkdtemp(dir=self.scratch))
        )
        (home / "tmp").mkdir(parents=True, exist_ok=True)
        source = (SOURCES / f"{program}.py").read_text()
        assert change.edit[0] in source, change
        (home / f"{program}.py").write_text(source.replace(*change.edit, 1))
        env = {**os.environ, **change.variables, "HOME": str(home), "TMPDIR": str(home / "tmp")}
        command = ["python3", f"{program}.py"]
        if change is RECORDED:
            command = [
                str(self.jitprobe),
                "-qo",
                f"{self.folder}/{program}.jitprobe",
                "--",
                *command,
            ]
        cores = self.free_cores.get()
        began, seconds = time.monotonic(), float("inf")
        with subprocess.Popen(
            ["taskset", "-c", cores, *command], cwd=home, env=env, stdout=subprocess.PIPE
        ) as child:
            for line in child.stdout or []:
                if line.startswith(b"ready"):
                    seconds = time.monotonic() - began
        self.free_cores.put(cores)
        return seconds

    def start_all(self, starts: list[tuple[str, Change]]) -> list[float]:
        with ThreadPoolExecutor(self.free_cores.qsize()) as pool:
            return list(pool.map(lambda each: self.start(*each), starts))


def main() -> None:
    jitprobe, folder = (Path(word).resolve() for word in sys.argv[1:3])
    programs = sys.argv[3:] or list(CHANGES)
    folder.mkdir(parents=True, exist_ok=True)
    bench = Bench(jitprobe, folder, Path(tempfile.mkdtemp()))
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ.setdefault("PYTHONPYCACHEPREFIX", str(bench.scratch / "bytecode"))
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

    bench.start_all([(program, KEPT_CACHES) for program in programs])
    bench.start_all([(program, RECORDED) for program in programs])
    starts = [(program, change) for program in programs for change in FOR_ALL + CHANGES[program]]
    times: dict[str, dict[str, list[float]]] = {
        program: {change.name: [] for each, change in starts if each == program}
        for program in programs
    }
    for seed in range(ROUNDS):
        random.Random(seed).shuffle(starts)
        for (program, change), seconds in zip(starts, bench.start_all(starts)):
            times[program][change.name].append(seconds)
        (folder / "seconds.json").write_text(json.dumps(times, indent=1))
    for program, changes in times.items():
        means = [f"{name} {statistics.mean(each):.2f} s" for name, each in changes.items()]
        print(program, *means, sep="; ")
    shutil.rmtree(bench.scratch)


if __name__ == "__main__":
    main()
