"""Score people detectors on a labelled sequence, beside OpenCV's dense HOG."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from scene_nodes.classes import PEOPLE
from scene_nodes.frame import Frame
from scene_nodes.learning.evaluation.matching import Rules, match
from scene_nodes.learning.labelled.sets import read_examples
from scene_nodes.people.hog import opencv_people_model
from scene_nodes.people.windows import person_boxes
from scene_nodes.pipeline import Pipeline
from scene_nodes.settings import Settings

RULES = Rules(96, person_shaped=True)

Detector = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray, float]]  # an image to boxes, scores and milliseconds


@dataclass(frozen=True)
class Score:
    found: int
    false_alarms: int
    ms: float

    def beside(self, reference: "Score") -> dict[str, float]:
        return {
            "ms": self.ms,
            "speed-up": reference.ms / self.ms,
            "kept %": 100 * self.found / reference.found,
            "precision %": 100 * self.found / max(self.found + self.false_alarms, 1),
        }


class Sequence:
    def __init__(self, data: Path, split: str) -> None:
        self.examples = read_examples(data / "people", (split,))
        self.images = [example.read_image() for example in self.examples]

    def score(self, detect: Detector) -> Score:
        return self.score_in_turn({"": detect})[""]

    def score_in_turn(self, detectors: dict[str, Detector]) -> dict[str, Score]:
        """They take turns on each image, so that a slow spell of the machine falls on all."""
        for detect in detectors.values():
            detect(self.images[-1])  # it may have code to compile
        results = zip(*([detect(image) for detect in detectors.values()] for image in self.images), strict=True)
        return dict(zip(detectors, map(self._matched, results), strict=True))

    def _matched(self, results: tuple[tuple[np.ndarray, np.ndarray, float], ...]) -> Score:
        matches = [
            match(boxes, scores, example.objects or [], PEOPLE, RULES)
            for (boxes, scores, _), example in zip(results, self.examples, strict=True)
        ]
        found, wrong = (sum(len(getattr(each, name)) for each in matches) for name in ("right", "wrong"))
        return Score(found, wrong, float(np.mean([ms for *_, ms in results])))


def opencv_dense() -> Detector:
    cv2.setNumThreads(1)
    hog = cv2.HOGDescriptor()
    hog.setSVMDetector(opencv_people_model())

    def detect(image: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        start = time.perf_counter()
        windows, scores = hog.detectMultiScale(image, winStride=(8, 8), scale=1.1)
        spent, windows = time.perf_counter() - start, np.reshape(windows, (-1, 4))
        return (
            person_boxes(np.hstack([windows[:, :2], windows[:, :2] + windows[:, 2:]])),
            np.ravel(scores),
            1000 * spent,
        )

    return detect


def people_command(cascade: str, *, erased: bool = False) -> Detector:
    """What `scene-nodes people` reports."""
    pipeline = Pipeline(Settings(cascade=cascade), people_only=True, erase_people=erased)

    def detect(image: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        record = pipeline(Frame(image)).record()
        boxes, scores = (np.array([each[name] for each in record["obstacles"]]) for name in ("box", "score"))
        return boxes.reshape(-1, 4), scores, record["timing_ms"]["pedestrians"]

    return detect
