"""A segmentation network under Lightning, with spawned workers, up to its first training step."""

import lightning
import torch
from torchvision.models.segmentation import lraspp_mobilenet_v3_large


class Segmenter(lightning.LightningModule):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.network = lraspp_mobilenet_v3_large(weights_backbone=None, num_classes=4)

    def training_step(self, batch: list[torch.Tensor]) -> torch.Tensor:
        return torch.nn.functional.cross_entropy(self.network(batch[0])["out"], batch[1])

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.SGD(self.parameters())


if __name__ == "__main__":
    images = torch.utils.data.TensorDataset(
        torch.rand(32, 3, 128, 128), torch.randint(4, (32, 128, 128))
    )
    loader = torch.utils.data.DataLoader(images, 8, num_workers=3, multiprocessing_context="spawn")
    trainer = lightning.Trainer(
        max_steps=1, logger=False, enable_checkpointing=False, enable_progress_bar=False
    )
    trainer.fit(Segmenter(), loader)
    print("ready", flush=True)
