"""Points that keep a vehicle from backing onto ground that it has neither seen nor driven over."""

import numpy as np

from scene_nodes.fusion.grid import CELL_M, EvidenceGrid
from scene_nodes.fusion.zone import Zone
from scene_nodes.geometry.place import Place

TAIL_SHARE = 0.95  # Corners this far back make the tail.
LANE_SHARE = 0.5  # of the width, which must be known: a straight line back soon overhangs a curved trail
CLEARANCE_M = 0.005
SLACK_M = 2 * CELL_M  # Standing on a cell makes all of it known. With no slack, the vehicle could creep back for ever.


class RearGuard:
    def __init__(self, zone: Zone) -> None:
        corners = zone.corners @ (1, 1j)
        self._back, right, left = corners.real.min(), corners.imag.min(), corners.imag.max()
        self._lanes = 1j * _spaced(right, left) * LANE_SHARE
        ground = (_spaced(self._back, zone.front)[:, None] + 1j * _spaced(right, left)).ravel()
        self._ground = ground[zone.holds(ground)]
        # They lie just outside the circle that the tail sweeps, so they never block a turn on the spot.
        tail = corners[corners.real <= TAIL_SHARE * self._back]
        asides = np.linspace(tail.imag.min(), tail.imag.max(), 3) * (1 - CLEARANCE_M)
        self._points = 1j * asides - np.sqrt((np.abs(tail).max() + CLEARANCE_M) ** 2 - asides**2)

    def __call__(self, grid: EvidenceGrid, vehicle: Place, reach: float) -> np.ndarray:
        """In the vehicle's frame. There are none if the way back is known for all of `reach`."""
        grid.tread(vehicle.outer(self._ground))
        backs = np.arange(0, reach, CELL_M / 2)
        unknown = backs[~grid.knows(vehicle.outer(self._back - backs[:, None] + self._lanes)).all(1)]
        return self._points - max(unknown[0] - SLACK_M, 0) if len(unknown) else np.empty(0, complex)


def _spaced(first: float, last: float) -> np.ndarray:
    """Close enough to miss no cell, at any heading."""
    return np.linspace(first, last, int(abs(last - first) / (0.7 * CELL_M)) + 2)
