"""Compiles an empty kernel with the libnvrtc that is named, and exits with NVRTC's result."""

import ctypes
import sys

nvrtc, program = ctypes.CDLL(sys.argv[1]), ctypes.c_void_p()
nvrtc.nvrtcCreateProgram(ctypes.byref(program), b"__global__ void k() {}", b"k", 0, None, None)
sys.exit(nvrtc.nvrtcCompileProgram(program, 0, None))
