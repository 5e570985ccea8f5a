#!/usr/bin/env bash
# Report: https://github.com/pytorch/pytorch/issues/40403
# Cause: The parent starts CUDA and then forks a DataLoader worker whose data set uses CUDA too.
# Fix: Start the workers with the spawn method.
# Needs: gpu
set -euo pipefail
export PYTHONDONTWRITEBYTECODE=1 CUDA_CACHE_PATH=$PWD/cache
method=fork
[[ ${FIXED:-} != 1 ]] || method=spawn
cat >train.py <<PY
import torch

class Samples(torch.utils.data.Dataset):
    def __len__(self):
        return 2

    def __getitem__(self, index):
        return torch.ones(4).cuda().sum().item() + index

if __name__ == "__main__":
    torch.multiprocessing.set_start_method("$method")
    weights = torch.ones(4, device="cuda")
    for sample in torch.utils.data.DataLoader(Samples(), batch_size=None, num_workers=1):
        print(weights * sample)
PY
exec "$@" python3 train.py
