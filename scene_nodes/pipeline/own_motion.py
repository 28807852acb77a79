"""The stage that follows the camera's own motion, holds it against odometry, and finds what it shows to stand up."""

import logging
import math
from collections import deque

import numpy as np

from scene_nodes.camera.view import View
from scene_nodes.frame import Motion
from scene_nodes.ground.flow import Corners, Flow
from scene_nodes.ground.motion import LEAST_SPEED, SWAY_SIGMA, MotionEstimator, Travel
from scene_nodes.ground.parallax import Parallax
from scene_nodes.pipeline.ground_fit import Ground
from scene_nodes.pipeline.prepare import PreparedFrame
from scene_nodes.pipeline.reading import Reading

FRAMES_COMPARED, LEAST_FRAMES_COMPARED = 60, 20
SUSPECT_RATIO = 1.35
# Where only far ground has corners, an error of pitch scales the speed alike in frame after frame.
MOST_SCALE_SIGMA = 0.1

log = logging.getLogger(__name__)


class OwnMotion:
    """For one camera. With `stills`, it follows nothing."""

    def __init__(self, *, stills: bool) -> None:
        self._stills, self._estimator, self._warned = stills, MotionEstimator(), False
        self._parallax = Parallax()
        self._ratios: deque[float] = deque(maxlen=FRAMES_COMPARED)
        self._followed: tuple[np.ndarray, Flow | None] | None = None

    def follow(self, grey: np.ndarray, view: View, stamp: float | None) -> None:
        """The part that needs no network."""
        if not self._stills:
            self._followed = grey, self._estimator.follow(grey, view, stamp)

    def travel(self, prepared: PreparedFrame, reading: Reading, ground: Ground) -> Travel:
        pitch_sigma = math.sqrt(ground.covariance[1, 1])
        if self._followed is None or reading.maps is None:
            return Travel(None, ground.mounting, math.hypot(pitch_sigma, SWAY_SIGMA))
        (grey, flow), frame = self._followed, prepared.frame
        corners = Corners(grey, reading.maps.classes)
        travel = self._estimator.update(flow, corners, prepared.view, frame.stamp, ground.mounting, pitch_sigma)
        is_driving = frame.motion and _speed(frame.motion) > LEAST_SPEED * ground.mounting.height
        if travel.motion and frame.motion and is_driving and travel.scale_sigma < MOST_SCALE_SIGMA:
            self._ratios.append(_speed(travel.motion) / _speed(frame.motion))
        return travel

    def raised_boxes(self, view: View, reading: Reading, travel: Travel) -> np.ndarray:
        """Of what stands on the ground that the network shows as clear."""
        if self._followed is None or reading.maps is None:
            return np.empty((0, 4))
        return self._parallax.raised_boxes(self._followed[0], reading.maps.classes, view, travel)

    def scale_fault(self) -> str:
        """Ranges on the ground are off by the same factor as the speed that the pictures show."""
        if len(self._ratios) < LEAST_FRAMES_COMPARED:
            return ""
        ratios = sorted(self._ratios)
        low, usual, high = (ratios[quarters * len(ratios) // 4] for quarters in (1, 2, 3))
        if low < SUSPECT_RATIO and high > 1 / SUSPECT_RATIO:
            return ""
        fault = (
            f"wrong scale: the pictures show {usual:.1f} times the speed that odometry gives, so ranges may be "
            "off by as much. Check the focal length, the camera's height and the odometry"
        )
        if not self._warned:
            log.warning("%s", fault)
            self._warned = True
        return fault


def _speed(motion: Motion) -> float:
    return math.hypot(motion.forward, motion.left)
