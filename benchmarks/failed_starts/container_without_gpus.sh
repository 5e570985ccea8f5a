#!/usr/bin/env bash
# Report: https://github.com/NVIDIA/nvidia-docker/issues/1071
# Cause: The container was started without GPU access, so it has neither the driver's libraries nor the device files.
# Fix: Start the container with --gpus all.
# Needs: gpu
set -euo pipefail
export PYTHONDONTWRITEBYTECODE=1 CUDA_CACHE_PATH=$PWD/cache
printf 'import torch\nprint(torch.nn.Linear(4, 4).cuda().weight.device)\n' >main.py
[[ ${FIXED:-} != 1 ]] || exec "$@" python3 main.py
cat >container.sh <<'SH'
locate='import ctypes; ctypes.CDLL("libcuda.so.1"); print(next(m.split()[-1] for m in open("/proc/self/maps") if "/libcuda.so" in m))'
for n in 1 2 3; do
  library=$(python3 -c "$locate" 2>/dev/null) || break
  mkdir "kept$n" "view$n"
  mount -n --rbind "${library%/*}" "kept$n"
  ln -s "$PWD/kept$n"/* "view$n"
  rm -f "view$n"/libcuda.so* "view$n"/libnvidia-*
  mount -n --bind "view$n" "${library%/*}"
done
mkdir dev
mount -n -t tmpfs -o mode=755 tmpfs dev
find /dev -mindepth 1 -maxdepth 1 ! -type d ! -name 'nvidia*' -exec cp -a -t dev {} +
for folder in pts shm; do mkdir "dev/$folder"; [[ ! -d /dev/$folder ]] || mount -n --rbind "/dev/$folder" "dev/$folder"; done
mount -n --rbind dev /dev
exec "$@"
SH
exec unshare --mount bash -e container.sh "$@" python3 main.py
