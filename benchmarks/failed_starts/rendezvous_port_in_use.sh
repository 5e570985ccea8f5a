#!/usr/bin/env bash
# Report: https://github.com/NVIDIA/Megatron-LM/issues/343
# Cause: Another job already listens on MASTER_PORT, so rank 0 cannot open the rendezvous store.
# Fix: Choose another MASTER_PORT.
# Needs: gpu
set -euo pipefail
export PYTHONDONTWRITEBYTECODE=1 CUDA_CACHE_PATH=$PWD/cache NCCL_SOCKET_IFNAME=lo
cat >other_job.py <<'PY'
import os, socket, sys, time
if os.fork():
    sys.exit()
server = socket.create_server(("127.0.0.1", 0))
os.write(1, b"%d" % server.getsockname()[1])
os.close(1)
deadline = time.monotonic() + 120
while os.path.exists(f"/proc/{sys.argv[1]}/exe") and time.monotonic() < deadline:
    time.sleep(0.05)
PY
# The other job is no child of the launcher, and ends when the launcher does.
port=$(python3 other_job.py $$ </dev/null 2>other_job.log)
[[ ${FIXED:-} != 1 ]] || port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
export MASTER_ADDR=127.0.0.1 MASTER_PORT=$port RANK=0 WORLD_SIZE=1
cat >pretrain.py <<'PY'
import torch, torch.distributed as dist
torch.cuda.set_device(0)
dist.init_process_group("nccl")
gradient = torch.ones(4, device="cuda")
dist.all_reduce(gradient)
print(gradient)
dist.destroy_process_group()
PY
exec "$@" python3 pretrain.py
