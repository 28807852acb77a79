"""Buzzelli's small classifier of proposals."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from scene_nodes.recognition.patches import LEAST_CONTRAST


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
    """From (n, height, width, 3) bytes to planes with no mean and unit contrast."""
    planes = patches.transpose(0, 3, 1, 2).astype(np.float32)
    planes -= planes.mean((2, 3), keepdims=True)
    return np.ascontiguousarray(planes / (planes.std((1, 2, 3), keepdims=True) + np.float32(LEAST_CONTRAST)))


class PatchClassifier:
    """For one thread at a time. `planes_of` cuts its input from an image and some boxes."""

    def __init__(self, model: bytes, planes_of: Callable[[np.ndarray, np.ndarray], np.ndarray], batch: int = 1) -> None:
        # OpenCV plans a network again whenever the batch's size changes, so each size has its own.
        self._networks = [cv2.dnn.readNetFromONNX(np.frombuffer(model, np.uint8)) for _ in range(batch)]
        self._planes_of = planes_of
        for size in range(1, batch + 1):
            self.outputs(np.zeros((2, 2, 3), np.uint8), np.tile([0.0, 0, 2, 2], (size, 1)))

    def outputs(self, image: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        """A row for each box, of which there is at least one."""
        rows, batch = [], len(self._networks)
        for start in range(0, len(boxes), batch):
            planes = self._planes_of(image, boxes[start : start + batch])
            network = self._networks[len(planes) - 1]
            network.setInput(planes)
            rows.append(network.forward().reshape(len(planes), -1))
        return np.concatenate(rows)
