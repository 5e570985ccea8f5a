"""A Faster R-CNN from torchvision, with cuDNN's benchmark mode, on images of three sizes."""

import torch
from torchvision.models.detection import fasterrcnn_resnet50_fpn

torch.backends.cudnn.benchmark = True
model = fasterrcnn_resnet50_fpn(weights_backbone=None).cuda().eval()
with torch.inference_mode():
    for width in (640, 720, 800):
        (found,) = model([torch.rand(3, 480, width, device="cuda")])
print("ready", len(found["boxes"]), flush=True)
