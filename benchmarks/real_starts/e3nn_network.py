"""An equivariant network with e3nn, up to its first forces."""

import torch
from e3nn import o3

irreps = o3.Irreps("32x0e + 32x1o + 32x2e + 16x3o")
harmonics = o3.Irreps.spherical_harmonics(3)
layers = [o3.FullyConnectedTensorProduct(irreps, harmonics, irreps).cuda() for _ in range(4)]
positions = torch.randn(2000, 3, device="cuda", requires_grad=True)
for _ in range(3):
    features = irreps.randn(2000, -1, device="cuda")
    for layer in layers:
        features = layer(features, o3.spherical_harmonics(harmonics, positions, normalize=True))
    (forces,) = torch.autograd.grad(features[:, 0].sum(), positions)
print("ready", forces.norm().item(), flush=True)
