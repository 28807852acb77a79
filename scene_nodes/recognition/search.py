"""Desnoyer's image search: visual words rank the examples, and the inliers of a homography rerank the best."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
from scipy import sparse

from scene_nodes.geometry.boxes import clip_boxes

MOST_FEATURES, LEAST_CONTRAST = 1500, 0.02
RERANKED = 20
DISTINCT_RATIO = 0.85  # of the distances to an example's nearest feature and its next
MOST_MATCHES = 300
# How far two matches may differ and be of one thing: in radians, in log scale, and in the thing's size.
TURN_SLACK, SCALE_SLACK, PLACE_SLACK = 0.45, 0.45, 0.25
INLIER_SLACK = 0.035  # in the thing's size
LEAST_INLIERS, INLIERS_FOR_PERSPECTIVE, MOST_INSTANCES = 5, 15, 3
ROWS_AT_ONCE = 2048


class Features(NamedTuple):
    points: np.ndarray  # x, y, log size and angle
    descriptors: np.ndarray  # bytes


class Match(NamedTuple):
    thing: int
    box: np.ndarray
    inliers: int


def features_of(grey: np.ndarray, most: int = MOST_FEATURES, mask: np.ndarray | None = None) -> Features:
    """SIFT stands in for the thesis's SURF, which OpenCV's builds leave out."""
    points, descriptors = cv2.SIFT_create(most, contrastThreshold=LEAST_CONTRAST).detectAndCompute(grey, mask)
    rows = [(*each.pt, np.log(each.size), np.radians(each.angle)) for each in points]
    descriptors = descriptors if rows else np.zeros((0, 128))
    return Features(np.array(rows, np.float32).reshape(-1, 4), descriptors.astype(np.uint8))


def unit_vectors(descriptors: np.ndarray) -> np.ndarray:
    """RootSIFT, so that a dot product compares two."""
    return np.sqrt(descriptors / descriptors.sum(1, np.float32, keepdims=True).clip(1))


def nearest_words(vectors: np.ndarray, vocabulary: np.ndarray) -> np.ndarray:
    starts = range(0, max(len(vectors), 1), ROWS_AT_ONCE)
    return np.concatenate([(vectors[start : start + ROWS_AT_ONCE] @ vocabulary.T).argmax(1) for start in starts])


@dataclass(frozen=True)
class Index:
    """The features of all examples, one example after another."""

    vocabulary: np.ndarray
    points: np.ndarray
    descriptors: np.ndarray
    words: np.ndarray
    starts: np.ndarray  # of each example's features, and then their end
    sizes: np.ndarray  # each example's width and height
    things: np.ndarray  # each example's

    @cached_property
    def _weighted_examples(self) -> sparse.csr_matrix:
        """(examples, words): a product with a picture's words orders the examples by the cosine of tf-idf."""
        counts = sparse.csr_matrix(
            (np.ones(len(self.words)), self.words, self.starts), (len(self.things), len(self.vocabulary)), copy=True
        )
        counts.sum_duplicates()
        rarity = np.log((1 + len(self.things)) / (0.5 + counts.getnnz(0)))
        weighted = counts.sqrt().multiply(rarity)
        lengths = np.sqrt(np.asarray(weighted.power(2).sum(1)))
        return weighted.multiply(rarity).multiply(1 / lengths.clip(1e-9)).tocsr()

    def search(self, picture: np.ndarray) -> list[Match]:
        """Every place at which one of the best examples fits, with the most inliers first."""
        points, descriptors = features_of(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY))
        if len(points) < LEAST_INLIERS:
            return []
        vectors = unit_vectors(descriptors)
        counts = np.bincount(nearest_words(vectors, self.vocabulary), minlength=len(self.vocabulary))
        best = np.argsort(-(self._weighted_examples @ np.sqrt(counts)), kind="stable")[:RERANKED]
        found = [each for example in best for each in self._fits(example, points, vectors, picture.shape)]
        return sorted(found, key=lambda each: -each.inliers)

    def _fits(self, example: int, points: np.ndarray, vectors: np.ndarray, shape: tuple[int, ...]) -> list[Match]:
        own, size = slice(*self.starts[example : example + 2]), self.sizes[example]
        seen, known = _paired(vectors, unit_vectors(self.descriptors[own]))
        seen, known, found = points[seen], self.points[own][known], list[Match]()
        agree, scales = _agreeing(seen, known, size)
        while len(found) < MOST_INSTANCES and agree.sum(1).max(initial=0) >= LEAST_INLIERS:
            leader = agree.sum(1).argmax()
            group = agree[leader].copy()
            agree[group], agree[:, group] = False, False
            corners, inliers = _fitted(known[group, :2], seen[group, :2], size, scales[leader])
            if inliers < LEAST_INLIERS:
                break
            box = clip_boxes(np.hstack([corners.min(0), corners.max(0)]), shape[1], shape[0])
            found.append(Match(int(self.things[example]), box, inliers))
        return found


def _paired(seen: np.ndarray, known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The picture's features choose among the example's, so that a thing may show more than once."""
    likeness, rows = seen @ known.T, np.arange(len(seen))
    nearest = likeness.argmax(1)
    gaps = 1 - likeness[rows, nearest]
    likeness[rows, nearest] = -1
    ratios = gaps / (1 - likeness.max(1)).clip(1e-6)
    chosen = np.argsort(ratios)[: min((ratios < DISTINCT_RATIO**2).sum(), MOST_MATCHES)]
    return chosen, nearest[chosen]


def _agreeing(seen: np.ndarray, known: np.ndarray, size: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which pairs put the example in about the same pose, and each one's scale. RANSAC alone finds order in noise."""
    growth, turn = (seen[:, 2:] - known[:, 2:]).T
    to_middle = (size / 2 - known[:, :2]) @ (1, 1j)
    middles, scales = seen[:, :2] @ (1, 1j) + np.exp(growth + 1j * turn) * to_middle, np.exp(growth)
    agree = (np.abs(growth[:, None] - growth) < SCALE_SLACK) & (np.cos(turn[:, None] - turn) > np.cos(TURN_SLACK))
    return agree & (np.abs(middles[:, None] - middles) < PLACE_SLACK * size.max() * scales[:, None]), scales


def _fitted(known: np.ndarray, seen: np.ndarray, size: np.ndarray, scale: float) -> tuple[np.ndarray, int]:
    """The example's corners in the picture, and the number of different places that bear them out."""
    corners, slack = size * np.array([[0, 0], [1, 0], [1, 1], [0, 1.0]]), max(INLIER_SLACK * scale * size.max(), 2.0)
    homography, mask = cv2.findHomography(known, seen, cv2.RANSAC, slack, maxIters=200)
    if homography is None:
        return corners, 0
    known, seen = known[mask.ravel() > 0], seen[mask.ravel() > 0]
    inliers = min(len(np.unique(each.round() @ (1, 1j))) for each in (known, seen))
    if inliers < LEAST_INLIERS:
        return corners, 0
    warped = cv2.perspectiveTransform(corners[None], homography)[0].astype(np.float32)
    is_sound = cv2.isContourConvex(warped) and 0.4 < cv2.contourArea(warped, True) / (scale**2 * size.prod()) < 2.5
    if inliers >= INLIERS_FOR_PERSPECTIVE and is_sound:
        return warped, inliers
    # A few points in one part of the example fix only its turn, scale and place.
    line = np.polyfit(known @ (1, 1j), seen @ (1, 1j), 1)
    placed = np.polyval(line, corners @ (1, 1j))
    return np.column_stack([placed.real, placed.imag]), inliers
