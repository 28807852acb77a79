"""Geometry of [x0, y0, x1, y1] boxes, one to a row."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from scene_nodes.support.compiled import compiled, inlined


def boxes_of(things: Iterable[Any]) -> np.ndarray:
    """Of obstacles or labels."""
    return np.array([each.box for each in things], float).reshape(-1, 4)


def areas(boxes: np.ndarray) -> np.ndarray:
    return (boxes[:, 2] - boxes[:, 0]).clip(0) * (boxes[:, 3] - boxes[:, 1]).clip(0)


def iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Of every pair, (len(first), len(second))."""
    return _shares(np.array(first, float, order="C"), np.array(second, float, order="C"), 1.0)


def share_inside(inner: np.ndarray, outer: np.ndarray) -> np.ndarray:
    """The share of each inner box that lies in each outer box."""
    return _shares(np.array(inner, float, order="C"), np.array(outer, float, order="C"), 0.0)


@compiled
def _shares(first: np.ndarray, second: np.ndarray, second_counts: float) -> np.ndarray:
    shares = np.empty((len(first), len(second)))
    for row, column in np.ndindex(shares.shape):
        shared = shared_area(first[row], second[column])
        shares[row, column] = shared / max(area(first[row]) + second_counts * (area(second[column]) - shared), 1e-9)
    return shares


def seated_on(people: np.ndarray, mounts: np.ndarray) -> np.ndarray:
    """Whether each person's box is placed as if they sat on each two-wheeler's."""
    (x0, top, x1, feet), (left, saddle, right, wheels) = people.T[..., None], mounts.T
    mount_height, slack, middle = wheels - saddle, 0.15 * (x1 - x0), (x0 + x1) / 2
    return (
        (np.abs(middle - (left + right) / 2) < (right - left) / 2 + slack)
        & (saddle - 2.0 * mount_height < top)
        & (top < saddle - 0.1 * mount_height)
        & (saddle + 0.1 * mount_height < feet)
        & (feet < wheels + 0.1 * mount_height)
    )


def clip_boxes(boxes: np.ndarray, width: float, height: float) -> np.ndarray:
    return np.minimum(np.maximum(boxes, 0), (width, height, width, height))


def mirrored_boxes(boxes: np.ndarray, width: float) -> np.ndarray:
    return boxes[:, [2, 1, 0, 3]] * (-1, 1, -1, 1) + (width, 0, width, 0)


@inlined
def area(box: np.ndarray) -> float:
    """This and the two below are for compiled loops."""
    return (box[2] - box[0]) * (box[3] - box[1])


@inlined
def shared_area(first: np.ndarray, second: np.ndarray) -> float:
    width = min(first[2], second[2]) - max(first[0], second[0])
    return max(width, 0.0) * max(min(first[3], second[3]) - max(first[1], second[1]), 0.0)


@inlined
def overlap_of(first: np.ndarray, second: np.ndarray) -> float:
    shared = shared_area(first, second)
    return shared / (area(first) + area(second) - shared)


def distinct(boxes: np.ndarray, scores: np.ndarray, least_score: float, most_overlap: float) -> np.ndarray:
    """The places of the boxes that score enough and overlap no better one, best first."""
    order = np.argsort(-scores)[: np.count_nonzero(scores >= least_score)]
    return first_distinct(boxes, order, most_overlap, len(order))


@compiled
def first_distinct(boxes: np.ndarray, order: np.ndarray, most_overlap: float, most: int) -> np.ndarray:
    """Of the places in `order`, the first whose boxes overlap none that was kept before."""
    kept, count = np.empty(most, np.int64), 0
    for index in order:
        if count == most:
            break
        is_new = True
        for earlier in kept[:count]:
            is_new = is_new and overlap_of(boxes[earlier], boxes[index]) <= most_overlap
        if is_new:
            kept[count] = index
            count += 1
    return kept[:count]
