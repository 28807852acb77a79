"""AdaBoost, as Viola and Jones use it."""

from collections.abc import Iterator

import numpy as np

from examples.faces.haar import Stump, feature_values
from scene_nodes.support.compiled import compiled

LEVELS, SIGMAS = 256, 4.0  # A feature's thresholds lie evenly, within so many standard deviations of zero.
FEATURES_AT_ONCE = 500
SLACK = 1e-6  # A floor lies this far under the sum that sets it, so that rounding drops nothing.


class Booster:
    def __init__(self, features: np.ndarray, faces: np.ndarray, others: np.ndarray) -> None:
        self.faces, self.others, self._features = faces, others, features
        patches, steps, levels = np.concatenate([faces, others]), [], []
        for first in range(0, len(features), FEATURES_AT_ONCE):
            values = feature_values(features[first : first + FEATURES_AT_ONCE], patches)
            steps.append(2 * SIGMAS * values.std(1) / LEVELS)
            levels.append((values / steps[-1][:, None] + LEVELS // 2).clip(0, LEVELS - 1).astype(np.uint8))
        self._steps, self._levels = np.concatenate(steps), np.concatenate(levels)

    def stumps(self, faces: np.ndarray, others: np.ndarray) -> Iterator[Stump]:
        """One for each round, without end. The arguments are masks of the patches to learn from."""
        levels = self._levels.compress(np.concatenate([faces, others]), axis=1)
        counts = np.array([faces.sum(), others.sum()])
        signs, weights = np.repeat([1, -1], counts), np.repeat(1 / counts, counts)
        while True:
            weights /= weights.sum()
            feature, level, edge = _best_split(levels, weights * signs)
            vote = float(np.arctanh(np.clip(edge, -0.9999, 0.9999)))
            weights *= np.exp(-vote * signs * np.where(levels[feature] >= level, 1, -1))
            yield Stump(self._features[feature], float((level - LEVELS // 2) * self._steps[feature]), vote)


@compiled
def _best_split(levels: np.ndarray, signed_weights: np.ndarray) -> tuple[int, int, float]:
    """The feature and the level to split at, and the weight that this gets right less what it gets wrong."""
    best, total = (0, 0, 0.0), signed_weights.sum()
    for feature in range(len(levels)):
        histogram, edge = np.zeros(LEVELS), total
        for patch in range(levels.shape[1]):
            histogram[levels[feature, patch]] += signed_weights[patch]
        for level in range(1, LEVELS):
            edge -= 2 * histogram[level - 1]
            if abs(edge) > abs(best[2]):
                best = (feature, level, edge)
    return best


def floor_that_misses(sums: np.ndarray, share: float) -> float:
    """The highest that drops no more than `share` of these."""
    return float(np.sort(sums)[int(share * len(sums))]) - SLACK
