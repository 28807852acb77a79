"""Signals that were found and rightly named, in a set that gives names."""

from dataclasses import dataclass

import numpy as np

from scene_nodes.geometry.boxes import boxes_of
from scene_nodes.learning.evaluation.matching import Rules, match
from scene_nodes.learning.labelled.objects import LabelledObject
from scene_nodes.recognition.names import UNKNOWN
from scene_nodes.scene import Signal


@dataclass
class NamingResult:
    """Labels of every size count. An `unknown` is a miss, and no false alarm."""

    labels: int = 0
    named: int = 0
    right: int = 0
    misnamed: int = 0
    reds_called_green: int = 0

    def add(self, found: list[Signal], labels: list[LabelledObject]) -> None:
        found, kinds = [each for each in found if each.name != UNKNOWN], labels[0].kinds if labels else ()
        matches = match(boxes_of(found), np.array([each.score for each in found]), labels, kinds, Rules(0))
        pairs = [(label.name, found[index].name) for index, label in matches.right if label.name]
        self.labels += sum(bool(each.name) for each in labels)
        self.named += len(pairs) + len(matches.wrong)
        self.right += sum(truth == name for truth, name in pairs)
        self.misnamed += sum(truth != name for truth, name in pairs)
        self.reds_called_green += pairs.count(("red", "green"))

    def figures(self) -> dict[str, float]:
        return vars(self) | {"f1": 2 * self.right / max(self.labels + self.named, 1)}
