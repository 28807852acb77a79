"""A second look at the people whom HOG alone finds. HOG often fires on a wheel, a pole or a doorway."""

from pathlib import Path

import numpy as np

from scene_nodes.recognition.classifier import PatchClassifier, PatchShape

SHIPPED_CLASSIFIER = Path(__file__).parent / "weights" / "second_look.onnx"
PATCH = PatchShape(32, 64, 1.25)
NOBODY, PERSON = range(2)
LEAST_CHANCE = 0.5


class SecondLook:
    """For one camera."""

    def __init__(self) -> None:
        self._classifier = PatchClassifier(SHIPPED_CLASSIFIER.read_bytes(), PATCH.planes)

    def confirms(self, image: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        return self._classifier.outputs(image, boxes)[:, PERSON] > LEAST_CHANCE if len(boxes) else np.zeros(0, bool)
