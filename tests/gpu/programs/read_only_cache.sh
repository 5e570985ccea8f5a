#!/bin/sh
# Runs a command with a cache that it may not write to. Root may write anywhere, so it steps down.
set -eu
mkdir -p "$CUDA_CACHE_PATH"
chmod 555 "$CUDA_CACHE_PATH"
if [ "$(id -u)" -eq 0 ]; then
  exec setpriv --reuid=65534 --regid=65534 --clear-groups "$@"
fi
exec "$@"
