"""An evaluation with TorchMetrics, up to its first accuracy."""

import torch
from torchmetrics.classification import MulticlassAccuracy

accuracy = MulticlassAccuracy(num_classes=100).cuda()
scores = torch.randn(50000, 100, device="cuda")
print("ready", accuracy(scores, torch.randint(100, (50000,), device="cuda")).item(), flush=True)
