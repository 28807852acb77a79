"""From boxes and real_size to metres."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from scene_nodes.camera.view import View
from scene_nodes.classes import CLASS_ID, GROUND_CLASSES
from scene_nodes.geometry.footprints import corner_offsets, nearest_distances
from scene_nodes.geometry.intrinsics import Intrinsics
from scene_nodes.geometry.mounting import Mounting
from scene_nodes.geometry.scale import NO_CUE_VARIANCE, ScaleCues
from scene_nodes.network.contract import CLASS_STRIDE
from scene_nodes.obstacles.detections import Detections
from scene_nodes.scene import Obstacle

EDGE_PX = 6  # A box this near to the view's border is cut off by it.
ROAD_TILT_SIGMA = math.radians(0.6)  # The road ahead tilts against that under the vehicle.
FEET_SIGMA = 0.06  # A box's lower edge misses the feet by this share of its height.
HEIGHT_SIGMA = 0.05  # Kerbs, camber and load change the camera's height by this share.
UNKNOWN_SIZE_SIGMA = 0.4
TALLEST_UNKNOWN_MOUNTING = 2.0
WIDEST_PERSON_M = 1.1
PERSON_REACH_M = 0.3  # A person's height gives the distance to their middle, and a stride or an arm is nearer.
IS_GROUND = np.isin(np.arange(256), [CLASS_ID[name] for name in GROUND_CLASSES])
# These take a box to the x and y of the middle of each edge.
_LEFT, _RIGHT, _TOP, _BOTTOM = (
    np.array([[1 - across, 0], [0, 1 - down], [across, 0], [0, down]], float)
    for across, down in ((0, 0.5), (1, 0.5), (0.5, 0), (0.5, 1))
)
_EDGES = np.array([_LEFT, _RIGHT, _TOP, _BOTTOM])


class Footing(NamedTuple):
    """The camera over the ground, and how well that is known."""

    mounting: Mounting
    pitch_sigma: float
    height_sigma: float = 0.0  # as a share


def feet_rays(boxes: np.ndarray, intrinsics: Intrinsics) -> np.ndarray:
    return intrinsics.rays(boxes @ _BOTTOM - 0.5)


def cut_below(boxes: np.ndarray, view: View) -> np.ndarray:
    return boxes[:, 3] > view.size[1] - EDGE_PX


def _cut_at_sides(boxes: np.ndarray, view: View) -> tuple[np.ndarray, np.ndarray]:
    return boxes[:, 0] < EDGE_PX, boxes[:, 2] > view.size[0] - EDGE_PX


def cut_aside(boxes: np.ndarray, view: View) -> np.ndarray:
    return np.logical_or(*_cut_at_sides(boxes, view))


def range_obstacles(found: Detections, view: View, mounting: Mounting, height_given: bool) -> list[Obstacle]:
    """By apparent size. `ground_cues` tells what the ground makes of that."""
    if not len(found):
        return []
    depths, log_sigmas = _depths(found, view, mounting, height_given), found.log_sigma
    pixels = (found.boxes @ _EDGES - 0.5).reshape(-1, 2)
    edges = (view.intrinsics.rays(pixels) @ mounting.level_from_optical.T).reshape(4, -1, 3)
    sight = edges[0] + edges[1]
    turns = np.arctan2(sight[:, 1], sight[:, 0]) - found.alphas
    yaws = np.where(np.isnan(turns), 0, turns) % math.pi - math.pi / 2
    centres = _centres(found, view, mounting, edges, depths, yaws)
    ranges = nearest_distances(centres[:, :2], found.sizes, yaws)
    sigmas = log_sigmas * np.maximum(ranges, depths)
    columns = zip(
        found.class_names.tolist(),
        found.scores.tolist(),
        map(tuple, view.boxes_to_input(found.boxes).tolist()),
        depths.tolist(),
        ranges.tolist(),
        sigmas.tolist(),
        map(tuple, (centres @ mounting.level_from_optical).tolist()),
        map(tuple, found.sizes.tolist()),
        yaws.tolist(),
        [
            ("network",) * network + ("hog",) * hog or ("motion",)
            for network, hog in zip(found.by_network.tolist(), found.by_hog.tolist(), strict=True)
        ],
        strict=True,
    )
    return [Obstacle(*row) for row in columns]


def ground_cues(found: Detections, view: View, footing: Footing, classes: np.ndarray | None) -> ScaleCues:
    """Where each thing meets the ground. One whose feet are hidden or cut off gives no cue."""
    focal, drops = view.intrinsics.fy, ground_drops(found.boxes, view, footing.mounting)
    gaps = np.log(footing.mounting.height / drops / focal) - found.log_real_size
    feet_sigmas = FEET_SIGMA * (found.boxes[:, 3] - found.boxes[:, 1]) / focal
    # The slope's error is a share of whichever drop is the true one, so the larger share is taken.
    least_drops = drops * np.exp(np.minimum(gaps, 0) / 2)
    variances = (ROAD_TILT_SIGMA**2 + footing.pitch_sigma**2 + feet_sigmas**2) / least_drops**2
    variances += HEIGHT_SIGMA**2 + footing.height_sigma**2
    # Hidden feet can only make a thing seem farther, so a cue that puts it nearer holds all the same.
    # The frame's side hides the near end of what it cuts off.
    in_sight = _stands_in_sight(found.boxes, classes) & ~cut_aside(found.boxes, view)
    usable = ~cut_below(found.boxes, view) & ((gaps < 0) | in_sight)
    return ScaleCues(found.log_sigma**2, gaps * usable, np.where(usable, variances, NO_CUE_VARIANCE))


def sized_by_the_ground(found: Detections, view: View, footing: Footing, classes: np.ndarray | None) -> Detections:
    """An unknown thing has no familiar size, so the network's guess counts only where the ground says little."""
    if not (is_unknown := found.class_names == "unknown").any():
        return found
    cues = ground_cues(found, view, footing, classes)
    gains = is_unknown * UNKNOWN_SIZE_SIGMA**2 / (UNKNOWN_SIZE_SIGMA**2 + cues.gap_variances)
    changes = gains * cues.gaps
    return replace(found, log_real_size=found.log_real_size + changes, sizes=found.sizes * np.exp(changes)[:, None])


