#!/usr/bin/env bash
# Report: https://github.com/pytorch/pytorch/issues/49846
# Cause: The process group is told of two ranks but only rank 0 is started, so the rendezvous hangs.
# Fix: Start a process for every rank.
# Needs: nothing
set -euo pipefail
export PYTHONDONTWRITEBYTECODE=1 GLOO_SOCKET_IFNAME=lo
port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
cat >train.py <<PY
import sys, torch, torch.distributed as dist
dist.init_process_group("gloo", init_method="tcp://127.0.0.1:$port", rank=int(sys.argv[1]), world_size=2)
gradient = torch.ones(4)
dist.all_reduce(gradient)
print(gradient)
dist.destroy_process_group()
PY
[[ ${FIXED:-} != 1 ]] || (timeout 60 python3 train.py 1 </dev/null >rank1.log 2>&1 &)
exec "$@" python3 train.py 0
