"""How well maps of 256 levels match their masks."""

from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

BETA_SQUARED = 0.3


class Measures(NamedTuple):
    f: float  # of the images' mean precision and recall, at the one threshold that is best for them all
    mean_absolute_error: float
    area_under_roc: float


def as_levels(chances: np.ndarray) -> np.ndarray:
    return (255 * chances).round().astype(np.uint8)


def measure(maps: Iterable[np.ndarray], masks: Iterable[np.ndarray]) -> Measures:
    """Each map is bytes, of its boolean mask's size."""
    pairs = zip(masks, maps, strict=True)
    counts = np.array(
        [cv2.calcHist([mask.view(np.uint8), levels], [0, 1], None, [2, 256], [0, 2, 0, 256]) for mask, levels in pairs],
        float,
    )
    wrong, right = counts[..., ::-1].cumsum(2).transpose(1, 0, 2)  # as the threshold falls
    recalls, false_rates = (each / each[:, -1:].clip(1) for each in (right, wrong))
    precision, recall = (right / (right + wrong).clip(1)).mean(0), recalls.mean(0)
    f = (1 + BETA_SQUARED) * precision * recall / (BETA_SQUARED * precision + recall).clip(1e-9)
    errors = (counts * np.abs(np.linspace(0, 1, 256) - [[0], [1]])).sum((1, 2)) / counts.sum((1, 2))
    areas = (np.diff(false_rates, prepend=0) * (recalls - np.diff(recalls, prepend=0) / 2)).sum(1)
    return Measures(float(f.max()), float(errors.mean()), float(areas.mean()))
