#!/usr/bin/env bash
# Report: https://github.com/tensorflow/tensorflow/issues/58681
# Cause: TensorFlow's XLA (a stand-in here) looks for nvvm/libdevice under a CUDA toolkit, and conda keeps libdevice.10.bc directly in the environment's lib folder.
# Fix: Copy the file to lib/nvvm/libdevice and name that lib folder in XLA_FLAGS=--xla_gpu_cuda_data_dir.
# Needs: gpu
set -euo pipefail
export PYTHONDONTWRITEBYTECODE=1 CUDA_CACHE_PATH=$PWD/cache XLA_FLAGS=
mkdir -p envs/tf/lib tensorflow empty
cp /usr/local/cuda/nvvm/libdevice/libdevice.10.bc envs/tf/lib
cat >tensorflow/__init__.py <<'PY'
import ctypes, os, sys
class InternalError(Exception): pass
def fit():
    cuda, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
    assert not (cuda.cuInit(0) or cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0))
    roots = [os.environ["XLA_FLAGS"].partition("--xla_gpu_cuda_data_dir=")[2] or "./cuda_sdk_lib", "/usr/local/cuda-11.2", "/usr/local/cuda", "."]
    folder = next((r + "/nvvm/libdevice" for r in roots if os.path.isdir(r + "/nvvm/libdevice")), ".")
    if folder == ".":
        print("W Can't find libdevice directory ${CUDA_DIR}/nvvm/libdevice. Searched:", *roots, sep="\n  ", file=sys.stderr)
    if not os.path.exists(folder + "/libdevice.10.bc"):
        raise InternalError(f"Graph execution error: libdevice not found at {folder}/libdevice.10.bc")
    print("linked", len(open(folder + "/libdevice.10.bc", "rb").read()), "bytes of bitcode")
PY
printf 'import tensorflow as tf\ntf.fit()\n' >mnist.py
if [[ ${FIXED:-} == 1 ]]; then
  install -D -t envs/tf/lib/nvvm/libdevice envs/tf/lib/libdevice.10.bc
  XLA_FLAGS=--xla_gpu_cuda_data_dir=$PWD/envs/tf/lib
fi
cat >machine.sh <<'SH'
mount -n --bind empty /usr/local/cuda/nvvm
exec "$@"
SH
exec unshare --mount bash -e machine.sh "$@" python3 mnist.py
