#!/usr/bin/env bash
# Report: https://github.com/pytorch/pytorch/issues/59146
# Cause: A killed build left its lock file in PyTorch's extension cache, and the next start waits for it for ever.
# Fix: Delete the lock file.
# Needs: nothing
set -euo pipefail
export PYTHONDONTWRITEBYTECODE=1 TORCH_EXTENSIONS_DIR=$PWD/torch_extensions
mkdir -p torch_extensions/voxel_backend
touch -d yesterday torch_extensions/voxel_backend/lock
[[ ${FIXED:-} != 1 ]] || rm torch_extensions/voxel_backend/lock
echo 'extern "C" int voxel_count(int side) { return side * side * side; }' >voxel.cpp
cat >train.py <<'PY'
from torch.utils.cpp_extension import load
load("voxel_backend", ["voxel.cpp"], is_python_module=False)
print("backend loaded")
PY
exec "$@" python3 train.py
