"""Find a user's own things, by image search and by a classifier of regions."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logsumexp

from scene_nodes.geometry.boxes import share_inside
from scene_nodes.recognition.classifier import PatchClassifier
from scene_nodes.recognition.names import UNKNOWN
from scene_nodes.recognition.patches import square_planes
from scene_nodes.recognition.regions import propose_regions
from scene_nodes.recognition.search import Index
from scene_nodes.scene import Thing

KIND, BATCH = "custom", 16
SURE_SCORE = 0.5  # Each way of finding is scaled so that its own threshold scores this.
SURE_INLIERS, DOUBTFUL_INLIERS = 7, 6
CLEAR_LEAD = 1.2  # in odds, over any other thing at the same place
SAME_PLACE_SHARE, MOST_CANDIDATES = 0.5, 5


@dataclass(frozen=True)
class RegionClassifier:
    model: bytes  # ONNX, from a patch to the logits of the background and of each of `things`
    things: list[int]
    least_log_odds: float


@dataclass(frozen=True)
class Things:
    """What `scene-nodes recognise train` learns."""

    names: list[str]
    index: Index | None
    classifier: RegionClassifier | None = None


def best_classes(logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each region, the likeliest class after the background, counted from 0, and its log odds."""
    best, rest, rows = logits[:, 1:].argmax(1), logits.astype(float), np.arange(len(logits))
    rest[rows, best + 1] = -np.inf
    return best, logits[rows, best + 1] - logsumexp(rest, 1)


class ThingFinder:
    """For one thread at a time."""

    def __init__(self, things: Things) -> None:
        self._things = things
        self._network = things.classifier and PatchClassifier(things.classifier.model, square_planes, BATCH)
        self.find(np.random.default_rng(0).integers(256, size=(64, 64, 3), dtype=np.uint8))  # compiles the loops

    def find(self, picture: np.ndarray) -> list[Thing]:
        """The best come first."""
        rows = [*self._searched(picture), *self._classified(picture)]
        if not rows:
            return []
        scores, things, boxes = map(np.array, zip(*sorted(rows, key=lambda row: -row[0]), strict=True))
        inside, odds = share_inside(boxes, boxes), scores / (1 - scores).clip(1e-9)
        same_place, is_left, found = np.maximum(inside, inside.T) > SAME_PLACE_SHARE, np.ones(len(boxes), bool), []
        while is_left.any():
            best = is_left.argmax()
            here = same_place[best] & is_left
            rivals = here & (things != things[best]) & (CLEAR_LEAD * odds > odds[best])
            names = tuple(self._things.names[each] for each in dict.fromkeys(things[here]))
            is_sure, box = scores[best] >= SURE_SCORE and not rivals.any(), tuple(boxes[best].tolist())
            named = (names[0], ()) if is_sure else (UNKNOWN, names[:MOST_CANDIDATES])
            found.append(Thing(box, float(scores[best]), KIND, *named))
            is_left[here] = is_left[best] = False
        return found

    def _searched(self, picture: np.ndarray) -> list[tuple[float, int, np.ndarray]]:
        matches = self._things.index.search(picture) if self._things.index else []
        return [
            (each.inliers / (each.inliers + SURE_INLIERS), each.thing, each.box)
            for each in matches
            if each.inliers >= DOUBTFUL_INLIERS
        ]

    def _classified(self, picture: np.ndarray) -> list[tuple[float, int, np.ndarray]]:
        classifier = self._things.classifier
        if not classifier or not self._network or not len(regions := propose_regions(picture)):
            return []
        classes, log_odds = best_classes(self._network.outputs(picture, regions))
        # The classifier's odds grow far faster than its trustworthiness does.
        scores = expit((log_odds - classifier.least_log_odds) / 4)
        return [
            (scores[each], classifier.things[classes[each]], regions[each])
            for each in np.flatnonzero(scores >= SURE_SCORE)
        ]
