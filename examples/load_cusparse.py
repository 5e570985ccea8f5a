"""Loads the stand-in for cuSPARSE that make-shadowed-library builds, as `import torch` would."""

import ctypes

ctypes.CDLL("wheel/libcusparse.so.12")
print("loaded")
