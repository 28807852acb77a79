"""The colour of the light in a picture, by a small network that was trained with no illuminant labels."""

from pathlib import Path

import cv2
import numpy as np

SHIPPED_ESTIMATOR = Path(__file__).parent / "weights" / "illuminant.onnx"
SIDE = 64
GAMMA = 2.2
DARKEST, BRIGHTEST = 4 / 255, 250 / 255  # Beyond these levels a pixel's colour is noise, or was clipped.
ENOUGH_USABLE = 0.05  # With a smaller share of pixels between them, the estimate fades to white.


def encoded(linear: np.ndarray) -> np.ndarray:
    """From linear samples to those of a usual camera, both from 0 to 1."""
    return linear ** (1 / GAMMA)


def network_input(pictures: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The planes for BGR pictures (n, 3, rows, columns) from 0 to 1, and the mean logarithm that was taken from each.

    The planes are the colours' logarithms, and a mask of the usable pixels. They are the same under any tint or
    exposure, so the network need only learn how a scene's mean differs from grey.
    """
    usable = (pictures.min(1, keepdims=True) > DARKEST) & (pictures.max(1, keepdims=True) < BRIGHTEST)
    mask = usable.astype(np.float32)
    logs = np.log(pictures.clip(DARKEST), dtype=np.float32) * mask
    means = logs.sum((2, 3), keepdims=True) / mask.sum((2, 3), keepdims=True).clip(1)
    return np.concatenate([logs - means * mask, mask], 1), means[..., 0, 0]


class IlluminantEstimator:
    """For one thread at a time."""

    def __init__(self, path: Path = SHIPPED_ESTIMATOR) -> None:
        self._network = cv2.dnn.readNetFromONNX(str(path))

    def __call__(self, picture: np.ndarray) -> np.ndarray:
        """The light's blue, green and red, with a product of 1. `picture` is (SIDE, SIDE, 3), encoded, from 0 to 1."""
        planes, means = network_input(picture.transpose(2, 0, 1)[None])
        self._network.setInput(planes)
        logs = means[0] + self._network.forward().ravel()
        trust = min(float(planes[0, 3].mean()) / ENOUGH_USABLE, 1.0)
        return np.exp(trust * (logs - logs.mean()))
