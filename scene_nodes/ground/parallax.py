"""What stands up from the ground though the network takes it for ground.

An earlier picture is laid over this one by the ground's plane, and by planes above it. Paint and shadows match on the
ground, and reflections below it. Only a thing with height matches far better on a plane above.
"""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from scene_nodes.camera.view import View
from scene_nodes.classes import CLASS_ID
from scene_nodes.geometry.boxes import iou
from scene_nodes.ground.flow import FLOW_STRIDE, GREY_A_CELL, grey_lens
from scene_nodes.ground.motion import Travel
from scene_nodes.network.contract import CLASS_STRIDE

# Lengths are in camera heights.
LEAST_BASELINE, LONGEST_BASELINE, MOST_PICTURES = 0.45, 1.5, 12
NEAREST, FARTHEST, HALF_WIDTH, LEAST_HALF_WIDTH_M = 2.5, 8.0, 0.8, 0.5
# Camber and an error in the speed move the ground a little. A shadow that keeps pace with us lies far below it.
GROUND_PLANES = (0.0, 0.08, -0.1, -20.0)
RAISED_PLANES = (0.16, 0.22, 0.28, 0.35, 0.44, 0.55)
HIGHEST = 0.4  # The shadow of someone who walks towards the camera fits the planes above this.
LEAST_MISFIT, MOST_RAISED_SHARE = 7.0, 0.45  # in grey levels; of the ground's misfit
LEAST_CELLS, SAME_THING_IOU, FRAMES_RUNNING = 10, 0.2, 3
LEAST_CONTRAST = 12
WINDOW, MARGIN_CELLS = (5, 3), 3
_IS_FLAT = np.isin(np.arange(256), (CLASS_ID["road"], CLASS_ID["sidewalk"])).astype(np.uint8)  # Grass has height.


@dataclass
class _Earlier:
    grey: np.ndarray
    from_now: np.ndarray  # This 4x4 matrix takes points from the newest optical frame into this picture's.


class Parallax:
    """For one camera."""

    def __init__(self) -> None:
        self._earlier: deque[_Earlier] = deque(maxlen=MOST_PICTURES)
        self._boxes, self._runs = np.empty((0, 4)), np.empty(0, int)

    def raised_boxes(self, grey: np.ndarray, classes: np.ndarray, view: View, travel: Travel) -> np.ndarray:
        """In the view's pixels, down to where each thing meets the ground."""
        earlier = self._far_enough_back(grey, travel.step)
        boxes = np.empty((0, 4)) if earlier is None else _raised(grey, earlier, classes, view, travel)
        self._boxes, self._runs = boxes, 1 + ((iou(boxes, self._boxes) > SAME_THING_IOU) * self._runs).max(1, initial=0)
        return boxes[self._runs >= FRAMES_RUNNING]

    def _far_enough_back(self, grey: np.ndarray, step: np.ndarray | None) -> _Earlier | None:
        if step is None:
            self._earlier.clear()
        for each in self._earlier:
            each.from_now = each.from_now @ step
        baselines = [math.hypot(*each.from_now[:3, 3]) for each in self._earlier]
        usable = (
            each
            for each, length in zip(self._earlier, baselines, strict=True)
            if LEAST_BASELINE < length < LONGEST_BASELINE
        )
        chosen = next(usable, None)
        # A slow vehicle keeps fewer pictures, so that they reach far enough back.
        if not baselines or baselines[0] > 2 * LEAST_BASELINE / MOST_PICTURES:
            self._earlier.appendleft(_Earlier(grey, np.eye(4)))
        return chosen


def _raised(grey: np.ndarray, earlier: _Earlier, classes: np.ndarray, view: View, travel: Travel) -> np.ndarray:
    axes, (grey_from_ray, ray_from_grey) = travel.mounting.level_from_optical, grey_lens(view.intrinsics)
    turn = grey_from_ray @ earlier.from_now[:3, :3] @ ray_from_grey
    shift = grey_from_ray @ earlier.from_now[:3, 3:] * axes[2] @ ray_from_grey

    def misfits(part: tuple[slice, slice], plane: float | None) -> np.ndarray:
        """Of the cells in `part`. With no plane it is their own detail, since a plain patch fits every plane."""
        (top, bottom), (left, right) = ((GREY_A_CELL * each.start, GREY_A_CELL * each.stop) for each in part)
        now = grey[top:bottom, left:right]
        if plane is None:
            return _detail(now.astype(np.float32))
        warp, flags = turn - shift / (1 - plane), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        warp[:, 2] = warp @ (left, top, 1.0)
        then = cv2.warpPerspective(earlier.grey, warp, now.shape[::-1], None, flags, cv2.BORDER_REPLICATE)
        return _detail(cv2.subtract(now, then, dtype=cv2.CV_32F))

    # Each plane leaves fewer cells unexplained, and many frames end here.
    unexplained = _path(classes, view, travel)
    on_ground = np.full(unexplained.shape, np.inf, np.float32)
    for plane in (None, *GROUND_PLANES):
        if part := _around(unexplained):
            on_ground[part] = np.minimum(on_ground[part], misfits(part, plane))
            unexplained[part] &= on_ground[part] > LEAST_MISFIT
    if not (part := _around(unexplained)):
        return np.empty((0, 4))
    rows, columns = unexplained[part].nonzero()
    above = np.array([misfits(part, plane)[rows, columns] for plane in RAISED_PLANES])
    heights = np.array(RAISED_PLANES)[above.argmin(0)]
    raised = (above.min(0) < MOST_RAISED_SHARE * on_ground[part][rows, columns]) & (heights < HIGHEST)
    if np.count_nonzero(raised) < LEAST_CELLS:
        return np.empty((0, 4))
    cells = np.column_stack([columns + part[1].start, rows + part[0].start])
    boxes = _boxes(cells[raised], heights[raised], unexplained.shape, view, axes)
    return np.array([box for box in boxes if _ends_at_its_foot(grey, box)]).reshape(-1, 4)


