"""A fully convolutional network that tells objects from their background. Only its decoder learns."""

from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from tqdm import trange

from scene_nodes.learning.network.dinov2 import CHANNELS, Dinov2
from scene_nodes.learning.network.encoders import mobilenet_v4
from scene_nodes.learning.network.layers import IMAGENET_MEAN_RGB, IMAGENET_STD_RGB, conv_block, conv_norm, enlarge
from scene_nodes.saliency.network import SCALE_PX

LEAST_CROP_SHARE = 0.7
WIDTHS = (64, 32, 16)  # at strides 16, 8 and 4
BATCH, RATE, WEIGHT_DECAY = 8, 4e-3, 0.05


class Backbone(nn.Module):
    """DINOv2 has one level only, so the two finer ones are an ImageNet MobileNet's."""

    def __init__(self) -> None:
        super().__init__()
        self.coarse, self.finer = Dinov2(), mobilenet_v4(pretrained=True).early
        self.mean, self.deviation = (255 * torch.tensor(each[::-1]) for each in (IMAGENET_MEAN_RGB, IMAGENET_STD_RGB))
        self.requires_grad_(False).eval()

    def forward(self, images: Tensor) -> list[Tensor]:
        """From BGR bytes (n, rows, columns, 3) to features at strides 16, 8 and 4."""
        bgr = ((images.float() - self.mean) / self.deviation).permute(0, 3, 1, 2)
        finest = self.finer[0](torch.cat(bgr.split(1, 1)[::-1], 1))
        return [self.coarse(bgr), self.finer[1](finest), finest]


class Decoder(nn.Module):
    def __init__(self, channels: tuple[int, ...] = (CHANNELS, 64, 32)) -> None:
        super().__init__()
        self.skips = nn.ModuleList(conv_norm(*pair) for pair in zip(channels, WIDTHS, strict=True))
        self.steps = nn.ModuleList(conv_block(*pair, 3) for pair in zip(WIDTHS, (*WIDTHS[1:], WIDTHS[-1]), strict=True))
        self.dropout, self.classifier = nn.Dropout2d(0.2), nn.Conv2d(WIDTHS[-1], 1, 3, padding=1)

    def forward(self, levels: list[Tensor]) -> Tensor:
        """The logit that each cell at stride 4 shows an object."""
        features = self.steps[0](self.skips[0](self.dropout(levels[0])).relu())
        for level in (1, 2):
            features = self.steps[level](enlarge(features, 2) + self.skips[level](levels[level]))
        return self.classifier(features)


class Crop(NamedTuple):
    levels: list[Tensor]  # in half precision, since every crop's are kept
    truth: Tensor


def crops_of(pairs: Iterable[tuple[np.ndarray, np.ndarray]], backbone: nn.Module, seed: int = 0) -> list[Crop]:
    """Two random crops of each image and mask, one of them mirrored. The backbone runs on each only once."""
    random, crops = np.random.default_rng(seed), []
    for image, mask in pairs:
        for direction in (1, -1):
            sides = (np.array(mask.shape) * random.uniform(LEAST_CROP_SHARE, 1, 2)).astype(int)
            top, left = random.integers(np.array(mask.shape) - sides + 1)
            part = np.s_[top : top + sides[0], left : left + sides[1]]
            pixels, truth = (
                torch.from_numpy(cv2.resize(each[part][:, ::direction], (side, side), interpolation=cv2.INTER_AREA))
                for each, side in ((image, SCALE_PX), (mask.astype(np.float32), SCALE_PX // 4))
            )
            crops.append(Crop([level.half() for level in backbone(pixels[None])], truth[None, None]))
    return crops


def train_decoder(crops: list[Crop], steps: int, seed: int = 0) -> Decoder:
    torch.manual_seed(seed)
    random, decoder = np.random.default_rng(seed), Decoder(tuple(level.shape[1] for level in crops[0].levels))
    optimiser = torch.optim.AdamW(decoder.parameters(), weight_decay=WEIGHT_DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, total_steps=steps, pct_start=0.1)
    for _ in trange(steps, desc="decoder", disable=None):
        drawn = [crops[index] for index in random.integers(len(crops), size=BATCH)]
        levels = [torch.cat(level).float() for level in zip(*(crop.levels for crop in drawn), strict=True)]
        logits, truth = decoder(levels), torch.cat([crop.truth for crop in drawn])
        optimiser.zero_grad()
        functional.binary_cross_entropy_with_logits(logits, truth).backward()
        optimiser.step()
        schedule.step()
    return decoder.eval()
