"""Python stacks, and what the reports of a cold and a warm start must say of each."""

from dataclasses import dataclass

from cases import check_healthy


@dataclass
class Stack:
    module: str
    title: str
    variable: str
    compiler: str

    def check(self, cold, warm):
        (finding,) = [
            f for f in cold["findings"] if f["title"].startswith(self.title + " compiles")
        ]
        assert finding["id"] == "runtime-compiler"
        assert self.variable in finding["fix"]
        assert self.compiler in {compile["compiler"] for compile in cold["runtime_compiles"]}
        assert warm.seconds("runtime-compile") < cold.seconds("runtime-compile")
        for report in (cold, warm):
            assert report["complete"]
            check_healthy(report)
            assert report.package(self.module)["import_seconds"] > 0.05
            assert all(process["sources"] == ["loader"] for process in report["processes"])


STACKS = {
    "pytorch": Stack("torch", "PyTorch", "PYTORCH_KERNEL_CACHE_PATH", "NVRTC"),
    "torch_compile": Stack("torch", "torch.compile", "TORCHINDUCTOR_CACHE_DIR", "ptxas"),
    "torch_extension": Stack("torch", "a PyTorch extension", "TORCH_EXTENSIONS_DIR", "nvcc"),
    "triton": Stack("triton", "Triton", "TRITON_CACHE_DIR", "ptxas"),
    "cupy": Stack("cupy", "CuPy", "CUPY_CACHE_DIR", "NVRTC"),
    "jax": Stack("jax", "JAX", "JAX_COMPILATION_CACHE_DIR", "ptxas"),
    "numba": Stack("numba", "Numba", "NUMBA_CACHE_DIR", "nvJitLink"),
}


def check_phases(report, printed):
    """For targets/phases.cpp. `printed` gives the seconds that the program measured."""
    phases = {phase["name"]: phase for phase in report["phases"]}
    for name, depth in {"model": 0, "kernels": 1, "data": 0, "parse": 1}.items():
        assert phases[name]["depth"] == depth
        assert (
            0 < printed(name) - 1e-6 <= phases[name]["seconds"] <= printed(f"around-{name}") + 1e-6
        )
    assert phases["model"]["thread"] == phases["kernels"]["thread"] != phases["data"]["thread"]
    compiling = report.seconds("jit-compile")
    assert compiling > 0.1
    for name, seconds in {
        "model": compiling,
        "kernels": compiling,
        "whole": compiling,
        "data": 0,
    }.items():
        (row,) = [row for row in phases[name]["ledger"] if row["category"] == "jit-compile"]
        assert abs(row["seconds"] - seconds) < 0.01
