#!/usr/bin/env bash
# Report: https://github.com/SYSTRAN/faster-whisper/issues/1182
# Cause: CTranslate2 (a stand-in here) bundles only cuDNN's front library, whose first call fails because its parts lie in a pip package's folder that the loader does not search.
# Fix: Add the nvidia/cudnn/lib folder of site-packages to LD_LIBRARY_PATH.
# Needs: gpu
set -euo pipefail
export PYTHONDONTWRITEBYTECODE=1 CUDA_CACHE_PATH=$PWD/cache
ulimit -c 0
nvidia=$(python3 -c 'import sysconfig; print(sysconfig.get_path("purelib"))')/nvidia
mkdir ctranslate2.libs
cp "$nvidia/cudnn/lib/libcudnn.so.9" ctranslate2.libs
gcc -shared -fPIC -xc - -Lctranslate2.libs -l:libcudnn.so.9 -Wl,-rpath,"\$ORIGIN" -o ctranslate2.libs/libctranslate2.so.4 <<'C'
int cudnnCreate(void **), cudnnCreateTensorDescriptor(void **);
int encode(void) { void *input, *handle; return cudnnCreateTensorDescriptor(&input) || cudnnCreate(&handle); }
C
printf 'import ctypes\nif ctypes.CDLL("./ctranslate2.libs/libctranslate2.so.4").encode():\n    raise RuntimeError("cuDNN failed")\nprint("encoder ready")\n' >transcribe.py
if [[ ${FIXED:-} == 1 ]]; then
  export LD_LIBRARY_PATH=$nvidia/cudnn/lib:$nvidia/cu13/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
  exec "$@" python3 transcribe.py
fi
# A system-wide cuDNN, which the report's machine did not have, is hidden.
cat >machine.sh <<'SH'
locate='import ctypes; ctypes.CDLL("libcudnn_ops.so.9"); print(next(m.split()[-1] for m in open("/proc/self/maps") if "/libcudnn_ops" in m))'
for n in 1 2 3; do
  library=$(python3 -c "$locate" 2>/dev/null) || break
  mkdir "kept$n" "view$n"
  mount -n --rbind "${library%/*}" "kept$n"
  ln -s "$PWD/kept$n"/* "view$n"
  rm "view$n"/libcudnn*
  mount -n --bind "view$n" "${library%/*}"
done
exec "$@"
SH
exec unshare --mount bash -e machine.sh "$@" python3 transcribe.py
