#!/usr/bin/env bash
# Report: https://github.com/JeffSHF/ColabDock/issues/28
# Cause: JAX was installed without its CUDA extra, so it has no GPU plug-in and computes on the CPU.
# Fix: Install JAX with the CUDA extra, which adds the plug-in packages.
# Needs: gpu
set -euo pipefail
export PYTHONDONTWRITEBYTECODE=1 CUDA_CACHE_PATH=$PWD/cache
unset JAX_PLATFORMS
python3 -m venv --without-pip env
site=$(echo env/lib/python3.*/site-packages)
ln -s "$(python3 -c 'import sysconfig; print(sysconfig.get_path("purelib"))')"/* "$site"
if [[ ${FIXED:-} != 1 ]]; then
  find "$site" -maxdepth 1 -type l \( -name 'jax_cuda*' -o -name jax_plugins -o -name 'nvidia*' \) -delete
fi
cat >dock.py <<'PY'
import jax.numpy as jnp
energy = (jnp.arange(1024.0) * 2).sum()
print(energy, energy.devices())
PY
exec "$@" env/bin/python dock.py
