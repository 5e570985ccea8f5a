"""Runs a command while this process holds the lock on the cache's index."""

import fcntl
import os
import subprocess
import sys
from pathlib import Path

cache = Path(os.environ["CUDA_CACHE_PATH"])
cache.mkdir(parents=True, exist_ok=True)
with open(cache / "index", "a", encoding="ascii") as index:
    fcntl.lockf(index, fcntl.LOCK_EX)
    sys.exit(subprocess.call(sys.argv[1:]))
