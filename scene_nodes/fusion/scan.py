"""The grid as laser scans from the vehicle's origin, in the terms of REP 117."""

import cmath
import math

import numpy as np

from scene_nodes.fusion.grid import CELL_M, NEVER, EvidenceGrid
from scene_nodes.fusion.marks import SPACING_M
from scene_nodes.geometry.place import Place
from scene_nodes.support.compiled import compiled

BEAMS = 720
ANGLE_MIN, ANGLE_INCREMENT = -math.pi, 2 * math.pi / BEAMS
RANGE_MIN = 0.05
BEARINGS = ANGLE_MIN + ANGLE_INCREMENT * np.arange(BEAMS)
DIRECTIONS = np.exp(1j * BEARINGS)
FRESH_SECONDS = 1.5  # An infinite beam claims that the ground is free now, so it needs a camera's recent view.
MARK_RADIUS_M = 0.6 * SPACING_M  # so that no beam slips between two marks


def scans(grid: EvidenceGrid, vehicle: Place, blind: np.ndarray, range_max: float) -> tuple[np.ndarray, np.ndarray]:
    """The scan, and a second one that only clears.

    A costmap clears up to a finite range and marks there, clears all of an infinite one, and skips NaN. No value says
    "clear this far, then unknown", so the first scan alone would leave a costmap with marks that the grid has dropped.
    """
    nearest, ranges, known = np.full(BEAMS, np.inf), np.empty(BEAMS), np.empty(BEAMS)
    _find_nearest(vehicle.inner(grid.marks["at"]), nearest)
    origin, ways = (vehicle.at - grid.corner) / CELL_M, vehicle.heading * DIRECTIONS
    _fill(ranges, known, nearest, grid.free_at, origin, ways, grid.clock, float(range_max))
    ranges[blind] = known[blind] = np.nan
    return ranges, known


@compiled
def _find_nearest(points: np.ndarray, nearest: np.ndarray) -> None:
    for point in points:
        distance, middle = abs(point), (cmath.phase(point) - ANGLE_MIN) / ANGLE_INCREMENT
        spread = max(MARK_RADIUS_M / max(distance, RANGE_MIN) / ANGLE_INCREMENT, 0.6)
        for beam in range(math.ceil(middle - spread), math.floor(middle + spread) + 1):
            nearest[beam % BEAMS] = min(nearest[beam % BEAMS], distance)


@compiled
def _fill(
    ranges: np.ndarray,
    known: np.ndarray,
    nearest: np.ndarray,
    free_at: np.ndarray,
    origin: complex,
    ways: np.ndarray,
    clock: float,
    range_max: float,
) -> None:
    """A beam with no mark steps back to the farthest cell of which anything is known."""
    last = int(range_max / CELL_M) - 1
    for beam in range(BEAMS):
        ranges[beam] = known[beam] = np.nan
        if nearest[beam] < range_max:
            ranges[beam] = max(nearest[beam], RANGE_MIN)
            continue
        for step in range(last, 0, -1):
            cell = origin + ways[beam] * step
            is_inside = 0 <= cell.real < len(free_at) and 0 <= cell.imag < len(free_at)
            time = free_at[int(cell.imag), int(cell.real)] if is_inside else NEVER
            if time > NEVER:
                known[beam] = (step + 0.9) * CELL_M
                ranges[beam] = np.inf if step == last and clock - time <= FRESH_SECONDS else np.nan
                break