def _stands_in_sight(boxes: np.ndarray, classes: np.ndarray | None) -> np.ndarray:
    """Whether ground shows just below each box."""
    if classes is None:
        return np.zeros(len(boxes), bool)
    columns = (boxes[:, :1] + (boxes[:, 2:3] - boxes[:, :1]) * (0.2, 0.5, 0.8)) / CLASS_STRIDE
    rows = (boxes[:, 3:] + 0.08 * (boxes[:, 3:] - boxes[:, 1:2])) / CLASS_STRIDE + 1
    below = classes[rows.astype(int).clip(0, len(classes) - 1), columns.astype(int).clip(0, classes.shape[1] - 1)]
    return IS_GROUND[below].sum(1) >= 2


def ground_drops(boxes: np.ndarray, view: View, mounting: Mounting) -> np.ndarray:
    """How far below the camera each box's lower edge is, at a depth of 1."""
    return np.maximum(-feet_rays(boxes, view.intrinsics) @ mounting.level_from_optical[2], 1e-4)


def _depths(found: Detections, view: View, mounting: Mounting, height_given: bool) -> np.ndarray:
    depths = np.exp(found.log_real_size) * view.intrinsics.fy
    is_person = found.class_names == "person"
    if (is_cut := cut_below(found.boxes, view)).any():
        # What the bottom of the frame cuts off stands nearer than the nearest ground in view.
        height = mounting.height if height_given else max(mounting.height, TALLEST_UNKNOWN_MOUNTING)
        farthest = height / ground_drops(found.boxes, view, mounting)
        # A torso has no outline to be sized by, but nobody is wide both ways.
        by_width = WIDEST_PERSON_M * view.intrinsics.fy / (found.boxes[:, 2:] - found.boxes[:, :2]).min(1)
        farthest = np.where(is_person, np.minimum(farthest, by_width), farthest)
        depths = np.where(is_cut, np.minimum(depths, farthest), depths)
    return np.maximum(depths - PERSON_REACH_M * is_person, 0.7 * depths)


def _centres(
    found: Detections, view: View, mounting: Mounting, edges: np.ndarray, depths: np.ndarray, yaws: np.ndarray
) -> np.ndarray:
    """In the level frame: each footprint at its depth, slid sideways until it fills the rays through its `edges`."""
    left, right, top, bottom = edges
    ahead = depths * np.maximum((top[:, 0] + bottom[:, 0]) / 2, 0.05)
    corners = corner_offsets(found.sizes, yaws)
    x = ahead - corners[..., 0].min(1)
    sides = [
        (ray[:, 1] / np.maximum(ray[:, 0], 0.05))[:, None] * (x[:, None] + corners[..., 0]) - corners[..., 1]
        for ray in (left, right)
    ]
    by_left, by_right = sides[0].min(1), sides[1].max(1)
    cut_left, cut_right = _cut_at_sides(found.boxes, view)
    y = np.where(cut_left == cut_right, (by_left + by_right) / 2, np.where(cut_left, by_right, by_left))
    half_height = found.sizes[:, 2] / 2
    z = np.where(cut_below(found.boxes, view), half_height - mounting.height, depths * bottom[:, 2] + half_height)
    return np.array([x, y, z]).T
