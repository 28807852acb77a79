"""The gated people detector."""

from dataclasses import dataclass

import numpy as np

from scene_nodes.geometry.boxes import clip_boxes
from scene_nodes.people.evidence import Evidence, SceneLayout
from scene_nodes.people.gate import Gate
from scene_nodes.people.grouping import LEAST_MARGIN, group_hits
from scene_nodes.people.hog import SparseHog
from scene_nodes.people.windows import windows_of
from scene_nodes.scatat.search import adaptive_search

ODDS_PER_MARGIN = 1.5  # A window's log odds of firing rise by this for each unit of its ranking score.
LEAST_SCORE, MOST_SCORE = 0.3, 0.7  # HOG alone is never as sure as the network can be.


@dataclass(frozen=True)
class People:
    boxes: np.ndarray
    scores: np.ndarray
    windows_left: int = 0  # The deadline cut off this many windows.

    @classmethod
    def nobody(cls) -> "People":
        return cls(np.empty((0, 4)), np.empty(0))


class PeopleDetector:
    """For one camera. With no gate it is the dense detector."""

    def __init__(self, gate: Gate | None) -> None:
        self.gate, self._hog = gate, SparseHog()
        self._previous_image: np.ndarray | None = None

    @property
    def needs_layout(self) -> bool:
        return self.gate is not None and self.gate.needs_layout

    def detect(self, image: np.ndarray, layout: SceneLayout | None = None, budget_ms: float | None = None) -> People:
        return self.search(self.prepare(image), layout, budget_ms)

    def prepare(self, image: np.ndarray, first_scale: float = 1.0, halved: np.ndarray | None = None) -> Evidence:
        """Do what needs no layout. `first_scale` leaves out the finest levels of an image that was enlarged."""
        windows = windows_of(image.shape[1], image.shape[0], first_scale)
        evidence, self._previous_image = Evidence(image, windows, None, self._previous_image, halved), image
        for work in self.gate.image_work if self.gate and len(windows) else ():
            evidence.shared(work)
        return evidence

    def search(self, evidence: Evidence, layout: SceneLayout | None, budget_ms: float | None) -> People:
        evidence.layout, image, windows = layout, evidence.image, evidence.windows
        passed = self.gate.passed(evidence) if self.gate and len(windows) else windows.every
        if not len(passed):
            return People.nobody()
        self._hog.start(image, windows)
        boxes, scores, left = windows.people[passed], np.full(len(passed), -np.inf), 0

        def examine(batch: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            scores[batch] = self._hog.scores(passed[batch])
            return np.flatnonzero(group_hits(boxes, scores)[2]), batch[scores[batch] > LEAST_MARGIN]

        if self.gate is None or budget_ms is None:
            # Windows near a hit share its tiles, so with no deadline a search would cost more than it saves.
            scores[:] = self._hog.scores(passed)
        else:
            ranks = self.gate.ranking.scores(evidence, passed).astype(float)
            odds = np.exp(ODDS_PER_MARGIN * (ranks - ranks.max()))
            budget = self.gate.windows_within(budget_ms, len(windows))
            left = adaptive_search(boxes, odds, np.ones(len(passed)), float(budget), examine)
        people, margins, _ = group_hits(boxes, scores)
        confidence = LEAST_SCORE + (MOST_SCORE - LEAST_SCORE) * np.tanh((margins - LEAST_MARGIN) / 2)
        return People(clip_boxes(people, image.shape[1], image.shape[0]), confidence, left)
