"""Objects in the network's view, as parallel arrays."""

from dataclasses import dataclass

import numpy as np

from scene_nodes.network.contract import CLASS_STRIDE
from scene_nodes.support.columns import Columns


@dataclass
class Detections(Columns):
    boxes: np.ndarray  # The shape is (n, 4), in the view's pixels.
    scores: np.ndarray
    class_names: np.ndarray
    log_real_size: np.ndarray
    log_sigma: np.ndarray
    sizes: np.ndarray  # Each row is a length, a width and a height.
    alphas: np.ndarray  # These are observation angles, modulo pi. With NaN, a thing lies square across the view.
    by_network: np.ndarray
    by_hog: np.ndarray  # What neither detector saw was found by its parallax.

    @classmethod
    def empty(cls) -> "Detections":
        none, flags = np.empty(0), np.empty(0, bool)
        return cls(np.empty((0, 4)), none, np.empty(0, str), none, none, np.empty((0, 3)), none, flags, flags)


def class_regions(boxes: np.ndarray) -> list[tuple[slice, slice]]:
    """The part of the class map that each box covers."""
    cells = np.rint(np.maximum(boxes, 0) / CLASS_STRIDE).astype(int).tolist()
    return [(slice(y0, y1), slice(x0, x1)) for x0, y0, x1, y1 in cells]
