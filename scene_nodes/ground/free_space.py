"""How far the ground is clear along each bearing."""

import math

import numpy as np

from scene_nodes.camera.view import View
from scene_nodes.classes import CLASS_ID, FIRST_OBJECT_ID, UNLABELLED
from scene_nodes.geometry.mounting import Mounting
from scene_nodes.network.contract import CLASS_STRIDE
from scene_nodes.obstacles.placing import footprint_hits, is_only_an_outline
from scene_nodes.scene import FreeSpace, Obstacle
from scene_nodes.support.compiled import compiled

BEARING_STEP = math.radians(0.5)
WIDEST_BEARING = math.radians(85)
FARTHEST = 50.0
# Ground that is higher than the vehicle's plane reads too far, so ranges are for the highest that it is likely to be.
# The vehicle pitches and rolls, and roads climb and are cambered. Ahead, less is needed where the pitch is measured.
LEAST_RISE_AHEAD, RISE_AHEAD, PITCH_SIGMAS, RISE_ASIDE = 0.004, 0.012, 0.7, 0.08
# Up to NEARBY_M a range keeps at least this share, or a low camera would see walls all round.
LEAST_SHARE, NEARBY_M = 0.55, 12.0
KERB_M, KERB_MOST_SHARE = 0.15, 0.25  # A kerb is capped at a share of the camera's height, for low robots.
SIDE_CLEARANCE_M = 0.3  # Things are wider above the ground than where they meet it.
EXPLAINED_SHARE, UNCHECKED_SHARE = 1.3, 0.7
MOST_WIDENING = 3  # The clearance blocks at most this many bearings on each side.
ROAD, LOST = CLASS_ID["road"], UNLABELLED - 1
_CELLS_FROM_PIXELS = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, CLASS_STRIDE]]) / CLASS_STRIDE


