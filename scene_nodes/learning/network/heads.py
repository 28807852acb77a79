"""What the network's raw outputs mean. Channels are axis 1 throughout."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from scene_nodes.classes import OBJECT_CLASSES
from scene_nodes.network import contract

BINS = 32
LOG_SPANS = (math.log(0.2), math.log(6.0))  # the first and last bin, in metres over the box's height
TYPICAL_EDGE_PX = 24.0

# `cues` starts as the contract's `objects` does. Other things have a score of their own, apart from road users',
# because most sets box road users alone and say nothing of the rest.
ROAD_USER_KINDS = slice(contract.KINDS.start, contract.KINDS.start + len(OBJECT_CLASSES))
THING_KINDS = slice(ROAD_USER_KINDS.stop, contract.KINDS.stop)
THING_SCORE = contract.OBJECT_CHANNELS
SIGNAL_SCORES = slice(THING_SCORE + 1, THING_SCORE + 1 + contract.SIGNAL_SCORES.stop)
SIGNAL_EDGES = slice(SIGNAL_SCORES.stop, SIGNAL_SCORES.stop + 4)
CUE_CHANNELS = SIGNAL_EDGES.stop
OBJECT_SCORES = slice(contract.SCORE, THING_SCORE + 1, THING_SCORE - contract.SCORE)  # those two alone


class Heads(NamedTuple):
    """Raw outputs, each (N, channels, rows, columns)."""

    class_logits: Tensor
    cues: Tensor
    bin_logits: Tensor
    seen_logits: Tensor


def edges_px(raw_edges: Tensor) -> Tensor:
    return TYPICAL_EDGE_PX * raw_edges.clamp(-5, 5).exp()


def chances(logits: Tensor) -> Tensor:
    """A softmax. ONNX Runtime's own is five times slower across channels."""
    odds = _odds(logits)
    return odds / odds.sum(1, keepdim=True)


def log_real_size(edges: Tensor, bin_logits: Tensor) -> tuple[Tensor, Tensor]:
    """The mean and standard deviation of log(real_size).

    Each cell's bins are in units of its own box's height. The head then learns how many metres a box
    spans, which no change of scale alters, where fixed bins would have to be learnt anew at every scale.
    """
    centres = torch.linspace(*LOG_SPANS, BINS, device=edges.device)
    powers = torch.stack([torch.ones_like(centres), centres, centres * centres])
    sums = (powers @ _odds(bin_logits).flatten(2)).reshape(edges.shape[0], 3, edges.shape[2], edges.shape[3])
    mean, mean_square = sums[:, 1:2] / sums[:, :1], sums[:, 2:] / sums[:, :1]
    return mean - (edges[:, 1:2] + edges[:, 3:4]).log(), (mean_square - mean * mean).clamp_min(1e-4).sqrt()


def _odds(logits: Tensor) -> Tensor:
    return logits.clamp(-60, 60).exp()
