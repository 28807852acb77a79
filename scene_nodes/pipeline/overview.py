"""A second, coarse look at a frame that holds something large.

The network's boxes reach a few hundred pixels. What is larger comes out in parts, which read too far.
"""

import math
from dataclasses import replace

import numpy as np

from scene_nodes.camera.view import View
from scene_nodes.frame import Frame
from scene_nodes.network.contract import OBJECT_STRIDE, PADDING_GREY, SIDE_MULTIPLE, NetworkMaps
from scene_nodes.network.runner import NetworkInput, Runner, check_finite
from scene_nodes.obstacles.decoding import decode_objects
from scene_nodes.obstacles.detections import Detections
from scene_nodes.obstacles.wholes import may_hold_large

OVERVIEW_PIXELS, LEAST_VIEW_PIXELS = 65_536, 200_000


class Overview:
    """For one camera."""

    def __init__(self) -> None:
        self._kept: tuple[View, np.ndarray] | None = None  # with the cells of its padding

    def __call__(
        self, runner: Runner, source: NetworkInput, found: Detections, classes: np.ndarray, least_score: float
    ) -> Detections:
        """What it shows, in the pixels of the source's view. `found` and `classes` are what that view showed."""
        self.prepare(runner, source)
        if self._kept is None or not may_hold_large(found, classes):
            return Detections.empty()
        view, padding = self._kept
        check_finite(maps := _look(runner, source, view))
        seen = decode_objects(maps, padding, view.size, least_score)
        boxes = view.boxes_to_input(seen.boxes)
        return replace(seen, boxes=boxes, log_real_size=seen.log_real_size + math.log(view.scale))

    def prepare(self, runner: Runner, source: NetworkInput) -> None:
        """A GPU looks at a new view at once, so that it does not build an engine just when somebody is near."""
        if math.prod(source.view.size) < LEAST_VIEW_PIXELS:
            self._kept = None
        elif self._kept is None or self._kept[0].source != source.view.intrinsics:
            view = View(source.view.intrinsics, OVERVIEW_PIXELS, SIDE_MULTIPLE, PADDING_GREY)
            if runner.builds_for_each_size:
                _look(runner, source, view)
            self._kept = view, view.unseen_cells(None, OBJECT_STRIDE)[0]


def _look(runner: Runner, source: NetworkInput, view: View) -> NetworkMaps:
    return runner.run([NetworkInput(Frame(source.view.picture(source.canvas)), view, source.camera)])[0]
