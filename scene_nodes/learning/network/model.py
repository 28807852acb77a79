"""The two-branch, shared-weight segmenter. `strong` is the same, with DINOv2's features added to the coarse branch."""

import copy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn

from scene_nodes.classes import CLASS_ID, CLASS_NAMES
from scene_nodes.learning.network import dinov2, heads
from scene_nodes.learning.network.encoders import ENCODERS, Encoder
from scene_nodes.learning.network.heads import Heads
from scene_nodes.learning.network.layers import (
    IMAGENET_MEAN_RGB,
    IMAGENET_STD_RGB,
    bottlenecks,
    conv_block,
    conv_norm,
    enlarge,
    separable_block,
    silent_conv_norm,
)
from scene_nodes.learning.network.seen_head import SeenHead
from scene_nodes.learning.network.slimming import factorise, narrow_stems

RARE_LOGIT = -4.0  # what is seldom there starts out unlikely
DEEPEST_BOTTLENECKS = (384, 384)
ADAPTER_WIDTH = 256


@dataclass(frozen=True)
class Architecture:
    encoder: str = "mobilenet_v4"
    branches: int = 2
    shared_weights: bool = True
    dinov2: bool = False
    slim: bool = False


class Features(NamedTuple):
    halved: Tensor  # the normalised image
    detail: Tensor  # at stride 4
    fine: Tensor  # at stride 8
    coarse: Tensor  # at stride 16
    deep: tuple[Tensor, ...]  # after each late stage

    def detached(self) -> "Features":
        halved, detail, fine, coarse = (each.detach() for each in self[:4])  # type: ignore[union-attr]
        return Features(halved, detail, fine, coarse, tuple(each.detach() for each in self.deep))


class Segmenter(nn.Module):
    def __init__(self, architecture: Architecture, pretrained: bool = False, dinov2_folder: Path | None = None) -> None:
        super().__init__()
        self.architecture = architecture
        # Both are learnt on training crops, and then scaled to hold on val's whole frames.
        self.depth_gain = self.sigma_gain = 1.0
        encoder = ENCODERS[architecture.encoder](pretrained)
        self.backbone, self.decoder = Backbone(encoder, architecture), Decoder(encoder, architecture.dinov2)
        self.seen = SeenHead(encoder)
        self.dinov2 = dinov2.Dinov2(dinov2_folder) if architecture.dinov2 else None
        if architecture.slim:
            self.make_slim()

    def make_slim(self) -> None:
        self.architecture = replace(self.architecture, slim=True)
        narrow_stems(self.backbone.stems())
        factorise(self)

    def forward(self, image: Tensor) -> Heads:
        """`image` is (N, 3, H, W), BGR from 0 to 255."""
        return self.decode(self.backbone(image))

    def decode(self, features: Features, tokens: Tensor | None = None) -> Heads:
        """`tokens` are DINOv2's, where the caller has them already."""
        if tokens is None and self.dinov2 is not None:
            tokens = self.dinov2(features.halved)
        class_logits, cues, bin_logits = self.decoder(features, tokens)
        return Heads(class_logits, cues, bin_logits, self.seen(features.fine, features.coarse, features.deep))


class Backbone(nn.Module):
    mean: Tensor
    gain: Tensor

    def __init__(self, encoder: Encoder, architecture: Architecture) -> None:
        super().__init__()
        self.coarse, self.late = encoder.early, encoder.late
        self.fine = _second_branch(encoder.early, architecture.shared_weights) if architecture.branches == 2 else None
        self.deep_channels = sum(encoder.channels[2:])
        self.deepest = bottlenecks(encoder.channels[-1], DEEPEST_BOTTLENECKS if encoder.late_stride > 1 else ())
        self.register_buffer("mean", 255 * torch.tensor(IMAGENET_MEAN_RGB[::-1]).view(1, 3, 1, 1))
        self.register_buffer("gain", 1 / (255 * torch.tensor(IMAGENET_STD_RGB[::-1]).view(1, 3, 1, 1)))
        _take_bgr(self.coarse)
        if self.fine is not None and not architecture.shared_weights:
            _take_bgr(self.fine)

    def stems(self) -> list[nn.Module]:
        """Each branch's layers up to stride 4."""
        return [branch[0] for branch in (self.coarse, self.fine) if branch is not None]

    def forward(self, image: Tensor) -> Features:
        image = (image - self.mean) * self.gain
        halved = nn.functional.avg_pool2d(image, 2)
        coarse_detail, coarse = _early_features(self.coarse, halved)
        if self.fine is None:
            detail, fine = enlarge(coarse_detail, 2), enlarge(coarse, 2)
        else:
            detail, fine = _early_features(self.fine, image)
        deep = [coarse]
        for stage in self.late:
            deep.append(stage(deep[-1]))
        return Features(halved, detail, fine, coarse, (*deep[1:-1], self.deepest(deep[-1])))


