"""Things that the class map shows and no box does: those of no usual shape, and those too near to have an outline."""

from dataclasses import replace

import cv2
import numpy as np

from scene_nodes.camera.view import View
from scene_nodes.classes import CLASS_NAMES, FIRST_OBJECT_ID, UNLABELLED
from scene_nodes.geometry.boxes import share_inside
from scene_nodes.geometry.mounting import Mounting
from scene_nodes.network.contract import CLASS_STRIDE
from scene_nodes.obstacles.detections import Detections, class_regions
from scene_nodes.obstacles.ranging import IS_GROUND, ground_drops

FILLING_SHARE = 0.15  # of the view
LEAST_CELLS, LEAST_SIDE_M, FARTHEST_HEIGHTS = 24, 0.15, 15.0
KNOWN_SHARE = 0.3
SCORE, LOG_SIGMA = 0.45, 0.3
BOX_MARGIN, LYING_ASPECT, LEAST_GROUND_AROUND = 0.15, 1.5, 0.6
LOWEST_FOOT = 0.88  # of the view. Lower down, a blot is more often on a dashboard, and it still ends free space.
IS_THING = ((np.arange(256) >= FIRST_OBJECT_ID) & (np.arange(256) != UNLABELLED)).astype(np.uint8)


def unboxed_things(classes: np.ndarray, boxes: np.ndarray, view: View, mounting: Mounting) -> Detections:
    things = cv2.LUT(classes, IS_THING)
    margins = BOX_MARGIN * (boxes - boxes[:, (2, 3, 0, 1)])
    for region in class_regions(boxes + margins):
        things[region] = 0
    if cv2.countNonZero(things) < LEAST_CELLS:
        return Detections.empty()
    _, parts, statistics, _ = cv2.connectedComponentsWithStats(things)
    kept, names = [], []
    for part in 1 + np.flatnonzero(statistics[1:, cv2.CC_STAT_AREA] >= LEAST_CELLS):
        x, y, width, height, cells = statistics[part].tolist()
        region = np.s_[y : y + height, x : x + width]
        name = CLASS_NAMES[np.bincount(classes[region][parts[region] == part]).argmax()]
        box = CLASS_STRIDE * np.array([[x, y, x + width, y + height]], float)
        fills = cells * CLASS_STRIDE**2 > FILLING_SHARE * view.size[0] * view.size[1]
        is_shapeless = name == "unknown" or (name == "person" and width > LYING_ASPECT * height)
        if not (fills or is_shapeless):
            continue
        around = classes[y : y + height + 3, max(x - 3, 0) : x + width + 3]
        is_alone = IS_GROUND[around].sum() > LEAST_GROUND_AROUND * (around.size - cells)
        if fills or (is_alone and _stands_near(box, view, mounting)):
            kept.append(box[0])
            names.append(name)
    return _on_the_ground(np.array(kept), np.array(names), view, mounting) if kept else Detections.empty()


def with_raised_things(found: Detections, boxes: np.ndarray, view: View, mounting: Mounting) -> Detections:
    """Add the boxes that parallax gave, but for those that the network has too."""
    if not len(boxes := boxes[share_inside(boxes, found.boxes).max(1, initial=0) < KNOWN_SHARE]):
        return found
    raised = _on_the_ground(boxes, np.full(len(boxes), "unknown"), view, mounting)
    return found + replace(raised, by_network=np.zeros(len(boxes), bool))


def _on_the_ground(boxes: np.ndarray, names: np.ndarray, view: View, mounting: Mounting) -> Detections:
    """Things of no known size, each as far away as the ground at its lower edge."""
    count, real_sizes = len(boxes), _real_sizes(boxes, view, mounting)
    widths, heights = (boxes[:, 2:] - boxes[:, :2]).T * real_sizes
    sizes = np.column_stack([widths, np.minimum(widths, 0.5), heights])
    scores, sigmas, seen = np.full(count, SCORE), np.full(count, LOG_SIGMA), np.ones(count, bool)
    return Detections(boxes, scores, names, np.log(real_sizes), sigmas, sizes, np.full(count, np.nan), seen, ~seen)


def _real_sizes(boxes: np.ndarray, view: View, mounting: Mounting) -> np.ndarray:
    return mounting.height / np.maximum(ground_drops(boxes, view, mounting), 1 / FARTHEST_HEIGHTS) / view.intrinsics.fy


def _stands_near(box: np.ndarray, view: View, mounting: Mounting) -> bool:
    is_large = (box[0, 2:] - box[0, :2]).min() * _real_sizes(box, view, mounting)[0] >= LEAST_SIDE_M
    is_near = ground_drops(box, view, mounting)[0] > 1 / FARTHEST_HEIGHTS
    return bool(is_large and is_near and box[0, 3] < LOWEST_FOOT * view.size[1])
