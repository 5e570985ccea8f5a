#!/usr/bin/env bash
# Report: https://github.com/ztxz16/fastllm/issues/102
# Cause: The conda environment's older libstdc++ (a stand-in here) is loaded first through an RPATH, and lacks the GLIBCXX_3.4.30 that a library built with the system's compiler needs.
# Fix: Put a newer libstdc++ into the environment.
# Needs: nothing
set -euo pipefail
export PYTHONDONTWRITEBYTECODE=1
lib=$PWD/miniconda3/envs/llm/lib
site=$lib/python3.12/site-packages
mkdir -p "$site"/{tokenizer,fastllm_pytools}
printf '%s {};\n' GLIBCXX_3.4{,.{1..29}} CXXABI_1.3{,.{1..13}} >versions.map
gcc -shared -fPIC -Wl,-soname,libstdc++.so.6,--version-script=versions.map -xc - -o "$lib/libstdc++.so.6.0.29" <<<'int unused;'
ln -s libstdc++.so.6.0.29 "$lib/libstdc++.so.6"
g++ -shared -fPIC -Wl,--no-as-needed,--disable-new-dtags,-rpath,"\$ORIGIN/../../.." -xc++ - -o "$site/tokenizer/_native.so" <<<'int vocabulary;'
g++ -shared -fPIC -xc++ - -o "$site/fastllm_pytools/libfastllm_tools.so" <<'CPP'
#include <condition_variable>
void wait_for_request(std::condition_variable &queue, std::unique_lock<std::mutex> &lock) { queue.wait(lock); }
CPP
printf 'import ctypes\nnative = ctypes.CDLL(__path__[0] + "/_native.so")\n' >"$site/tokenizer/__init__.py"
printf 'import ctypes\nnative = ctypes.CDLL(__path__[0] + "/libfastllm_tools.so")\n' >"$site/fastllm_pytools/__init__.py"
[[ ${FIXED:-} != 1 ]] || cp --remove-destination "$(g++ -print-file-name=libstdc++.so.6)" "$lib/libstdc++.so.6"
printf 'import tokenizer\nimport fastllm_pytools\nprint("engine loaded")\n' >chat.py
export PYTHONPATH=$site${PYTHONPATH:+:$PYTHONPATH}
exec "$@" python3 chat.py
