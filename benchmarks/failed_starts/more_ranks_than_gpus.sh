#!/usr/bin/env bash
# Report: https://github.com/tatsu-lab/stanford_alpaca/issues/67
# Cause: torchrun starts more processes than the machine has GPUs, so the second rank selects a device that does not exist.
# Fix: Set --nproc_per_node to the number of GPUs.
# Needs: gpu
set -euo pipefail
export PYTHONDONTWRITEBYTECODE=1 CUDA_CACHE_PATH=$PWD/cache TMPDIR=$PWD NCCL_SOCKET_IFNAME=lo
ranks=2
[[ ${FIXED:-} != 1 ]] || ranks=1
port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
cat >train.py <<'PY'
import os, torch, torch.distributed as dist
torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
dist.init_process_group("nccl")
gradient = torch.ones(4, device="cuda")
dist.all_reduce(gradient)
print(gradient)
dist.destroy_process_group()
PY
exec "$@" python3 -m torch.distributed.run --nproc_per_node="$ranks" --master_addr=127.0.0.1 --master_port="$port" train.py
