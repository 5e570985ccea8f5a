#!/usr/bin/env bash
# Report: https://github.com/pytorch/pytorch/issues/30664
# Cause: The environment holds the CPU-only build of PyTorch (a stand-in here), and the program asks for a CUDA tensor.
# Fix: Install the CUDA build of PyTorch in its place.
# Needs: gpu
set -euo pipefail
export PYTHONDONTWRITEBYTECODE=1 CUDA_CACHE_PATH=$PWD/cache
python3 -m venv --without-pip env
site=$(echo env/lib/python3.*/site-packages)
if [[ ${FIXED:-} == 1 ]]; then
  ln -s "$(python3 -c 'import sysconfig; print(sysconfig.get_path("purelib"))')"/* "$site"
else
  mkdir -p "$site"/torch/{lib,cuda} "$site/torch-2.11.0+cpu.dist-info"
  printf 'Metadata-Version: 2.1\nName: torch\nVersion: 2.11.0+cpu\n' >"$site/torch-2.11.0+cpu.dist-info/METADATA"
  printf '__version__ = "2.11.0+cpu"\ncuda = None\nhip = None\n' >"$site/torch/version.py"
  gcc -shared -fPIC -xc - -o "$site/torch/lib/libtorch_cpu.so" <<<'int has_cuda(void) { return 0; }'
  printf 'def _lazy_init():\n    raise AssertionError("Torch not compiled with CUDA enabled")\n' >"$site/torch/cuda/__init__.py"
  cat >"$site/torch/__init__.py" <<'PY'
import ctypes
from . import cuda, version
_core = ctypes.CDLL(__path__[0] + "/lib/libtorch_cpu.so")
def ones(count, device="cpu"):
    if device == "cuda" and not _core.has_cuda():
        cuda._lazy_init()
    return [1.0] * count
PY
fi
printf 'import torch\nprint(torch.ones(4, device="cuda"))\n' >demo.py
exec "$@" env/bin/python demo.py
