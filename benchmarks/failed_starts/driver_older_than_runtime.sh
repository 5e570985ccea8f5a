#!/usr/bin/env bash
# Report: https://github.com/zai-org/ChatGLM3/issues/100
# Cause: The installed driver (a stand-in for 535, CUDA 12.2) is older than the CUDA runtime that PyTorch was built with.
# Fix: Update the driver.
# Needs: gpu
set -euo pipefail
export PYTHONDONTWRITEBYTECODE=1 CUDA_CACHE_PATH=$PWD/cache
printf 'import torch\nprint(torch.ones(4).cuda())\n' >chat.py
[[ ${FIXED:-} != 1 ]] || exec "$@" python3 chat.py
real=$(python3 -c 'import ctypes; ctypes.CDLL("libcuda.so.1"); print(next(m.split()[-1] for m in open("/proc/self/maps") if "/libcuda.so" in m))')
mkdir kept view
for file in "${real%/*}"/*; do [[ $file == */libcuda.so* ]] || ln -s "$PWD/kept/${file##*/}" view; done
gcc -shared -fPIC -Wl,-soname,libcuda.so.1,-Bsymbolic -xc - -o view/libcuda.so.535.183.01 <<'C'
#include <string.h>
int cuInit(unsigned flags) { return 0; }
int cuDriverGetVersion(int *version) { *version = 12020; return 0; }
int cuDeviceGetCount(int *count) { *count = 1; return 0; }
int cuGetProcAddress_v2(const char *name, void **entry, int version, long flags, int *missing) {
  *entry = !strcmp(name, "cuInit") ? (void *)cuInit : !strcmp(name, "cuDriverGetVersion") ? (void *)cuDriverGetVersion
         : !strcmp(name, "cuGetProcAddress") ? (void *)cuGetProcAddress_v2 : 0;
  if (missing) *missing = !*entry;
  return 0;
}
C
ln -s libcuda.so.535.183.01 view/libcuda.so.1
cat >machine.sh <<'SH'
mount -n --rbind "$1" kept; mount -n --bind view "$1"; shift
for file in /proc/driver/nvidia/version /sys/module/nvidia/version; do
  { copy=$(mktemp -p .) && sed -E 's/[0-9]{3}\.[0-9]+\.[0-9]+/535.183.01/' "$file" >"$copy" && mount -n --bind "$copy" "$file"; } 2>/dev/null || true
done
exec "$@"
SH
export LD_LIBRARY_PATH=${real%/*}${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
exec unshare --mount bash -e machine.sh "${real%/*}" "$@" python3 chat.py
