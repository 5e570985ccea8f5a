#!/usr/bin/env bash
# Report: https://github.com/sgl-project/sglang/issues/1067
# Cause: The runtime image has no C compiler, which Triton needs to build its launcher before the first kernel.
# Fix: Use an image that has gcc.
# Needs: gpu
set -euo pipefail
export PYTHONDONTWRITEBYTECODE=1 CUDA_CACHE_PATH=$PWD/cache TRITON_HOME=$PWD TRITON_CACHE_DIR=$PWD/triton_cache
cat >serve.py <<'PY'
import torch, triton, triton.language as tl

@triton.jit
def double(values, COUNT: tl.constexpr):
    places = values + tl.arange(0, COUNT)
    tl.store(places, tl.load(places) * 2)

values = torch.ones(16, device="cuda")
double[(1,)](values, COUNT=16)
print(values)
PY
if [[ ${FIXED:-} != 1 ]]; then
  unset CC
  IFS=: read -ra folders <<<"$PATH"
  for n in "${!folders[@]}"; do
    [[ -x ${folders[n]}/gcc || -x ${folders[n]}/clang ]] || continue
    mkdir "bin$n"
    ln -s "${folders[n]}"/* "bin$n"
    rm -f "bin$n"/{cc,c++,*gcc*,*g++*,clang*}
    folders[n]=$PWD/bin$n
  done
  PATH=$(IFS=:; echo "${folders[*]}")
fi
exec "$@" python3 serve.py
