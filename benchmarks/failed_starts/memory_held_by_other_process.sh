#!/usr/bin/env bash
# Report: https://github.com/erikguo/yolov3/issues/4
# Cause: Another process still holds nearly all of the GPU's memory, so the model's first allocation fails.
# Fix: End the process that holds the memory.
# Needs: gpu
set -euo pipefail
export PYTHONDONTWRITEBYTECODE=1 CUDA_CACHE_PATH=$PWD/cache
cat >earlier_job.py <<'PY'
import ctypes, os, sys, time
if os.fork():
    sys.exit()
cuda = ctypes.CDLL("libcuda.so.1")
context, block, free, total = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_size_t(), ctypes.c_size_t()
assert not (cuda.cuInit(0) or cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) or cuda.cuCtxSetCurrent(context))
assert not cuda.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total))
assert not cuda.cuMemAlloc_v2(ctypes.byref(block), ctypes.c_size_t(free.value - (2 << 30)))
os.write(1, b"ready")
os.close(1)
deadline = time.monotonic() + 120
while os.path.exists(f"/proc/{sys.argv[1]}/exe") and time.monotonic() < deadline:
    time.sleep(0.02)
PY
# The earlier job is no child of the launcher, and ends when the launcher does.
[[ ${FIXED:-} == 1 ]] || test "$(python3 earlier_job.py $$ </dev/null 2>earlier_job.log)" = ready
cat >train.py <<'PY'
import torch
weights = torch.zeros(1 << 30, device="cuda")
print(weights[:4])
PY
exec "$@" python3 train.py
