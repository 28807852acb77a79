"""Where a camera sits on the vehicle. The vehicle's frame is x forward, y left, z up, from the ground."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from scene_nodes.errors import Refusal
from scene_nodes.geometry.pose import Pose

BODY_FROM_OPTICAL = np.array([[0.0, 0.0, 1.0], [-1.0, 0.0, 0.0], [0.0, -1.0, 0.0]])


@dataclass(frozen=True)
class Mounting:
    """Metres and radians, as in REP 103: a positive pitch looks down and a positive yaw looks left."""

    height: float
    pitch: float = 0.0
    roll: float = 0.0
    yaw: float = 0.0
    x: float = 0.0
    y: float = 0.0

    def __post_init__(self) -> None:
        if not all(map(math.isfinite, vars(self).values())) or self.height <= 0:
            raise Refusal(f"a mounting needs finite numbers and a height above the ground, not {self}")

    @classmethod
    def from_pose(cls, vehicle_from_optical: Pose) -> "Mounting":
        body = Rotation.from_matrix(vehicle_from_optical.rotation @ BODY_FROM_OPTICAL.T)
        roll, pitch, yaw = body.as_euler("xyz").tolist()
        x, y, height = vehicle_from_optical.translation.tolist()
        return cls(height, pitch, roll, yaw, x, y)

    @property
    def position(self) -> np.ndarray:
        return np.array([self.x, self.y, self.height])

    @cached_property
    def level_from_optical(self) -> np.ndarray:
        """The rotation into a frame with x ahead of the camera, y to its left and z straight up."""
        return self._from_optical(0.0)

    @cached_property
    def vehicle_from_optical(self) -> np.ndarray:
        return self._from_optical(self.yaw)

    def _from_optical(self, yaw: float) -> np.ndarray:
        """Each frame has mountings of its own, and scipy takes several times as long over this."""
        turns = np.diag(np.array([self.roll, self.pitch, yaw], float))
        rolled, pitched, yawed = (cv2.Rodrigues(turn)[0] for turn in turns)
        return yawed @ pitched @ rolled @ BODY_FROM_OPTICAL