def find_free_space(
    classes: np.ndarray,
    view: View,
    mounting: Mounting,
    drivable: list[str],
    obstacles: list[Obstacle],
    lost: np.ndarray | None = None,
    pitch_sigma: float = math.inf,
) -> FreeSpace:
    """`lost` marks the cells of `classes` that could not be read. A bearing that meets one is unknown."""
    intrinsics, level_from_optical = view.intrinsics, mounting.level_from_optical
    edges = intrinsics.rays(np.array([[x, intrinsics.cy] for x in (view.size[0] - 1, 0)])) @ level_from_optical.T
    first, last = np.arctan2(edges[:, 1], edges[:, 0]).clip(-WIDEST_BEARING, WIDEST_BEARING) / BEARING_STEP
    first, last = sorted((first, last))
    bearings = BEARING_STEP * np.arange(math.ceil(first), math.floor(last) + 1)
    is_drivable = np.zeros(256, bool)
    is_drivable[[CLASS_ID[name] for name in drivable]] = True
    cells_from_level = _CELLS_FROM_PIXELS @ intrinsics.matrix @ level_from_optical.T
    step = 0.75 * CLASS_STRIDE / intrinsics.fy
    marked = classes if lost is None else np.where(lost, np.uint8(LOST), classes)
    slopes, enders, nears, off_road = _march(marked, is_drivable, cells_from_level, bearings, mounting.height, step)
    slopes[enders == LOST] = np.nan
    blocked = enders < LOST
    # What blocks the first ground in view is put there, the farthest that it can be.
    ends = np.where(
        blocked, np.where(np.isinf(slopes), nears, mounting.height / (slopes - step / 2).clip(1e-3)), np.nan
    )
    on_road = np.mean(classes[(view.size[1] - 1) // CLASS_STRIDE - 1] == ROAD) > 0.2
    heights = mounting.height - (off_road & on_road) * min(KERB_M, KERB_MOST_SHARE * mounting.height)
    rise = min(max(PITCH_SIGMAS * pitch_sigma, LEAST_RISE_AHEAD), RISE_AHEAD)
    ranges = heights / (slopes + rise + RISE_ASIDE * np.abs(np.sin(bearings)))
    ranges = np.maximum(ranges, np.minimum(LEAST_SHARE * mounting.height / slopes, NEARBY_M))

    obstacles = [each for each in obstacles if not is_only_an_outline(each, bearings, ends, mounting)]
    if obstacles:
        # The ground shows beneath a lorry and between a person's legs, and is not free there.
        hits = footprint_hits(obstacles, bearings, mounting)
        # Where a ranged obstacle ends the bearing, it tells how high the ground is, and no margin is needed.
        level = heights / (slopes + rise / 2)
        ranges = np.where(hits < EXPLAINED_SHARE * level, np.maximum(ranges, level), ranges)
        # What hides the first ground in view has no ground to check its range by, so that range gets a margin.
        hides_first = (ranges == 0) & (hits < 1.5 * nears)
        nearer = (hits < ranges) | hides_first
        ranges = np.where(hides_first, UNCHECKED_SHARE * np.minimum(hits, nears), np.where(nearer, hits, ranges))
        blocked |= nearer
        is_that_thing = blocked & (enders >= FIRST_OBJECT_ID) & (hits < EXPLAINED_SHARE * ends)
        ends = np.where(is_that_thing | nearer | (hits < ends), hits, ends)
    ranges = np.where(ends < ranges, ends, ranges)
    ranges, blocked = _widened(ranges, blocked, SIDE_CLEARANCE_M / BEARING_STEP)
    ahead = nears[np.abs(bearings) < 0.1]
    near = float(np.nanmax(ahead)) if np.isfinite(ahead).any() else math.nan
    return FreeSpace(float(bearings[0]) if len(bearings) else 0.0, BEARING_STEP, ranges, blocked, near, ends)


@compiled
def _march(
    classes: np.ndarray,
    is_drivable: np.ndarray,
    cells_from_level: np.ndarray,
    bearings: np.ndarray,
    height: float,
    step: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Walk outwards along each bearing, by steps in the slope down to the ground, until it is not drivable.

    For each bearing it returns the last drivable slope, the class that blocked it (UNLABELLED if none did), where sight
    began, and whether it had left the road.
    """
    slopes, nears = np.full(len(bearings), np.nan), np.full(len(bearings), np.nan)
    enders, off_road = np.full(len(bearings), UNLABELLED, np.uint8), np.zeros(len(bearings), np.bool_)
    m = cells_from_level
    for index, bearing in enumerate(bearings):
        x, y = math.cos(bearing), math.sin(bearing)
        slope = 6.0
        while slope > height / FARTHEST:
            depth = m[2, 0] * x + m[2, 1] * y - m[2, 2] * slope
            column = (m[0, 0] * x + m[0, 1] * y - m[0, 2] * slope) / depth
            row = (m[1, 0] * x + m[1, 1] * y - m[1, 2] * slope) / depth
            in_view = depth > 0 and 0 <= row < classes.shape[0] and 0 <= column < classes.shape[1]
            seen = classes[int(row), int(column)] if in_view else UNLABELLED
            if seen == UNLABELLED:
                if not math.isnan(nears[index]):
                    break
            else:
                if math.isnan(nears[index]):
                    nears[index], slopes[index] = height / slope, np.inf
                if not is_drivable[seen]:
                    enders[index] = seen
                    break
                slopes[index], off_road[index] = slope, seen != ROAD
            slope -= step * max(depth, 1.0) * (1 + slope * slope)
    return slopes, enders, nears, off_road


@compiled
def _widened(ranges: np.ndarray, blocked: np.ndarray, steps_at_a_metre: float) -> tuple[np.ndarray, np.ndarray]:
    """What blocks a bearing also blocks those that pass close by it."""
    shortest, stopped = ranges.copy(), blocked.copy()
    for index in range(len(ranges)):
        if not (blocked[index] and ranges[index] > 0):
            continue
        reach = int(min(steps_at_a_metre / ranges[index], MOST_WIDENING) + 0.5)
        for other in range(max(index - reach, 0), min(index + reach + 1, len(ranges))):
            if ranges[index] < shortest[other]:
                shortest[other], stopped[other] = ranges[index], True
    return shortest, stopped
