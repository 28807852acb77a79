"""The zone that a collision monitor projects along each command: the footprint, and a gap to stop short by."""

import json

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from scene_nodes.errors import Refusal
from scene_nodes.geometry.place import pairs_of
from scene_nodes.support.compiled import compiled

STOP_SHORT_M = 0.15
RIM_M = 0.02
LONGEST_M = 50


class Zone:
    def __init__(self, footprint: str) -> None:
        """`footprint` is as Nav2 spells it: "[[x, y], [x, y], ...]"."""
        try:
            body = np.array(json.loads(footprint), float)
            if body.ndim != 2 or body.shape[1] != 2 or not np.abs(body).max() < LONGEST_M:
                raise ValueError
            self._body, zone = ConvexHull(body).equations, ConvexHull(np.vstack([body, _nose(body)]))
        except (ValueError, TypeError, QhullError) as error:
            raise Refusal(
                f"footprint must be three or more corners in metres, [[x, y], ...], not {footprint!r}"
            ) from error
        self.corners, self._sides = zone.points[zone.vertices], zone.equations
        self.front = float(body[:, 0].max())
        self.inner_radius = float(-self._body[:, 2].max())  # negative if the origin is outside the footprint
        self._radius = np.hypot(*self.corners.T).max() + 2 * RIM_M

    def holds(self, points: np.ndarray) -> np.ndarray:
        """Its outline counts as inside."""
        return (pairs_of(points) @ self._sides[:, :2].T + self._sides[:, 2] < 1e-6).all(1)

    def outside(self, points: np.ndarray) -> np.ndarray:
        """The points, with those in the zone moved to its rim.

        One point inside would block every command. On the rim, it blocks only those that lead towards it.
        """
        return _moved_out(points, self._sides, self._body, self._radius)


@compiled
def _moved_out(points: np.ndarray, sides: np.ndarray, body: np.ndarray, radius: float) -> np.ndarray:
    """Each goes out by the body's nearest side. A side is its outward normal and its offset."""
    moved = np.empty_like(points)
    for index, point in enumerate(points):
        moved[index], x, y = point, point.real, point.imag
        if not x * x + y * y < radius * radius:
            continue
        farthest, way_x, way_y, distance = -np.inf, 0.0, 0.0, np.inf
        for side in range(len(body)):
            beyond = body[side, 0] * x + body[side, 1] * y + body[side, 2]
            if beyond > farthest:
                farthest, way_x, way_y = beyond, body[side, 0], body[side, 1]
        for side in range(len(sides)):
            depth = max(RIM_M - sides[side, 0] * x - sides[side, 1] * y - sides[side, 2], 0.0)
            distance = min(distance, depth / max(sides[side, 0] * way_x + sides[side, 1] * way_y, 1e-9))
        moved[index] += distance * complex(way_x, way_y)
    return moved


def _nose(body: np.ndarray) -> np.ndarray:
    """The outline moved ahead, and rounded so that a vehicle that has stopped before a wall can turn on the spot."""
    ahead = np.linspace(body, np.roll(body, 1, axis=0), 4, endpoint=False).reshape(-1, 2) + (STOP_SHORT_M, 0)
    return ahead * np.minimum(1, ahead[:, 0].max() / np.hypot(*ahead.T).clip(1e-6))[:, None]
