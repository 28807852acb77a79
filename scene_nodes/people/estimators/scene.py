"""Where a person of a window's size can stand, by the class map and the ground plane."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from scene_nodes.classes import CLASS_ID, CLASS_NAMES, OBJECT_CLASSES, PEOPLE, UNLABELLED
from scene_nodes.people.estimators.sums import box_sums
from scene_nodes.people.evidence import Evidence
from scene_nodes.support.compiled import compiled

SHORTEST_PERSON, TALLEST_PERSON = 1.0, 2.0
FEET_SIGMA = 0.1  # A window misses the feet by this share of the person's height.
HORIZON_SIGMA = 0.02  # The ground under a person may tilt by this many radians, which moves their horizon.


def _class_integral(name: str, train_ids: list[int]) -> Callable[[Evidence], np.ndarray]:
    member = np.isin(np.arange(256), train_ids).astype(np.uint8)

    def integrate(evidence: Evidence) -> np.ndarray:
        assert evidence.layout is not None
        return cv2.integral(cv2.LUT(evidence.layout.classes, member))

    integrate.__name__ = f"{name}_integral"
    return integrate


def _ids(*names: str) -> list[int]:
    return [CLASS_ID[name] for name in names]


CLASS_GROUPS = {
    # Feet may be hidden behind another object, or lie where nothing was seen.
    "footing": _class_integral("footing", [*_ids("road", "sidewalk", "terrain", *OBJECT_CLASSES), UNLABELLED]),
    "upright": _class_integral(
        "upright", [*_ids(*(name for name in CLASS_NAMES if name not in ("road", "sky"))), UNLABELLED]
    ),
    "people": _class_integral("people", _ids(*PEOPLE)),
}


@dataclass(frozen=True)
class ClassShare:
    """The share of a part of the person's box that shows a group of classes."""

    group: str
    part: tuple[float, float, float, float]

    def __post_init__(self) -> None:
        object.__setattr__(self, "part", tuple(map(float, self.part)))
        if self.group not in CLASS_GROUPS or len(self.part) != 4 or not all(abs(edge) < 10 for edge in self.part):
            raise ValueError(f"the group must be one of {', '.join(CLASS_GROUPS)}, and the part four shares of the box")

    @property
    def needs(self) -> tuple[Callable[[Evidence], np.ndarray]]:
        return (CLASS_GROUPS[self.group],)

    def scores(self, evidence: Evidence, chosen: np.ndarray) -> np.ndarray:
        assert evidence.layout is not None
        sums, areas = box_sums(
            evidence.shared(*self.needs), evidence.windows.people, chosen, self.part, evidence.layout.cells_per_pixel
        )
        return sums / areas


@dataclass(frozen=True)
class GroundPlane:
    """Minus the standard deviations by which a window's feet miss the ground, for a child or an adult."""

    needs = ()

    def scores(self, evidence: Evidence, chosen: np.ndarray) -> np.ndarray:
        layout = evidence.layout
        assert layout is not None
        people, (firsts, rows) = evidence.windows.people, evidence.windows.rows
        ground = layout.horizon_row, layout.camera_height, layout.focal, layout.ground_covariance
        return _ground_fit(people, firsts, *ground).take(rows.take(chosen))  # The windows of a row score alike.


@compiled
def _ground_fit(
    people: np.ndarray, chosen: np.ndarray, horizon: float, camera_height: float, focal: float, covariance: np.ndarray
) -> np.ndarray:
    scores = np.empty(len(chosen))
    for index, window in enumerate(chosen):
        height, below_horizon = people[window, 3] - people[window, 1], people[window, 3] - horizon
        least, most = height * camera_height / TALLEST_PERSON, height * camera_height / SHORTEST_PERSON
        lever = height / TALLEST_PERSON
        variance = lever**2 * covariance[0, 0] - 2 * lever * focal * covariance[0, 1] + focal**2 * covariance[1, 1]
        variance += (FEET_SIGMA * height) ** 2 + (HORIZON_SIGMA * focal) ** 2
        scores[index] = -max(least - below_horizon, below_horizon - most, 0.0) / math.sqrt(variance)
    return scores
