"""Python starts with one planted activity each: starts.py CASE [fixed|prepare], in an empty folder.

The line that the report must name ends in "# planted". "fixed" applies a fix that needs a change
of code, and "prepare" writes the files that the case reads.
"""

import contextlib
import gc
import os
import sys
import time

IS_FIXED = sys.argv[2:] == ["fixed"]
IS_PREPARING = sys.argv[2:] == ["prepare"]


@contextlib.contextmanager
def timed():
    start = time.monotonic()
    yield
    print("planted", time.monotonic() - start, flush=True)


def started_torch():
    import torch

    torch.ones(4, device="cuda").sum().item()
    return torch


def drop_from_memory(path):
    with open(path, "rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def pins_a_pool():
    torch = started_torch()
    sizes = [1 << 21] if IS_FIXED else [1 << 26] * 16
    with timed():
        return [torch.empty(size, pin_memory=True) for size in sizes]  # planted


def fills_layers():
    torch = started_torch()
    with timed(), torch.device("cuda" if IS_FIXED else "cpu"):
        layers = [torch.nn.Linear(8192, 8192) for _ in range(8)]  # planted
    torch.nn.Sequential(*layers).cuda()


def small_llama():
    from transformers import LlamaConfig, LlamaForCausalLM

    sizes = {"hidden_size": 2048, "intermediate_size": 4096, "num_hidden_layers": 6}
    return LlamaForCausalLM, LlamaConfig(num_attention_heads=16, **sizes)


def builds_a_language_model():
    torch = started_torch()
    model_class, config = small_llama()
    with timed(), torch.device("cuda" if IS_FIXED else "cpu"):
        model = model_class(config)  # planted
    model.cuda()(torch.ones(1, 8, dtype=torch.long, device="cuda")).logits.sum().item()


def loads_a_language_model():
    torch = started_torch()
    model_class, config = small_llama()
    if IS_PREPARING:
        with torch.device("cuda"):
            model_class(config).save_pretrained("model")
        return drop_from_memory("model/model.safetensors")
    with timed():
        model = model_class.from_pretrained("model").cuda()  # planted
    model(torch.ones(1, 8, dtype=torch.long, device="cuda")).logits.sum().item()


def copies_a_mapped_file():
    size = 3 << 30
    if IS_PREPARING:
        with open("weights.bin", "wb") as file:
            file.writelines([os.urandom(1 << 20)] * (size >> 20))
        return drop_from_memory("weights.bin")
    weights = started_torch().from_file("weights.bin", size=size // 4)
    with timed():
        weights.cuda()  # planted


def collects_in_a_loop():
    torch = started_torch()
    gc.disable()
    vocabulary = [[str(number)] for number in range(2_000_000)]
    values = torch.ones(len(vocabulary), device="cuda").mul_(2)
    if IS_FIXED:
        gc.freeze()
    with timed():
        for _ in range(16):
            gc.collect()  # planted
            with torch.cuda.graph(torch.cuda.CUDAGraph()):
                values.mul_(2)


def captures_many_graphs():
    torch = started_torch()
    values = torch.ones(64, device="cuda").neg_()
    graphs = [torch.cuda.CUDAGraph() for _ in range(1 if IS_FIXED else 100)]
    with torch.cuda.stream(torch.cuda.Stream()), timed():
        for graph in graphs:
            steps = [graph.capture_begin, *[values.neg_] * 2000, graph.capture_end]
            for step in steps:
                step()  # planted


def scaling_kernel():
    global tl
    import triton
    import triton.language as tl

    @triton.jit
    def scale(values, size, FACTOR: tl.constexpr, BLOCK: tl.constexpr):
        at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
        tl.store(values + at, tl.load(values + at, at < size) * FACTOR, at < size)

    return triton, scale


def tunes_in_triton():
    values = started_torch().ones(1 << 22, device="cuda")
    triton, scale = scaling_kernel()
    configs = [triton.Config({"BLOCK": block}) for block in (256, 512, 1024, 2048)]
    tuned = triton.autotune(configs, key=["size"])(scale)
    scale[(1,)](values, 16, FACTOR=1, BLOCK=128)
    with timed():
        for size in (1 << bits for bits in range(16, 22)):
            tuned[lambda meta: (size // meta["BLOCK"],)](values, size, FACTOR=1)  # planted


def recompiles_in_triton():
    values = started_torch().ones(1024, device="cuda")
    _, scale = scaling_kernel()
    with timed():
        for factor in range(1, 40):
            scale[(1,)](values, 1024, FACTOR=1 if IS_FIXED else factor, BLOCK=1024)  # planted


def benchmarks_in_cudnn():
    torch = started_torch()
    torch.backends.cudnn.benchmark = not (IS_FIXED or IS_PREPARING)
    with torch.device("cuda"):
        layers = [torch.nn.Conv2d(32 * n, 32 * n + 32, 1 + n % 2 * 2) for n in range(1, 9)]
        model, images = torch.nn.Sequential(*layers).half(), torch.ones(32, 32, 64, 64).half()
    with timed():
        model(images).sum().item()  # planted


def compiles_with_torch():
    torch = started_torch()
    import torch._inductor.compile_fx

    gc.disable()
    with torch.device("cuda"):
        layer = torch.nn.TransformerEncoderLayer(256, 4, 512, batch_first=True)
        model, tokens = torch.nn.TransformerEncoder(layer, 3), torch.ones(4, 32, 256)
    model(tokens).sum().backward()
    compiled = torch.compile(lambda tokens: model(tokens).sum())
    with timed():
        compiled(tokens).backward()  # planted


def started_jax():
    import jax

    jax.device_put(1).block_until_ready()
    return jax


def compiles_with_jax():
    import numpy

    jax = started_jax()

    def network(values):
        for depth in range(40):
            values = jax.nn.softmax(jax.numpy.tanh(values * depth)[:, :-1]).cumsum(axis=1)
        return values

    values = jax.device_put(numpy.ones((64, 512)))
    with timed():
        jax.jit(network)(values).block_until_ready()  # planted


def recompiles_in_jax():
    import numpy

    jax = started_jax()
    step = jax.jit(lambda values: jax.nn.softmax(values).cumsum())
    with timed():
        for length in range(100, 116):
            step(numpy.ones(128 if IS_FIXED else length)).block_until_ready()  # planted


def imports_from_source():
    with timed():
        import torch  # planted
    torch.ones(4, device="cuda").sum().item()


def finds_an_old_lock():
    started_torch()
    from torch.utils.cpp_extension import load

    if IS_PREPARING:
        os.mkdir("build")
        with open("empty.cpp", "w"), open("build/lock", "w"):
            return
    load("empty", "empty.cpp", build_directory="build", is_python_module=False)  # planted


def misses_a_rank():
    torch = started_torch()
    meeting = {
        "init_method": "tcp://127.0.0.1:29611",
        "rank": 0,
        "world_size": 1 if IS_FIXED else 2,
    }
    torch.distributed.init_process_group("gloo", **meeting)  # planted


def has_a_slow_rank():
    torch = started_torch()
    torch.distributed.init_process_group("gloo")
    if torch.distributed.get_rank() == 1 and not IS_FIXED:
        with timed():
            sum(range(250_000_000))  # planted
    torch.distributed.barrier()
    torch.ones(1 << 22).cuda().cos().sum().item()


def trains():
    torch = started_torch()
    weights, batch = torch.ones(2048, 2048, device="cuda"), torch.ones(2048, 2048)
    start, end = torch.cuda.Event(True), torch.cuda.Event(True)
    stop = time.monotonic() + 4
    while time.monotonic() < stop:
        start.record()
        (batch.pin_memory().cuda() @ weights).sum().item()
        end.record()
        end.synchronize()
        start.elapsed_time(end)


globals()[sys.argv[1]]()
