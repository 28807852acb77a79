"""Train the classifier of regions on a user's things, with the choices that Buzzelli found to matter."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from scene_nodes.geometry.boxes import iou
from scene_nodes.learning.recognition.classifier import FORMAT, as_onnx, fit, narrow_classifier
from scene_nodes.learning.recognition.contexts import (
    are_apart,
    as_other_cameras,
    cut_contexts,
    jittered_boxes,
    patches_at,
)
from scene_nodes.recognition.classifier import PatchClassifier
from scene_nodes.recognition.patches import MARGIN, SIDE, cut_squares, normalise
from scene_nodes.recognition.things import BATCH as REGIONS_AT_ONCE
from scene_nodes.recognition.things import best_classes

BATCH, BACKGROUND_SHARE, SHIFT, TURN = 64, 0.4, 0.08, 0.1
HITTING_IOU, MISSING_IOU = 0.5, 0.2
MOST_HITS, MOST_MISSES = 8, 30_000  # of a picture; of them all


@dataclass(frozen=True)
class Choices:
    """The first five are the rows of the thesis's table."""

    background: bool = True
    proposals: bool = True
    shifts: bool = True
    balanced_and_normalised: bool = True
    weighted_by_overlap: bool = False
    other_cameras: bool = True

    def scaled(self, planes: np.ndarray) -> np.ndarray:
        return normalise(planes) if self.balanced_and_normalised else planes / 64 - 2

    def planes(self, image: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        return self.scaled(cut_squares(image, boxes, SIDE, MARGIN))


class BoxedPicture(NamedTuple):
    image: np.ndarray
    label: int  # 0 is the background
    boxes: np.ndarray
    regions: np.ndarray

    def misses(self) -> np.ndarray:
        return are_apart(self.regions, self.boxes, MISSING_IOU)


class Contexts(NamedTuple):
    contexts: np.ndarray
    labels: np.ndarray
    overlaps: np.ndarray  # with a labelled box, and 1 for the background
    is_proposed: np.ndarray


def contexts_of(pictures: Iterable[BoxedPicture], count: int, random: np.random.Generator) -> Contexts:
    """`count` is the number of pictures."""
    parts = []
    for each in pictures:
        overlaps = iou(each.regions, each.boxes).max(1, initial=0)
        hits = random.permutation(np.flatnonzero(overlaps >= HITTING_IOU))[:MOST_HITS]
        misses = random.permutation(each.regions[each.misses()])[: MOST_MISSES // count + 1]
        for boxes, label, overlap, is_proposed in (
            (each.boxes, each.label, 1.0, False),
            (each.regions[hits], each.label, overlaps[hits], True),
            (misses, 0, 1.0, False),
        ):
            columns = (np.broadcast_to(value, len(boxes)) for value in (label, overlap, is_proposed))
            parts.append((cut_contexts(each.image, boxes), *columns))
    return Contexts(*map(np.concatenate, zip(*parts, strict=True)))


def train_region_classifier(known: Contexts, steps: int, choices: Choices, random: np.random.Generator) -> bytes:
    torch.manual_seed(int(random.integers(2**31)))
    weights = ((choices.background | (known.labels > 0)) & (choices.proposals | ~known.is_proposed)).astype(float)
    if choices.balanced_and_normalised:
        shares = np.where(known.labels > 0, (1 - BACKGROUND_SHARE) / known.labels.max(), BACKGROUND_SHARE)
        weights *= shares / np.bincount(known.labels, weights)[known.labels].clip(1)
    cumulative = np.cumsum(weights)

    def draw() -> tuple[np.ndarray, ...]:
        chosen = np.searchsorted(cumulative, cumulative[-1] * random.random(BATCH))
        boxes = jittered_boxes(np.full(BATCH, SHIFT * choices.shifts), random)
        planes = patches_at(known.contexts[chosen], boxes, random.normal(0, TURN * choices.other_cameras, BATCH))
        planes = as_other_cameras(planes, random, 0.2) if choices.other_cameras else planes
        worth = known.overlaps[chosen] if choices.weighted_by_overlap else np.ones(BATCH)
        return choices.scaled(planes), known.labels[chosen], worth.astype(np.float32)

    def loss(logits: Tensor, labels: Tensor, worth: Tensor) -> Tensor:
        return (worth * nn.functional.cross_entropy(logits, labels, reduction="none", label_smoothing=0.02)).mean()

    return as_onnx(
        fit(narrow_classifier(int(known.labels.max()) + 1, pooled=True), steps, draw, loss), SIDE, SIDE, FORMAT
    )


def tuned_threshold(model: bytes, pictures: Iterable[BoxedPicture], choices: Choices) -> tuple[float, float]:
    """The least log odds that gives the best F1 on pictures that were held out, and that F1.

    A picture is named by its best region. Its other parts count again, as a picture with none of the other things.
    """
    network, answers, labelled = PatchClassifier(model, choices.planes, REGIONS_AT_ONCE), [], 0
    for each in pictures:
        labelled += each.label > 0
        if len(each.regions):
            classes, log_odds = best_classes(network.outputs(each.image, each.regions))
            if each.label:
                answers.append((log_odds.max(), classes[log_odds.argmax()] + 1 == each.label))
            if (is_stray := each.misses() & (classes + 1 != each.label)).any():
                answers.append((log_odds[is_stray].max(), False))
    if not any(is_right for _, is_right in answers):
        return np.inf, 0.0
    log_odds, is_right = np.array(sorted(answers, reverse=True)).T
    f1 = 2 * np.cumsum(is_right) / (labelled + np.arange(1, len(answers) + 1))
    last = int(f1.argmax())
    return float(log_odds[last : last + 2].mean()), float(f1[last])
