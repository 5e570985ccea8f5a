#!/usr/bin/env bash
# Report: https://github.com/pytorch/pytorch/issues/49081
# Cause: The container has the GPU's device files but not /dev/nvidia-uvm, so CUDA's start fails with an unknown error and the program takes the CPU.
# Fix: Create /dev/nvidia-uvm and /dev/nvidia-uvm-tools on the host and pass them to the container.
# Needs: gpu
set -euo pipefail
export PYTHONDONTWRITEBYTECODE=1 CUDA_CACHE_PATH=$PWD/cache
cat >infer.py <<'PY'
import torch
device = "cuda" if torch.cuda.is_available() else "cpu"
print(torch.ones(4, device=device) * 2)
PY
[[ ${FIXED:-} != 1 ]] || exec "$@" python3 infer.py
cat >container.sh <<'SH'
mkdir dev
mount -n -t tmpfs -o mode=755 tmpfs dev
find /dev -mindepth 1 -maxdepth 1 ! -type d ! -name 'nvidia-uvm*' -exec cp -a -t dev {} +
[[ ! -d /dev/nvidia-caps ]] || cp -a /dev/nvidia-caps dev
for folder in pts shm; do mkdir "dev/$folder"; [[ ! -d /dev/$folder ]] || mount -n --rbind "/dev/$folder" "dev/$folder"; done
# Read-only, or the driver, running as root, would create the missing files itself.
mount -n -o remount,bind,ro dev
mount -n --rbind dev /dev
exec "$@"
SH
exec unshare --mount bash -e container.sh "$@" python3 infer.py
