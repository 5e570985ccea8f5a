"""An image classifier from timm, set up as its own scripts do it, up to its first labels."""

import timm
import torch

torch.backends.cudnn.benchmark = True
model = timm.create_model("efficientnet_b0").cuda().eval().to(memory_format=torch.channels_last)
with torch.inference_mode(), torch.autocast("cuda"):
    labels = model(torch.rand(64, 3, 224, 224, device="cuda")).argmax(1)
print("ready", labels[0].item(), flush=True)
