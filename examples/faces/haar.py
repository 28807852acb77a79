"""Haar features of a 19x19 window, and a cascade of votes on them."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import sparse

from scene_nodes.support.compiled import compiled

SIDE, CORNERS = 19, 9
LEAST_VARIANCE = 1.0
PATTERNS = ([[1, -1]], [[1], [-1]], [[1, -2, 1]], [[1], [-2], [1]], [[1, -1], [-1, 1]])  # of equal rectangles


def random_features(count: int, random: np.random.Generator) -> np.ndarray:
    """(count, CORNERS, 3): the row, column and weight of each point that a feature reads from the integral image."""
    every = [
        (number, top, left, high, wide)
        for number, (rows, columns) in enumerate(map(np.shape, PATTERNS))
        for high in range(1, SIDE // rows + 1)
        for wide in range(1, SIDE // columns + 1)
        for top, left in np.ndindex(SIDE + 1 - rows * high, SIDE + 1 - columns * wide)
    ]
    features = np.zeros((count, CORNERS, 3), np.int32)
    for feature, index in zip(features, random.choice(len(every), count, replace=False), strict=True):
        number, top, left, high, wide = every[index]
        weights = np.diff(np.diff(np.pad(PATTERNS[number], 1), axis=0), axis=1)
        rows, columns = np.nonzero(weights)
        feature[: len(rows)] = np.column_stack([top + rows * high, left + columns * wide, weights[rows, columns]])
    return features


def feature_values(features: np.ndarray, patches: np.ndarray) -> np.ndarray:
    """(features, patches), in each patch's standard deviations."""
    integrals = np.pad(patches.cumsum(1, np.float32).cumsum(2), ((0, 0), (1, 0), (1, 0))).reshape(len(patches), -1)
    places = np.repeat(np.arange(len(features)), CORNERS), (features[..., 0] * (SIDE + 1) + features[..., 1]).ravel()
    matrix = sparse.csr_matrix((features[..., 2].ravel(), places), (len(features), (SIDE + 1) ** 2), np.float32)
    return matrix @ integrals.T / np.sqrt(patches.var((1, 2)) + LEAST_VARIANCE).astype(np.float32)


@dataclass(frozen=True)
class Stump:
    """It adds its vote to a sum if its feature is at or above its threshold, and otherwise takes it away."""

    feature: np.ndarray
    threshold: float
    vote: float


def running_sums(stumps: list[Stump], patches: np.ndarray) -> np.ndarray:
    """(stumps, patches): the sum after each stump."""
    features, thresholds, votes = _columns(stumps)
    return np.where(feature_values(features, patches) >= thresholds[:, None], votes[:, None], -votes[:, None]).cumsum(0)


@dataclass(frozen=True)
class Cascade:
    stumps: list[Stump]
    checks: list[tuple[int, float]]  # After so many stumps, a window whose sum is under this is dropped.
    keeps_sum: bool  # Viola and Jones start a new sum after each check.

    def scan(self, image: np.ndarray, stride: int) -> tuple[np.ndarray, int]:
        """Which windows of a grey image hold a face, and how many features that took."""
        features, thresholds, votes = _columns(self.stumps)
        offsets = (features[..., 0] * (image.shape[1] + 1) + features[..., 1]).astype(np.uint32)
        ends, floors = map(np.array, zip(*self.checks, strict=True))
        stumps = offsets, features[..., 2].copy(), thresholds, votes
        return _scan(*cv2.integral2(image), stride, *stumps, ends, floors, self.keeps_sum)

    def accepts(self, patches: np.ndarray) -> np.ndarray:
        return self.scan(patches.reshape(-1, SIDE), SIDE)[0].ravel()

    def mean_features(self, patches: np.ndarray) -> float:
        return self.scan(patches.reshape(-1, SIDE), SIDE)[1] / len(patches)


def _columns(stumps: list[Stump]) -> tuple[np.ndarray, ...]:
    return tuple(np.array([getattr(each, name) for each in stumps]) for name in ("feature", "threshold", "vote"))


@compiled
def _scan(
    sums: np.ndarray,
    squares: np.ndarray,
    stride: int,
    offsets: np.ndarray,
    weights: np.ndarray,
    thresholds: np.ndarray,
    votes: np.ndarray,
    ends: np.ndarray,
    floors: np.ndarray,
    keeps_sum: bool,
) -> tuple[np.ndarray, int]:
    rows, columns = (sums.shape[0] - SIDE - 1) // stride + 1, (sums.shape[1] - SIDE - 1) // stride + 1
    found, deviations, flat, used = np.ones((rows, columns), np.bool_), np.empty(columns), sums.ravel(), 0
    for row in range(rows):
        top, bottom = row * stride, row * stride + SIDE
        for column in range(columns):
            left, right = np.uint64(column * stride), np.uint64(column * stride + SIDE)
            mean = (sums[bottom, right] - sums[bottom, left] - sums[top, right] + sums[top, left]) / SIDE**2
            power = (
                squares[bottom, right] - squares[bottom, left] - squares[top, right] + squares[top, left]
            ) / SIDE**2
            deviations[column] = np.sqrt(power - mean * mean + LEAST_VARIANCE)
        for column in range(columns):
            origin, start, total = np.uint64(top * sums.shape[1] + column * stride), 0, 0.0
            for check in range(len(ends)):
                for stump in range(np.uint64(start), np.uint64(ends[check])):
                    value = 0
                    for corner in range(CORNERS):
                        value += weights[stump, corner] * flat[origin + offsets[stump, corner]]
                    total += votes[stump] * (2 * (value >= thresholds[stump] * deviations[column]) - 1)
                start = ends[check]
                if total < floors[check]:
                    found[row, column] = False
                    break
                total *= keeps_sum
            used += start
    return found, used
