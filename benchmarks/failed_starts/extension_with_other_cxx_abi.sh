#!/usr/bin/env bash
# Report: https://github.com/Dao-AILab/flash-attention/issues/853
# Cause: The flash-attn wheel (a stand-in here) was built with the other C++ string ABI than PyTorch, so a c10 symbol is undefined at import.
# Fix: Install the wheel whose cxx11abi tag matches PyTorch's.
# Needs: nothing
set -euo pipefail
export PYTHONDONTWRITEBYTECODE=1
abi=0
[[ ${FIXED:-} != 1 ]] || abi=1
read -r torch headers suffix < <(python3 -c 'import importlib.util as u, sysconfig as s
print(u.find_spec("torch").submodule_search_locations[0], s.get_path("include"), s.get_config_var("EXT_SUFFIX"))')
cat >module.cpp <<'CPP'
#include <Python.h>
#include <string>
namespace c10 {
struct SourceLocation { const char *function, *file; unsigned line; };
struct Error { Error(SourceLocation, std::string); void *state[64]; };
}
void check_head_size(int size) {
  if (size > 256) throw c10::Error({__func__, __FILE__, __LINE__}, "head too large");
}
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "flash_attn_2_cuda", nullptr, -1};
PyMODINIT_FUNC PyInit_flash_attn_2_cuda() { return PyModule_Create(&definition); }
CPP
mkdir -p packages/flash_attn
g++ -w -shared -fPIC -D_GLIBCXX_USE_CXX11_ABI="$abi" -I"$headers" module.cpp \
  -L"$torch/lib" -Wl,--no-as-needed -lc10 -o "packages/flash_attn_2_cuda$suffix"
printf 'import torch\nimport flash_attn_2_cuda\n' >packages/flash_attn/__init__.py
printf 'import flash_attn\nprint("attention kernels loaded")\n' >generate.py
export PYTHONPATH=$PWD/packages${PYTHONPATH:+:$PYTHONPATH}
exec "$@" python3 generate.py
