"""Bayesian optimisation with BoTorch, up to its first candidate."""

import torch
from botorch.acquisition import qLogExpectedImprovement
from botorch.models import SingleTaskGP
from botorch.optim import optimize_acqf

torch.manual_seed(0)
points = torch.rand(50, 4, dtype=torch.double, device="cuda")
values = points.sin().sum(1, keepdim=True)
improvement = qLogExpectedImprovement(SingleTaskGP(points, values), values.max())
bounds = torch.stack([points.min(0).values, points.max(0).values])
best, _ = optimize_acqf(improvement, bounds, 2, 4, 64, options={"maxiter": 5})
print("ready", best.tolist(), flush=True)
