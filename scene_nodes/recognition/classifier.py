"""Buzzelli's small classifier of proposals."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from scene_nodes.recognition.patches import normalise


@dataclass(frozen=True)
class PatchShape:
    """How a box becomes a patch. The patch is centred on the box, and keeps its own aspect."""

    width: int
    height: int
    margin: float  # the patch's height over the box's

    def cut(self, image: np.ndarray, box: np.ndarray) -> np.ndarray:
        x0, y0, x1, y1 = box
        rows = max(self.margin * (y1 - y0), 2.0)
        size = max(round(rows * self.width / self.height), 1), round(rows)
        patch = cv2.getRectSubPix(image, size, (float(x0 + x1 - 1) / 2, float(y0 + y1 - 1) / 2))
        return cv2.resize(patch, (self.width, self.height), interpolation=cv2.INTER_AREA)

    def planes(self, image: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        return normalised(np.array([self.cut(image, box) for box in boxes]))


def normalised(patches: np.ndarray) -> np.ndarray:
    """From (n, height, width, 3) bytes to planes of unit contrast. Each loses its own mean, and so its tint."""
    planes = patches.transpose(0, 3, 1, 2).astype(np.float32, order="C")
    return normalise(planes - planes.mean((2, 3), keepdims=True))


class PatchClassifier:
    """For one thread at a time. `planes_of` cuts its input from an image and some boxes."""

    def __init__(self, model: bytes, planes_of: Callable[[np.ndarray, np.ndarray], np.ndarray], batch: int = 1) -> None:
        self._model, self._planes_of, self._batch = np.frombuffer(model, np.uint8), planes_of, batch
        # OpenCV plans a network again whenever the batch's size changes, so each size that comes gets its own.
        self._networks: dict[int, cv2.dnn.Net] = {}
        self.outputs(np.zeros((2, 2, 3), np.uint8), np.array([[0.0, 0, 2, 2]]))

    def outputs(self, image: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        """A row for each box, of which there is at least one."""
        rows = []
        for start in range(0, len(boxes), self._batch):
            planes = self._planes_of(image, boxes[start : start + self._batch])
            if (count := len(planes)) not in self._networks:
                self._networks[count] = cv2.dnn.readNetFromONNX(self._model)
            self._networks[count].setInput(planes)
            rows.append(self._networks[count].forward().reshape(count, -1))
        return np.concatenate(rows)
