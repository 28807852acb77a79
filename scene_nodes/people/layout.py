"""What the network tells the gate, and the test of what it tells when it misses everybody."""

import math

import numpy as np

from scene_nodes.camera.view import View
from scene_nodes.classes import CLASS_ID, PEOPLE
from scene_nodes.geometry.mounting import Mounting
from scene_nodes.network.contract import CLASS_STRIDE
from scene_nodes.people.evidence import SceneLayout


def layout_of(
    classes: np.ndarray, view: View, mounting: Mounting, ground_covariance: np.ndarray, scale: float = 1.0
) -> SceneLayout:
    """`scale` is the view's pixels to one of the image that HOG searches."""
    focal = view.intrinsics.fy
    horizon = view.intrinsics.cy - focal * math.tan(mounting.pitch)
    height = mounting.height / math.cos(mounting.pitch)
    # One row stands for the horizon, so a rolled camera's is as uncertain as its ends are off.
    rolled = np.diag([0, (math.tan(mounting.roll) * view.size[0] / 2 / focal) ** 2])
    return SceneLayout(
        classes, scale / CLASS_STRIDE, focal / scale, horizon / scale, height, ground_covariance + rolled
    )


def erase_people(classes: np.ndarray) -> np.ndarray:
    """Give each person or rider pixel the nearest other class."""
    from scipy import ndimage  # It is slow to import, and a vehicle never erases anybody.

    people = np.isin(classes, [CLASS_ID[name] for name in PEOPLE])
    if people.all():
        return np.full_like(classes, CLASS_ID["building"])
    return classes[tuple(ndimage.distance_transform_edt(people, return_distances=False, return_indices=True))]
