"""Which one change saves most on each program of real_starts/, beside its report. Needs a GPU.

usage: best_changes.py JITPROBE FOLDER [PROGRAM...]

Every start is that of a new container: its home is empty, but Python has its bytecode. The changes
are those that an expert would try, whatever the report says. A program and all its changes start
side by side, without jitprobe. FOLDER gets each program's trace, and seconds.json.
"""

import json
import os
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
ROUNDS = 2
PROGRAMS_AT_ONCE = 2


@dataclass(frozen=True)
class Change:
    name: str
    variables: dict[str, str] = field(default_factory=dict)
    edit: tuple[str, str] = ("", "")  # An empty text to replace stands for the file's start.
    keeps_home: bool = False


def without(*packages: str) -> Change:
    hiding = f"import sys; sys.modules.update(dict.fromkeys({packages}))\n"
    return Change("uninstall optional packages", edit=("", hiding))


def built_on_gpu(statement: str) -> Change:
    return Change("build on the GPU", edit=(statement, f'with torch.device("cuda"): {statement}'))


UNCHANGED = Change("unchanged")
JAX_CACHE = {
    "JAX_COMPILATION_CACHE_DIR": "jax-cache",
    "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
}
FOR_ALL = [
    UNCHANGED,
    Change("keep the caches", JAX_CACHE, keeps_home=True),
    Change("collect less often", edit=("", "import gc; gc.set_threshold(1_000_000)\n")),
]
NO_CUDNN_ATTENTION = Change(
    "no cuDNN attention",
    edit=("import torch\n", "import torch\ntorch.backends.cuda.enable_cudnn_sdp(False)\n"),
)
NO_BENCHMARK = Change("no cudnn.benchmark", edit=("benchmark = True", "benchmark = False"))
NO_AUTOTUNING = Change("no XLA autotuning", {"XLA_FLAGS": "--xla_gpu_autotune_level=0"})
LEAN_TRANSFORMERS = without("sklearn", "scipy", "pandas", "torchvision", "torchaudio")

CHANGES = {
    "lightning_trainer": [
        Change("fork the workers", edit=('"spawn"', '"fork"')),
        without("transformers", "matplotlib", "scipy", "sklearn", "pandas"),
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
    "geometric_gat": [without("scipy", "pandas", "sklearn")],
    "torchaudio_wav2vec": [built_on_gpu("model = ")],
    "e3nn_network": [Change("no TorchScript fusion", {"PYTORCH_TENSOREXPR": "0"})],
    "botorch_candidate": [],
}


def start(program: str, change: Change, home: Path, before: list[str]) -> float:
    """Seconds to the program's line "ready", or infinity if it has none."""
    source = (SOURCES / f"{program}.py").read_text()
    assert change.edit[0] in source, change
    (home / f"{program}.py").write_text(source.replace(*change.edit, 1))
    (home / "tmp").mkdir(exist_ok=True)
    env = {**os.environ, **change.variables, "HOME": str(home), "TMPDIR": str(home / "tmp")}
    began, seconds = time.monotonic(), float("inf")
    command = [*before, "python3", f"{program}.py"]
    with subprocess.Popen(command, cwd=home, env=env, stdout=subprocess.PIPE) as child:
        for line in child.stdout or []:
            if line.startswith(b"ready"):
                seconds = time.monotonic() - began
    return seconds


def measure(program: str, jitprobe: str, folder: Path, scratch: Path) -> dict[str, list[float]]:
    changes = [*FOR_ALL, *CHANGES[program]]
    kept = scratch / program

    def timed(change: Change) -> float:
        home = kept if change.keeps_home else Path(tempfile.mkdtemp(dir=scratch))
        return start(program, change, home, [])

    def record() -> None:
        before = [jitprobe, "-o", f"{folder}/{program}.jitprobe", "--quiet", "--"]
        start(program, UNCHANGED, Path(tempfile.mkdtemp(dir=scratch)), before)

    with ThreadPoolExecutor(len(changes) + 1) as pool:
        recording = pool.submit(record)
        rounds = [list(pool.map(timed, changes)) for _ in range(ROUNDS)]
        recording.result()
    seconds = {change.name: list(each) for change, each in zip(changes, zip(*rounds))}
    medians = {name: statistics.median(each) for name, each in seconds.items()}
    print(program, *(f"{name} {each:.2f} s" for name, each in medians.items()), sep="; ")
    return seconds


def main() -> None:
    jitprobe, folder = str(Path(sys.argv[1]).resolve()), Path(sys.argv[2]).resolve()
    programs = sys.argv[3:] or list(CHANGES)
    folder.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp())
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ.setdefault("PYTHONPYCACHEPREFIX", str(scratch / "bytecode"))
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

    def fill_caches(program: str) -> None:
        (scratch / program).mkdir()
        start(program, FOR_ALL[1], scratch / program, [])

    with ThreadPoolExecutor(len(programs)) as pool:
        list(pool.map(fill_caches, programs))
    with ThreadPoolExecutor(PROGRAMS_AT_ONCE) as pool:
        results = pool.map(lambda each: measure(each, jitprobe, folder, scratch), programs)
        (folder / "seconds.json").write_text(json.dumps(dict(zip(programs, results)), indent=1))
    shutil.rmtree(scratch)


if __name__ == "__main__":
    main()
