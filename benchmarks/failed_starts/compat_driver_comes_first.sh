#!/usr/bin/env bash
# Report: https://github.com/VIAME/VIAME/pull/276
# Cause: The image puts its forward-compatibility libcuda (a stand-in here) before the host's, and it does not match the newer kernel module, which gives error 803.
# Fix: Take the compat folder out of LD_LIBRARY_PATH.
# Needs: gpu
set -euo pipefail
export PYTHONDONTWRITEBYTECODE=1 CUDA_CACHE_PATH=$PWD/cache
mkdir -p cuda/compat
gcc -shared -fPIC -Wl,-soname,libcuda.so.1,-Bsymbolic -xc - -o cuda/compat/libcuda.so.580.65.06 <<'C'
#include <string.h>
int cuInit(unsigned flags) { return 803; }
int cuDriverGetVersion(int *version) { *version = 13000; return 0; }
static int not_initialized(void) { return 3; }
int cuGetProcAddress_v2(const char *name, void **entry, int version, long flags, int *missing) {
  *entry = !strcmp(name, "cuInit") ? (void *)cuInit : !strcmp(name, "cuDriverGetVersion") ? (void *)cuDriverGetVersion
         : !strcmp(name, "cuGetProcAddress") ? (void *)cuGetProcAddress_v2 : (void *)not_initialized;
  if (missing) *missing = 0;
  return 0;
}
C
ln -s libcuda.so.580.65.06 cuda/compat/libcuda.so.1
[[ ${FIXED:-} == 1 ]] || export LD_LIBRARY_PATH=$PWD/cuda/compat${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
cat >serve.py <<'PY'
import torch
torch.cuda.set_device(0)
print(torch.ones(4, device="cuda"))
PY
exec "$@" python3 serve.py
