"""A compiled transformer layer, and an operator that PyTorch builds with NVRTC."""

import torch

layer = torch.nn.TransformerEncoderLayer(256, 4, batch_first=True, device="cuda")
batch = torch.randn(8, 64, 256, device="cuda")
torch.compile(layer)(batch).sum().backward()
print("ready", torch.special.bessel_j0(batch).sum().item(), flush=True)
