#!/usr/bin/env bash
# Report: https://github.com/thuml/Autoformer/issues/25
# Cause: The launch script sets CUDA_VISIBLE_DEVICES=1 on a machine with one GPU, so training silently runs on the CPU.
# Fix: Set CUDA_VISIBLE_DEVICES=0.
# Needs: gpu
set -euo pipefail
export PYTHONDONTWRITEBYTECODE=1 CUDA_CACHE_PATH=$PWD/cache
index=1
[[ ${FIXED:-} != 1 ]] || index=0
printf 'export CUDA_VISIBLE_DEVICES=%s\npython3 -u run.py\n' "$index" >experiment.sh
cat >run.py <<'PY'
import torch
device = "cuda" if torch.cuda.is_available() else "cpu"
weights = torch.ones(64, device=device, requires_grad=True)
loss = (weights * weights).sum()
loss.backward()
print(loss)
PY
exec "$@" bash experiment.sh