def _around(cells: np.ndarray) -> tuple[slice, slice] | None:
    """The part of a map that holds its marked cells, with room for filters. None if they are too few for a thing."""
    if np.count_nonzero(cells) < LEAST_CELLS:
        return None
    left, top, width, height = cv2.boundingRect(cells.view(np.uint8))
    rows = slice(max(top - MARGIN_CELLS, 0), top + height + MARGIN_CELLS)
    return rows, slice(max(left - MARGIN_CELLS, 0), left + width + MARGIN_CELLS)


def _boxes(
    cells: np.ndarray, heights: np.ndarray, shape: tuple[int, ...], view: View, axes: np.ndarray
) -> Iterator[np.ndarray]:
    """A cell's height gives its distance, and so the row at which the thing stands on the ground."""
    marked = np.zeros(shape, np.uint8)
    marked[cells[:, 1], cells[:, 0]] = 1
    parts = cv2.connectedComponents(cv2.dilate(marked, np.ones((3, 7), np.uint8)))[1][cells[:, 1], cells[:, 0]]
    for part in np.flatnonzero(np.bincount(parts) >= LEAST_CELLS):
        pixels = CLASS_STRIDE * (cells[parts == part] + 0.5)
        points = view.intrinsics.rays(pixels) @ axes.T
        points *= ((1 - heights[parts == part]) / -points[:, 2])[:, None]
        foot = view.intrinsics.project(np.array([[*np.median(points[:, :2], 0), -1]]) @ axes)[0, 1]
        yield np.array([*pixels.min(0), pixels[:, 0].max() + CLASS_STRIDE, foot])


def _detail(grey: np.ndarray) -> np.ndarray:
    """For each cell. Exposure and the road's sheen change from frame to frame, so only fine detail counts."""
    fine, shrink = cv2.absdiff(grey, cv2.blur(grey, (9, 9))), 1 / GREY_A_CELL
    return cv2.blur(cv2.resize(fine, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA), WINDOW)


def _ends_at_its_foot(grey: np.ndarray, box: np.ndarray) -> bool:
    """A shadow that comes towards the camera also seems raised, but then it floats over unbroken ground."""
    x0, y0, x1, y1 = np.round(box / FLOW_STRIDE).astype(int)
    reach, inset = max((y1 - y0) // 5, 3), (x1 - x0) // 5
    if y1 + reach >= len(grey) or y1 - y0 < 2 * reach:
        return False
    strip = grey[y0 : y1 + reach + 1, x0 + inset : x1 - inset].astype(np.float32)
    steps = np.abs(strip[2:] - strip[:-2]).mean(1)
    ground, thing = strip[-2:].mean(), strip[reach : -2 * reach]
    differs = np.abs(thing - ground).mean(1).min(initial=255) > LEAST_CONTRAST
    return bool(differs and steps[-2 * reach :].max() > LEAST_CONTRAST)


def _path(classes: np.ndarray, view: View, travel: Travel) -> np.ndarray:
    """The cells of flat ground straight before the camera."""
    columns, rows = (side // CLASS_STRIDE for side in view.size)
    half_width, axes = max(HALF_WIDTH, LEAST_HALF_WIDTH_M / travel.mounting.height), travel.mounting.level_from_optical
    ends = ((NEAREST, 1), (FARTHEST, 1), (FARTHEST, -1), (NEAREST, -1))
    corners, path = (
        np.array([(x, side * half_width, -1) for x, side in ends]) @ axes,
        np.zeros((rows, columns), np.uint8),
    )
    if (corners[:, 2] > 0.1).all():
        cv2.fillConvexPoly(path, (view.intrinsics.project(corners) / CLASS_STRIDE).astype(np.int32), (1,))
    # Beside a thing that the network knows, the ground was hidden a moment ago.
    return (path & cv2.erode(cv2.LUT(classes[:rows, :columns], _IS_FLAT), np.ones((7, 11), np.uint8))).view(bool)
