"""Gradient orientation, as a place among HOG's nine unsigned bins."""

import math
from typing import Any

import numpy as np

from scene_nodes.people.lanes import absolute, add_product, if_above
from scene_nodes.support.compiled import inlined

BINS = 9
# OpenCV's odd polynomial for the arctangent on [0, 1], in bins. Its own error must be repeated for scores to agree.
_A1, _A3, _A5, _A7 = (
    np.float32(c * BINS / math.pi)
    for c in (0.9997878412794807, -0.3258083974640975, 0.1555786518463281, -0.04432655554792128)
)


@inlined
def bin_place(dx: Any, dy: Any) -> Any:
    """For lanes of gradients: from 0 up to BINS, with bin n centred on n."""
    across, down = absolute(dx), absolute(dy)
    ratio = if_above(down, across, across, down) / (if_above(down, across, down, across) + 1e-12)
    square = ratio * ratio
    angle = add_product(_A1, square, add_product(_A3, square, add_product(_A5, square, _A7))) * ratio
    angle = if_above(down, across, BINS / 2 - angle, angle)
    place = if_above(0, dx * dy, BINS - angle, angle) - 0.5
    return if_above(0, place, place + BINS, place)
