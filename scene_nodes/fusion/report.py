"""What one camera last said."""

import cmath
import itertools
import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from scene_nodes.frame import Motion
from scene_nodes.fusion.marks import Sight
from scene_nodes.geometry.footprints import across_sigma, polar_covariances
from scene_nodes.geometry.mounting import Mounting
from scene_nodes.geometry.place import Place
from scene_nodes.obstacles.placing import Fan, fan_of, footprint_hits, is_only_an_outline, on_vehicle
from scene_nodes.scene import FreeSpace, Obstacle, Status

TILT_SIGMA, END_SIGMA_SHARE, LEAST_SIGMA_M = math.radians(0.5), 0.02, 0.02  # of where a thing meets the ground
LEAST_RANGE_SIGMA_M = 0.05
FOOTPRINT_SLACK_M, SAME_RANGE_SHARE = 0.4, 1.3  # within which an obstacle is what ends a bearing


@dataclass(frozen=True)
class Report:
    status: Status
    reason: str = ""
    stamp_ns: int = 0
    obstacles: list[Obstacle] = field(default_factory=list)  # in the optical frame
    free_space: FreeSpace | None = None
    mounting: Mounting | None = None  # where it is None, `reason` says why
    direction_known: bool = True  # or else the mounting only assumes that the camera faces forward
    motion: Motion | None = None  # the vehicle's, as the pictures show it

    @cached_property
    def placed(self) -> list[Obstacle]:
        """The obstacles in the vehicle's frame."""
        return on_vehicle(self.obstacles, self.mounting) if self.mounting else []

    @cached_property
    def ground(self) -> FreeSpace | None:
        """The free space, if it can be steered by. A degraded camera's can only if it says which bearings are lost."""
        space = self.free_space
        if not (space and self.mounting and math.isfinite(space.near)) or self.status == Status.BLIND:
            return None
        return space if self.status == Status.OK or np.isnan(space.ranges).any() else None

    @cached_property
    def fan(self) -> Fan | None:
        return fan_of(self.ground, self.mounting) if self.ground and self.mounting else None

    @cached_property
    def outlined(self) -> list[bool]:
        """For each obstacle, whether the free space alone is to mark it."""
        if not (self.mounting and (space := self.ground)):
            return [False] * len(self.obstacles)
        bearings = space.bearings
        return [is_only_an_outline(each, bearings, space.obstacle_ranges, self.mounting) for each in self.obstacles]

    def outlines(self, placed: Obstacle) -> bool:
        return any(each is placed for each in itertools.compress(self.placed, self.outlined))

    @cached_property
    def covariances(self) -> np.ndarray:
        """Of each placed obstacle's x and y."""
        if not (self.mounting and self.placed):
            return np.empty((0, 2, 2))
        x, y = self.mounting.x, self.mounting.y
        table = np.array([(each.position[0] - x, each.position[1] - y, each.range_sigma) for each in self.placed])
        across = across_sigma(np.hypot(table[:, 0], table[:, 1]))
        return polar_covariances(table[:, :2], np.maximum(table[:, 2], LEAST_RANGE_SIGMA_M), across)

    def sight(self, vehicle: Place) -> Sight | None:
        if not (self.mounting and (space := self.ground)):
            return None
        mounting, bearings = self.mounting, space.bearings
        edges = space.near / np.maximum(np.cos(bearings), 0.2)
        ends = np.maximum(space.obstacle_ranges, edges)
        sigmas = LEAST_SIGMA_M + ends * (END_SIGMA_SHARE + TILT_SIGMA * ends / mounting.height)
        tracked = np.zeros(len(ends), bool)
        if shaped := [each for each, is_outlined in zip(self.obstacles, self.outlined, strict=True) if not is_outlined]:
            hits = footprint_hits(shaped, bearings, mounting, FOOTPRINT_SLACK_M)
            farthest = np.maximum(hits + 2 * FOOTPRINT_SLACK_M, edges) * SAME_RANGE_SHARE
            tracked = (hits < SAME_RANGE_SHARE * ends) & (ends < farthest)
        eye = vehicle.then(Place.of(mounting.x, mounting.y, mounting.yaw))
        first, step, near, height = map(float, (space.angle_min, space.angle_increment, space.near, mounting.height))
        return Sight(*eye, first, step, near, height, space.ranges.astype(float), ends, sigmas, tracked)


@dataclass(frozen=True)
class Sector:
    """The wedge of ground that a camera looks over. Nearer than `near`, it lies below the view."""

    eye: Place  # on the vehicle
    rightmost: float = -math.pi
    leftmost: float = math.pi
    near: float = 0.0

    @classmethod
    def of(cls, mounting: Mounting, space: FreeSpace | None) -> "Sector":
        """With no free space, the camera may see any way."""
        eye = Place.of(mounting.x, mounting.y, mounting.yaw)
        return cls(eye, space.angle_min, float(space.bearings[-1]), space.near) if space else cls(eye)

    def holds_bearing(self, own: float, margin: float = 0.0) -> bool:
        return self.rightmost - margin <= own <= self.leftmost + margin

    def holds_bearings(self, bearings: np.ndarray, margin: float = 0.0) -> np.ndarray:
        """For bearings in the vehicle's frame."""
        own = (bearings - self.eye.yaw + math.pi) % (2 * math.pi) - math.pi
        return (own >= self.rightmost - margin) & (own <= self.leftmost + margin)

    def holds(self, point: complex) -> bool:
        return self.holds_bearing(cmath.phase(self.eye.inner(point)))
