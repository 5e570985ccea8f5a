"""A CLIP from Transformers, up to its first scores of images against texts."""

import torch
from transformers import CLIPConfig, CLIPModel

model = CLIPModel(CLIPConfig()).to("cuda", torch.bfloat16).eval()
images = torch.randn(8, 3, 224, 224, device="cuda", dtype=torch.bfloat16)
with torch.inference_mode():
    output = model(input_ids=torch.randint(1000, (4, 20), device="cuda"), pixel_values=images)
print("ready", output.logits_per_image.argmax().item(), flush=True)
