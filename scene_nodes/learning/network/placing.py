"""Where a pasted thing can stand in a picture, and how large it is there."""

from typing import NamedTuple

import numpy as np

from scene_nodes.classes import GROUND_CLASSES, PERSON_HEIGHT_M, VEHICLES
from scene_nodes.learning.labelled.schemes import codes_within
from scene_nodes.learning.network.samples import Sample

CAMERA_HEIGHT_M, CAR_HEIGHT_M = 1.5, 1.55
LOW_CAMERA_HEIGHTS_M = (0.5, 1.4)
ABOVE_ANY_BONNET = 0.8  # of the picture's height
LEAST_PX_PER_METRE = 16
LEAST_GROUND_SHARE = 0.03
SPOT_STRIDE = 8

_IS_GROUND = codes_within(GROUND_CLASSES)


class Spot(NamedTuple):
    x: float
    y: float
    px_per_metre: float
    is_measured: bool  # whether objects of a known size gave the scale


def random_spots(sample: Sample, count: int, random: np.random.Generator) -> list[Spot]:
    """Up to `count` places on the ground, from far to near."""
    horizon = _horizon_by_objects(sample)
    ground = SPOT_STRIDE * np.argwhere(_IS_GROUND[sample.codes[::SPOT_STRIDE, ::SPOT_STRIDE]])[:, ::-1]
    is_measured, camera_height = horizon is not None, CAMERA_HEIGHT_M
    if sample.bonnet or len(ground) * SPOT_STRIDE**2 < LEAST_GROUND_SHARE * sample.codes.size:
        ground = _before_vehicles(sample, random)
    elif horizon is None:
        horizon = float(np.quantile(ground[:, 1], 0.01)) - 0.04 * len(sample.codes)
        camera_height = random.uniform(*LOW_CAMERA_HEIGHTS_M)
    if horizon is None or not len(ground := ground[ground[:, 1] - horizon > LEAST_PX_PER_METRE * camera_height]):
        return []
    # Most of the ground's pixels are near, and far things are the hard ones.
    chances = (ground[:, 1] - horizon) ** -1.3
    drawn = ground[random.choice(len(ground), count, p=chances / chances.sum())]
    return [
        Spot(x, y, (y - horizon) / camera_height, is_measured) for x, y in sorted(drawn.tolist(), key=lambda xy: xy[1])
    ]


def _horizon_by_objects(sample: Sample) -> float | None:
    heights = {("car",): CAR_HEIGHT_M, ("person",): PERSON_HEIGHT_M}
    rows, estimates = len(sample.codes), []
    for each in sample.objects:
        _, top, _, bottom = each.box
        if each.kinds in heights and 20 < bottom - top < 0.5 * rows and bottom < rows - 4:
            estimates.append(bottom - (bottom - top) * CAMERA_HEIGHT_M / heights[each.kinds])
    return float(np.median(estimates)) if estimates else None


def _before_vehicles(sample: Sample, random: np.random.Generator) -> np.ndarray:
    """With no pixel labels, what lies between the camera and a vehicle's wheels is taken for ground."""
    boxes = np.array([each.box for each in sample.objects if set(each.kinds) & set(VEHICLES)]).reshape(-1, 4)
    near = np.array([0.5, min((ABOVE_ANY_BONNET, *sample.bonnet))]) * sample.codes.shape[::-1]
    feet = np.column_stack([(boxes[:, 0] + boxes[:, 2]) / 2, boxes[:, 3]])
    feet = feet[feet[:, 1] < near[1]].repeat(24, 0)
    nears = near + random.normal(0, 0.15 * sample.codes.shape[1], (len(feet), 1)) * (1, 0)
    return feet + random.uniform(0.08, 1, (len(feet), 1)) * (nears - feet)
