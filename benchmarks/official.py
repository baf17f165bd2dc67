"""The paper's recipe, written plainly from its description, as the baseline for speed.

Pillow decodes each image and torchvision transforms it in a DataLoader, the network is torchvision's in
float32, the loss is O(n^3), and a head sees the encoder run again in every epoch. Where there was a choice,
the baseline has the faster one: its files are in memory, its workers outlive an epoch, and each head is
fitted at a single rate.
"""

import copy
import io
import math
from collections.abc import Callable, Iterable, Iterator, Sequence

import torch
from joblib import cpu_count
from PIL import Image
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset
from torchvision import models, transforms

from rnc.heads.base import Head
from rnc.store import Sample

Transform = Callable[[Image.Image], Tensor]
PRETRAINING_RATE = 0.5
_MOST_WORKERS = 16
_SCALED = [transforms.ToTensor(), transforms.Normalize([0.5] * 3, [0.5] * 3)]


def training_transform(size: int) -> Transform:
    return transforms.Compose(
        [
            transforms.RandomResizedCrop(size, scale=(0.2, 1)),
            transforms.RandomHorizontalFlip(),
            transforms.RandomApply([transforms.ColorJitter(0.4, 0.4, 0.4, 0.1)], p=0.8),
            transforms.RandomGrayscale(p=0.2),
            *_SCALED,
        ]
    )


def evaluation_transform(size: int) -> Transform:
    return transforms.Compose([transforms.Resize(size * 256 // 224), transforms.CenterCrop(size), *_SCALED])


class Views(Dataset):
    """Each frame, decoded once, as a list of `views` tensors [3, size, size] and its label [k]."""

    def __init__(self, frames: Sequence[Sample], transform: Transform, views: int = 1) -> None:
        self.frames, self.transform, self.views = frames, transform, views

    def __len__(self) -> int:
        return len(self.frames)

    def __getitem__(self, index: int) -> tuple[list[Tensor], Tensor]:
        frame = self.frames[index]
        image = Image.open(io.BytesIO(frame.data)).convert("RGB")
        return [self.transform(image) for _ in range(self.views)], torch.tensor(frame.label)


def loader(views: Views, batch_size: int, device: torch.device, *, training: bool = True) -> DataLoader:
    return DataLoader(
        views,
        batch_size,
        shuffle=training,
        drop_last=training,
        num_workers=min(cpu_count(), _MOST_WORKERS),
        persistent_workers=True,
        pin_memory=device.type == "cuda",
    )


def resnet18(device: torch.device) -> nn.Module:
    network = models.resnet18()
    network.fc = nn.Identity()
    return network.to(device)


def rnc_loss(features: Tensor, labels: Tensor, temperature: float = 2.0) -> Tensor:
    """Of `features` [batch, views, dim] and `labels` [batch, k].

    It has the costs of the authors' code: distances from every pair's difference, and one pass over all
    pairs for each positive.
    """
    points, labels = features.flatten(0, 1), labels.repeat_interleave(features.shape[1], 0)
    others = ~torch.eye(len(points), dtype=torch.bool, device=points.device)
    s = ((points[:, None] - points).norm(dim=2) / -temperature)[others].view(len(points), -1)
    d = (labels[:, None] - labels).abs().sum(2)[others].view_as(s)
    weights = s.exp()
    sums = [(weights * (d >= d_j[:, None]).to(s.dtype)).sum(1) for d_j in d.T]
    return (torch.stack(sums, 1).log() - s).mean()


def pretrain(encoder: nn.Module, batches: DataLoader, device: torch.device) -> Iterator[float]:
    """Yield the mean loss after each of 400 epochs."""
    optimiser = torch.optim.SGD(encoder.parameters(), PRETRAINING_RATE, momentum=0.9, weight_decay=1e-4)
    encoder.train()
    for _ in _cosine_epochs(optimiser, 400, final_share=0.001):
        total = 0.0
        for views, labels in batches:
            inputs = torch.cat([view.to(device, non_blocking=True) for view in views])
            features = encoder(inputs).unflatten(0, (len(views), -1)).transpose(0, 1)
            total += _step(optimiser, rnc_loss(features, labels.to(device, non_blocking=True)))
        yield total / len(batches)


def fit_head(
    head: Head,
    encoder: nn.Module,
    train: Iterable,
    val: Iterable,
    epochs: int,
    device: torch.device,
    rate: float = 0.05,
) -> Iterator[float]:
    """Yield the validation error after each epoch. At the end, `head` has the weights of the best."""
    optimiser = torch.optim.SGD(head.parameters(), rate, momentum=0.9)
    best, best_weights = math.inf, head.state_dict()
    encoder.eval()

    @torch.no_grad()
    def encoded(batches: Iterable) -> Iterator[tuple[Tensor, Tensor]]:
        for (view,), labels in batches:
            yield encoder(view.to(device, non_blocking=True)), labels.to(device, non_blocking=True).double()

    for _ in _cosine_epochs(optimiser, epochs, final_share=0.008):
        for features, labels in encoded(train):
            _step(optimiser, head.loss(head(features), labels).mean())
        with torch.no_grad():
            gaps = [head.predict(head(features)) - labels for features, labels in encoded(val)]
        if (error := torch.cat(gaps).abs().mean().item()) < best:
            best, best_weights = error, copy.deepcopy(head.state_dict())
        yield error
    head.load_state_dict(best_weights)


def _cosine_epochs(optimiser: torch.optim.SGD, epochs: int, final_share: float) -> Iterator[None]:
    final_rate = final_share * optimiser.defaults["lr"]
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, epochs, final_rate)
    for _ in range(epochs):
        yield
        schedule.step()


def _step(optimiser: torch.optim.SGD, loss: Tensor) -> float:
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
    return loss.item()
