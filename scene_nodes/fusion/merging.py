"""One obstacle and one id where cameras' views overlap."""

import itertools
import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from scene_nodes.classes import ANY_VEHICLE
from scene_nodes.fusion.report import Report, Sector
from scene_nodes.fusion.things import corners_of
from scene_nodes.geometry.footprints import nearest_distances, sigmas_apart
from scene_nodes.obstacles.placing import footprints_of
from scene_nodes.scene import Obstacle

GATE_SIGMAS = 3.0
EXTENT_SHARE = 0.2  # of an object's length: cameras that see different sides of it disagree on its centre
SECONDS_TO_KEEP_IDS = 2.0

Track = tuple[str, int]  # a camera, and its own id


@dataclass
class Fused:
    """An obstacle in the vehicle's frame."""

    obstacle: Obstacle
    covariance: np.ndarray  # of its x and y
    parts: dict[str, Obstacle]  # as each camera saw it
    sectors: list[Sector]  # of those cameras
    id: int = 0

    def __post_init__(self) -> None:
        self.at = complex(*self.obstacle.position[:2])
        # Two that are farther apart than their gates together cannot be one.
        variance = self.covariance.item(0) + self.covariance.item(3)
        self.gate = GATE_SIGMAS * (math.sqrt(variance) + EXTENT_SHARE * abs(self.obstacle.size[0]))
        self.tracks: list[Track] = [(camera, part.id) for camera, part in self.parts.items() if part.id is not None]


def sightings(camera: str, report: Report, sector: Sector, lag: float) -> list[Fused]:
    """Moved on by `lag` seconds, to the time that all cameras share."""
    seen = []
    for index, each in enumerate(report.placed):
        moved = Obstacle(**vars(each))
        if lag and math.isfinite(sum(each.velocity)):
            moved.position = tuple([at + lag * speed for at, speed in zip(each.position, each.velocity, strict=True)])
        seen.append(Fused(moved, report.covariances[index], {camera: each}, [sector]))
    return seen


class Merger:
    def __init__(self) -> None:
        self._new_ids = itertools.count(1)
        self._ids: dict[Track, tuple[int, float]] = {}  # with when it was last seen

    def __call__(self, cameras: list[list[Fused]], now: float) -> list[Fused]:
        """Nearest first. Ranges are then from the vehicle's origin."""
        merged: list[Fused] = []
        for seen in cameras:
            pairs = dict(_pairs(seen, merged))
            for index, each in enumerate(seen):
                if index in pairs:
                    merged[pairs[index]] = _joined(merged[pairs[index]], each)
                else:
                    merged.append(each)
        ranges = nearest_distances(*footprints_of([each.obstacle for each in merged])).tolist()
        self._ids = {track: known for track, known in self._ids.items() if now - known[1] < SECONDS_TO_KEEP_IDS}
        used: set[int] = set()
        for each, distance in zip(merged, ranges, strict=True):
            # The oldest id wins, so an object keeps it as it passes from one camera to the next.
            inherited = {self._ids[track][0] for track in each.tracks if track in self._ids} - used
            used.add(identity := min(inherited) if inherited else next(self._new_ids))
            self._ids.update(dict.fromkeys(each.tracks, (identity, now)))
            each.id, each.obstacle.id, each.obstacle.range = identity, identity, distance
        return sorted(merged, key=lambda each: each.obstacle.range)


def _pairs(first: list[Fused], second: list[Fused]) -> list[tuple[int, int]]:
    if not any(abs(one.at - other.at) < one.gate + other.gate for one in first for other in second):
        return []
    (centres, spreads, small), (other_centres, other_spreads, other_small) = _columns(first), _columns(second)
    gaps = centres[:, None] - other_centres
    sigmas = sigmas_apart(gaps, spreads[:, None] + other_spreads)
    allowed = (sigmas < GATE_SIGMAS) & (small[:, None] == other_small)
    for row, column in np.argwhere(allowed).tolist():
        allowed[row, column] = _in_both_views(first[row], second[column])
    rows, columns = linear_sum_assignment(np.where(allowed, sigmas - 2 * GATE_SIGMAS, 0))
    return [(row, column) for row, column in zip(rows.tolist(), columns.tolist(), strict=True) if allowed[row, column]]


def _in_both_views(first: Fused, second: Fused) -> bool:
    """A far range's sigma is long enough to reach another car, in a view that shares no ground with this one."""
    points = [each for one in (first, second) for each in (one.at, *corners_of(one.obstacle))]
    return any(all(any(each.holds(point) for each in one.sectors) for one in (first, second)) for point in points)


def _columns(seen: list[Fused]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return (
        np.array([each.obstacle.position[:2] for each in seen]),
        np.array([each.covariance + (EXTENT_SHARE * each.obstacle.size[0]) ** 2 * np.eye(2) for each in seen]),
        np.array([each.obstacle.class_name not in ANY_VEHICLE for each in seen]),
    )


def _joined(first: Fused, second: Fused) -> Fused:
    """Both cameras misjudge an object's size alike, so two views are no surer than the better one."""
    gain = first.covariance @ np.linalg.inv(first.covariance + second.covariance)
    x, y = first.obstacle.position[:2] + gain @ np.subtract(second.obstacle.position[:2], first.obstacle.position[:2])
    best, other = sorted((first, second), key=lambda each: -each.obstacle.score)
    moving = best.obstacle if math.isfinite(best.obstacle.velocity[0]) else other.obstacle
    obstacle = replace(
        best.obstacle,
        position=(float(x), float(y), best.obstacle.position[2]),
        range_sigma=min(first.obstacle.range_sigma, second.obstacle.range_sigma),
        velocity=moving.velocity,
        ttc=float(np.fmin(first.obstacle.ttc, second.obstacle.ttc)),
        sources=tuple(dict.fromkeys(best.obstacle.sources + other.obstacle.sources)),
    )
    covariance = min(first.covariance, second.covariance, key=np.trace)
    return Fused(obstacle, covariance, first.parts | second.parts, first.sectors + second.sectors)
