"""Train a recogniser with no colour jitter, freeze it, and train the estimator to make tinted crops recognisable."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional
from tqdm import trange

from scene_nodes.camera.illuminant import BRIGHTEST, SIDE, network_input
from scene_nodes.learning.illuminant.networks import Estimator, Recogniser

BATCH, RATE, WEIGHT_DECAY = 48, 6e-3, 0.05
LEAST_CROP_SHARE = 0.45
TINT_DEVIATION, TINT_LIMITS = 0.3, (0.3, 1.7)
SATURATIONS = (0.45, 1.1)  # A raw sensor's colours are paler than a finished picture's.
SMOOTHING = 0.1  # It keeps the recogniser's loss from being flat around the right colours.


def random_crops(pictures: Tensor, chosen: Tensor) -> Tensor:
    """From bytes (n, 3, rows, columns) to crops from 0 to 1. Half are mirrored."""
    sides = _uniform(LEAST_CROP_SHARE, 1, len(chosen), 2)
    centres = (1 - sides) * _uniform(-1, 1, len(chosen), 2)
    sides[:, 0] *= torch.randn(len(chosen)).sign()
    grid = functional.affine_grid(
        torch.cat([sides.diag_embed(), centres[..., None]], 2), [len(chosen), 3, SIDE, SIDE], align_corners=False
    )
    return functional.grid_sample(pictures[chosen] / 255, grid, padding_mode="border", align_corners=False)


def random_tints(count: int) -> Tensor:
    return (1 + TINT_DEVIATION * torch.randn(count, 3, 1, 1)).clamp(*TINT_LIMITS)


def as_a_camera_sees(crops: Tensor, tints: Tensor) -> Tensor:
    """With another saturation and exposure. What was blown out stays so, or it would give the tint away."""
    grey, count = crops.mean(1, keepdim=True), len(crops)
    paler = grey + _uniform(*SATURATIONS, count, 1, 1, 1) * (crops - grey)
    lit = paler * (tints / tints.amax(1, keepdim=True) * _uniform(0.6, 1.2, count, 1, 1, 1))
    return (255 * torch.maximum(lit, crops.amax(1, keepdim=True) >= BRIGHTEST).clamp(0, 1)).round() / 255


def estimated_tints(estimator: Estimator, seen: Tensor) -> Tensor:
    planes, means = map(torch.from_numpy, network_input(seen.numpy()))
    logs = means[..., None, None] + estimator(planes.contiguous(memory_format=torch.channels_last))
    return (logs - logs.mean(1, keepdim=True)).exp()


def train_recogniser(pictures: Tensor, steps: int) -> Recogniser:
    recogniser = Recogniser(len(pictures))
    _fit(recogniser, lambda chosen: recogniser(random_crops(pictures, chosen)), len(pictures), steps)
    return recogniser.requires_grad_(False)


def train_estimator(pictures: Tensor, recogniser: Recogniser, steps: int) -> Estimator:
    """The tints reach no loss: all that the estimator is told is how well the recogniser did."""
    estimator = Estimator()

    def recognised(chosen: Tensor) -> Tensor:
        crops, tints = random_crops(pictures, chosen), random_tints(len(chosen))
        tints /= tints.prod(1, keepdim=True) ** (1 / 3)
        gains = estimated_tints(estimator, as_a_camera_sees(crops, tints))
        return recogniser((crops * (tints / gains)).clamp(max=1))

    _fit(estimator, recognised, len(pictures), steps)
    return estimator


def _fit(model: nn.Module, logits_of: Callable[[Tensor], Tensor], pictures: int, steps: int) -> None:
    model.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=WEIGHT_DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, total_steps=steps, pct_start=0.1)
    for _ in trange(steps, desc=type(model).__name__.lower(), disable=None):
        chosen = torch.randint(pictures, (BATCH,))
        optimiser.zero_grad()
        functional.cross_entropy(logits_of(chosen), chosen, label_smoothing=SMOOTHING).backward()
        optimiser.step()
        schedule.step()
    model.eval()


def _uniform(low: float, high: float, *shape: int) -> Tensor:
    return torch.empty(shape).uniform_(low, high)
