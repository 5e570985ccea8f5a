"""Targets that are built with a sanitizer behave as they do bare, and are recorded."""

import re
import shutil

import pytest
from harness import BUILD, FAKE, ROOT, execute

# The compiler, the sanitizer, and a fault that it finds.
SANITIZERS = [
    *(
        (compiler, *each)
        for compiler in ("g++", "clang++")
        for each in [
            ("address", "overflow"),
            ("thread", "race"),
            ("leak", "leak"),
            ("undefined", "undefined"),
        ]
    ),
    ("clang++", "memory", "uninitialised"),
    ("clang++", "safe-stack", None),
    ("clang++", "scudo", None),
    ("clang++", "hwaddress", None),
    ("clang++", "dataflow", None),
    ("clang++", "cfi", None),
]
EXTRA_FLAGS = {
    "hwaddress": ["-fsanitize-hwaddress-experimental-aliasing"],
    "dataflow": [f"-fsanitize-ignorelist={ROOT}/tests/targets/dataflow_abi.txt"],
    "cfi": ["-flto", "-fvisibility=hidden", "-fuse-ld=lld", "-fno-sanitize=cfi-icall"],
}


def build(folder, compiler, sanitizer):
    if shutil.which(compiler) is None:
        pytest.skip(f"needs {compiler}")
    nvtx = re.search(r"JITPROBE_NVTX_INCLUDE:PATH=(/.*)", (BUILD / "CMakeCache.txt").read_text())
    flags = [f"-fsanitize={sanitizer}", "-fno-exceptions", *EXTRA_FLAGS.get(sanitizer, [])]
    flags += ["-isystem", nvtx[1]] if nvtx else []
    source = ROOT / "tests/targets/sanitised.cpp"
    result = execute(compiler, *flags, source, FAKE / "libcuda.so.1", "-o", folder / "sanitised")
    assert result.returncode == 0, result.stderr
    # Older sanitizers cannot cope with the address randomisation of newer kernels.
    return ["setarch", "-R", folder / "sanitised"]


def verdicts(stderr):
    return re.findall(r"SUMMARY: \w+: [a-z0-9 -]+|runtime error: [a-z ]+", stderr)


@pytest.mark.parametrize(("compiler", "sanitizer", "fault"), SANITIZERS)
def test_a_sanitised_target_behaves_as_it_does_bare(fake, compiler, sanitizer, fault):
    command = [*build(fake.folder, compiler, sanitizer), fake.ptx(compile_ms=5)]
    variables = {"CUDA_CACHE_DISABLE": 1}
    sources = ["loader", "both"] if (BUILD / "libjitprobe_cupti.so").exists() else ["loader"]
    for arguments in [[], [fault]] if fault else [[]]:
        bare = execute(*command, *arguments, env=fake.env(**variables))
        assert bool(verdicts(bare.stderr)) == bool(arguments), bare.stderr
        for source in sources:
            run = fake.run_command([*command, *arguments], ["-q", "--source", source], **variables)
            assert (run.status, run.stdout) == (bare.returncode, bare.stdout), run.stderr
            assert verdicts(run.stderr) == verdicts(bare.stderr)
            assert arguments or run.stderr == bare.stderr
            assert ("jit", "kernel.ptx") in run.report.blamed
            assert run.report.seconds("library-load") > 0
