"""Figures from counts and errors."""

import math

import numpy as np

from scene_nodes.classes import CLASS_ID, UNLABELLED
from scene_nodes.learning.labelled.schemes import Scheme

LEAST_CLASS_SHARE = 0.001


def confusion(mask: np.ndarray, labels: np.ndarray, scheme: Scheme) -> np.ndarray:
    """Pixel counts, labels by rows. A train id counts as the first class that covers it; the last column is none."""
    size = len(scheme)
    to_scheme = np.full(256, size)
    for index, covered in reversed(list(enumerate(scheme.values()))):
        to_scheme[[CLASS_ID[name] for name in covered]] = index
    first_alike = np.array([list(scheme.values()).index(covered) for covered in scheme.values()])
    known = (labels < size) & (labels != UNLABELLED)
    pairs = first_alike[labels[known]] * (size + 1) + to_scheme[mask[known]]
    return np.bincount(pairs, minlength=size * (size + 1)).reshape(size, size + 1)


def class_ious(counts: np.ndarray, scheme: Scheme) -> dict[str, float]:
    """In percent, for the classes that hold at least a thousandth of the labelled pixels."""
    truth, right = counts.sum(1), np.diag(counts)
    ious = 100 * right / np.maximum(truth + counts.sum(0)[:-1] - right, 1)
    return {
        name: float(iou)
        for name, iou, pixels in zip(scheme, ious, truth, strict=True)
        if pixels and pixels >= LEAST_CLASS_SHARE * truth.sum()
    }


def precision_recall(scored: list[tuple[float, bool]], labels: int) -> tuple[np.ndarray, np.ndarray]:
    """The interpolated curve, from each detection's score and whether it was right."""
    right = np.cumsum([is_right for _, is_right in sorted(scored, key=lambda each: -each[0])])
    precision = right / np.arange(1, len(right) + 1)
    return np.maximum.accumulate(precision[::-1])[::-1], right / max(labels, 1)


def average_precision(scored: list[tuple[float, bool]], labels: int) -> float:
    precision, recall = precision_recall(scored, labels)
    return float(precision @ np.diff(recall, prepend=0)) if labels else math.nan


def distance_metrics(depths: np.ndarray, truths: np.ndarray) -> dict[str, float]:
    """The thesis's five."""
    errors = depths - truths
    return {
        "mae": float(np.abs(errors).mean()),
        "abs_rel": float((np.abs(errors) / truths).mean()),
        "sq_rel": float((errors**2 / truths).mean()),
        "rmse": math.sqrt((errors**2).mean()),
        "rmse_log": math.sqrt((np.log(depths / truths) ** 2).mean()),
    }


def angles_deg(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Between colours (n, 3)."""
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(first, second), axis=-1), (first * second).sum(-1)))