class Decoder(nn.Module):
    def __init__(self, encoder: Encoder, takes_tokens: bool) -> None:
        super().__init__()
        detail, early, *late = encoder.channels
        width, wide = encoder.decoder_width, encoder.decoder_width * 3 // 2
        self.late_stride = encoder.late_stride
        self.laterals = nn.ModuleList(conv_norm(channels, wide) for channels in late)
        self.mixers = nn.ModuleList(separable_block(wide, wide, 5) for _ in late)
        self.adapter = _Adapter(wide) if takes_tokens else None
        self.from_coarse, self.from_fine = conv_norm(early, wide), conv_norm(early, wide, 3, stride=2)
        self.context = nn.Sequential(conv_block(wide, wide, 3), *separable_block(wide, wide, 5)[:-1])
        self.narrow, self.fine_skip = conv_norm(wide, width), conv_norm(early, width)
        self.fuse = conv_block(width, width, 3)
        # Beside DINOv2 these cost little, so `strong` has more of them at the fine strides.
        self.deep_blocks = bottlenecks(wide, () if takes_tokens else (256, 256, 256))
        self.context_blocks = bottlenecks(wide, (256, 256, 256) if takes_tokens else (128,))
        self.object_blocks = bottlenecks(width, (128, 128) if takes_tokens else (32,))

        self.class_context, self.class_detail = conv_norm(width, 32), conv_norm(detail, 32)
        self.classify = nn.Sequential(separable_block(32, 32), nn.Conv2d(32, len(CLASS_NAMES), 1))
        self.object_features = nn.Sequential(separable_block(width, width, 5), separable_block(width, width))
        self.cues = nn.Conv2d(width, heads.CUE_CHANNELS, 1)
        self.bins = nn.Conv2d(width, heads.BINS, 1)
        self._start_with_an_empty_scene()

    def forward(self, features: Features, tokens: Tensor | None) -> tuple[Tensor, Tensor, Tensor]:
        context = self._deep_context(features.deep) + self.from_coarse(features.coarse) + self.from_fine(features.fine)
        if self.adapter is not None:
            context = context + self.adapter(tokens)
        context = context.relu()
        context = self.context_blocks((context + self.context(context)).relu())
        trunk = self.fuse((enlarge(self.narrow(context), 2) + self.fine_skip(features.fine)).relu())

        class_logits = self.classify(
            (enlarge(self.class_context(trunk), 2) + self.class_detail(features.detail)).relu()
        )
        objects = self.object_features(self.object_blocks(trunk))
        # Box edges in bf16 would be a percent coarse, and depth with them.
        with torch.autocast(objects.device.type, enabled=False):
            objects = objects.float()
            return class_logits, self.cues(objects), self.bins(objects)

    def _deep_context(self, deep: tuple[Tensor, ...]) -> Tensor:
        levels = [lateral(level) for lateral, level in zip(self.laterals, deep, strict=True)]
        context = levels.pop()
        for mixer in self.mixers:
            context = context.relu() if levels else self.deep_blocks(context.relu())
            context = enlarge(mixer(context), self.late_stride)
            context = context + levels.pop() if levels else context
        return context

    @torch.no_grad()
    def _start_with_an_empty_scene(self) -> None:
        classify, cue_bias = self.classify[1], self.cues.bias
        assert isinstance(classify, nn.Conv2d) and classify.bias is not None and cue_bias is not None
        classify.weight[CLASS_ID["unknown"]], classify.bias[CLASS_ID["unknown"]] = 0, RARE_LOGIT
        nn.init.normal_(self.cues.weight, std=0.01)
        cue_bias.zero_()
        cue_bias[heads.OBJECT_SCORES] = cue_bias[heads.SIGNAL_SCORES] = RARE_LOGIT


class _Adapter(nn.Sequential):
    """From DINOv2's tokens at stride 32 to the context at stride 16."""

    def __init__(self, channels: int) -> None:
        super().__init__(
            conv_block(dinov2.CHANNELS, ADAPTER_WIDTH),
            bottlenecks(ADAPTER_WIDTH, (192, 192)),
            silent_conv_norm(ADAPTER_WIDTH, 4 * channels),
            nn.PixelShuffle(2),
        )


def _early_features(stages: nn.ModuleList, image: Tensor) -> tuple[Tensor, Tensor]:
    detail = stages[0](image)
    return detail, stages[1](detail)


def _second_branch(stages: nn.ModuleList, shared: bool) -> nn.ModuleList:
    """A copy with batch-norm statistics of its own, which holds the very same parameters if `shared`."""
    return copy.deepcopy(stages, {id(parameter): parameter for parameter in stages.parameters()} if shared else {})


def _take_bgr(stages: nn.ModuleList) -> None:
    """Turn an RGB stem round once, so that no frame has to be."""
    first = next(module for module in stages.modules() if isinstance(module, nn.Conv2d))
    first.weight.data = first.weight.data.flip(1)
