"""What a collision monitor gets beyond the grid's marks: where moving things are heading, and what cannot be seen."""

import math

import numpy as np

from scene_nodes.fusion.report import Report, Sector
from scene_nodes.fusion.scan import BEAMS, BEARINGS, DIRECTIONS
from scene_nodes.support.compiled import compiled

BLIND_MARGIN = math.radians(5)
STOP_RING_M, STOP_BEARINGS, STOP_RINGS = 0.05, 10, 20  # one stop point for each so many beams
LOST_SPACING_M = 0.1
AHEAD_SECONDS, MOST_AHEAD_M, PATH_STEPS, PATH_STRIDE = 2.0, 3.0, 8, 3
STRAY_M = 0.3  # to each side of a path


@compiled
def paths(marks: np.ndarray) -> np.ndarray:
    """A monitor takes every point as standing still, so it would brake too late for someone who crosses."""
    points, moving, total = np.empty((len(marks) // PATH_STRIDE + 1) * PATH_STEPS, np.complex128), 0, 0
    for mark in marks:
        if mark.velocity == 0:
            continue
        speed, moving = abs(mark.velocity), moving + 1
        stride = min(AHEAD_SECONDS * speed, MOST_AHEAD_M) / PATH_STEPS
        for step in range(PATH_STEPS if (moving - 1) % PATH_STRIDE == 0 else 0):
            offset = complex((step + 1) * stride, (total % 3 - 1) * STRAY_M)
            points[total], total = mark.at + offset * mark.velocity * (1 / speed), total + 1
    return points[:total]


class Unseen:
    """The beams that cameras have lost, and points that keep the vehicle from driving there."""

    def __init__(self) -> None:
        # A camera's report stands while the others report, so what it has lost is kept.
        self._found: dict[str, tuple[Report, float, tuple[np.ndarray, np.ndarray]]] = {}

    def __call__(
        self, failing: dict[str, Report], sectors: dict[str, Sector], reach: float
    ) -> tuple[np.ndarray, np.ndarray]:
        blind, points = np.zeros(BEAMS, bool), [np.empty(0, complex)]
        for camera, report in failing.items():
            found = self._found.get(camera)
            if not (found and found[0] is report and found[1] == reach):
                found = self._found[camera] = report, reach, _lost_by(report, sectors.get(camera), reach)
            beams, stops = found[2]
            blind |= beams
            points.append(stops)
        return blind, np.concatenate(points)


def _lost_by(report: Report, sector: Sector | None, reach: float) -> tuple[np.ndarray, np.ndarray]:
    if sector and (space := report.ground):
        lost, own = np.isnan(space.ranges), (BEARINGS - sector.eye.yaw + math.pi) % (2 * math.pi) - math.pi
        ground = sector.eye.outer(_lost_ground(space.bearings[lost], space.near, reach))
        return np.interp(own, space.bearings, lost, 0, 0) > 0, ground
    # A camera whose sector is not known may face any way.
    beams = sector.holds_bearings(BEARINGS, BLIND_MARGIN) if sector else np.ones(BEAMS, bool)
    return beams, stop_points(DIRECTIONS[beams], reach)


def stop_points(directions: np.ndarray, reach: float) -> np.ndarray:
    """From the vehicle's origin outwards, so that a zone of any shape holds several."""
    radii = np.geomspace(STOP_RING_M, max(reach, 2 * STOP_RING_M), STOP_RINGS)
    return np.outer(radii, directions[::STOP_BEARINGS]).ravel()


def _lost_ground(bearings: np.ndarray, near: float, reach: float) -> np.ndarray:
    """In the camera's frame: the lost bearings, and the strips below the view that their ground passes into."""
    aheads = np.arange(0, reach + LOST_SPACING_M, LOST_SPACING_M)[:, None]
    points = aheads + 1j * np.maximum(aheads, near) * np.tan(bearings.clip(-1.4, 1.4))
    return np.unique(np.round(points / LOST_SPACING_M * 2)) * LOST_SPACING_M / 2
