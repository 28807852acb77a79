"""The camera's own motion over the ground, and its pitch in each frame."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from scene_nodes.camera.view import View
from scene_nodes.frame import Motion
from scene_nodes.geometry.footprints import turned
from scene_nodes.geometry.mounting import Mounting
from scene_nodes.ground.flow import FLOW_STRIDE, VIEW_FROM_GREY, Corners, Flow, grey_lens
from scene_nodes.ground.step import SHIFT, TILT, TURN, UNKNOWNS, fit_step

LONGEST_STEP_S = 0.6
FLOW_SIGMA_PX, FLOW_SIGMA_SHARE, STILL_PX = 0.25, 0.015, 0.2
INLIER_SIGMAS, LEAST_INLIERS, LEAST_INLIER_SHARE = 3.0, 8, 0.3
ACCELERATION_SIGMA, LOST_SPEED_SIGMA, TURN_RATE_SIGMA = 4.0, 10.0, 0.5
BOUNCE_SIGMA = 0.04  # The camera rises and falls by this many of its heights a second.
KNOWN_SPEED_SIGMA, KNOWN_SPEED_SHARE = 0.15, 0.15  # in camera heights a second; of the speed
# Flow is found only near to where it is expected, so a lost camera tries these in turn, in camera heights a second.
TRIAL_SPEEDS = (0.0, 4.0, 9.0, 15.0, 22.0)
LEAST_SPEED = 0.3  # in camera heights a second
SWAY_SIGMA, SWAY_S = math.radians(1.0), 4.0  # Braking and bumps tilt a vehicle, and it then settles.
MOST_SWAY_SIGMAS = 5.0
GRADE_SIGMA = 0.004  # The ground's own slope changes by this angle over a camera height of travel.


@dataclass(frozen=True)
class Travel:
    """What the pictures show of the camera itself."""

    motion: Motion | None  # of the vehicle
    mounting: Mounting  # with this frame's pitch
    pitch_sigma: float
    # With `motion`, this 4x4 matrix takes points from this optical frame into the last one, in camera heights.
    step: np.ndarray | None = None
    scale_sigma: float = math.inf  # of `motion`'s speed, as a share of it


@dataclass(frozen=True)
class _Earlier:
    corners: Corners
    stamp: float
    view: View
    yaw: float


class MotionEstimator:
    """For one camera. Call `follow` with each picture, and then `update` with its classes."""

    def __init__(self) -> None:
        self._earlier: _Earlier | None = None
        self._rates, self._failures = np.zeros(UNKNOWNS), 1  # the unknowns of a step that lasts a second
        self._mounting: Mounting | None = None
        self._pitch, self._pitch_variance, self._scale_sigma = 0.0, math.inf, math.inf

    def follow(self, grey: np.ndarray, view: View, stamp: float | None) -> Flow | None:
        """The flow since the last frame. It needs nothing of this frame's network."""
        earlier, mounting = self._earlier, self._mounting
        if not (earlier and mounting and stamp is not None and view is earlier.view):
            return None
        if not 0 < (seconds := stamp - earlier.stamp) <= LONGEST_STEP_S:
            return None
        step, axes = self._rates * seconds, mounting.level_from_optical
        grey_from_ray, ray_from_grey = grey_lens(view.intrinsics)
        back = grey_from_ray @ cv2.Rodrigues(step[TURN])[0].T
        by_ground = back @ (np.eye(3) + np.outer(step[SHIFT] @ axes, axes[2])) @ ray_from_grey
        return earlier.corners.followed_into(grey, by_ground, back @ ray_from_grey, self._failures > 0)

    def update(
        self,
        flow: Flow | None,
        corners: Corners,
        view: View,
        stamp: float | None,
        mounting: Mounting,
        mounting_sigma: float,
    ) -> Travel:
        """`mounting_sigma` is that of the mounting's pitch."""
        earlier, motion, step, settled_variance = self._earlier, None, None, SWAY_SIGMA**2 + mounting_sigma**2
        self._earlier = None if stamp is None else _Earlier(corners, stamp, view, mounting.yaw)
        if flow is None or earlier is None or stamp is None:
            self._pitch, self._pitch_variance, self._failures = mounting.pitch, settled_variance, 1
        else:
            seconds = stamp - earlier.stamp
            if (step := self._fit(flow, view, seconds)) is not None:
                motion = self._vehicle_motion(mounting, seconds, (mounting.yaw - earlier.yaw) / seconds)
            kept = math.exp(-seconds / SWAY_S)
            most = MOST_SWAY_SIGMAS * math.sqrt(settled_variance)
            self._pitch = mounting.pitch + min(max(kept * (self._pitch - mounting.pitch), -most), most)
            self._pitch_variance = min(self._pitch_variance + (1 - kept) * SWAY_SIGMA**2 / 4, settled_variance)
        self._mounting = replace(mounting, pitch=self._pitch)
        return Travel(motion, self._mounting, math.sqrt(self._pitch_variance), step, self._scale_sigma)

    def _fit(self, flow: Flow, view: View, seconds: float) -> np.ndarray | None:
        """Take in one step, and return it if it gave the speed. A turn can be known where the speed is not."""
        assert self._mounting
        axes, height = self._mounting.level_from_optical, self._mounting.height
        flow = _without_passengers(flow)
        pixels = np.hstack([flow.before, flow.after]).reshape(-1, 2) @ VIEW_FROM_GREY[:2, :2] + VIEW_FROM_GREY[:2, 2]
        rays = np.ascontiguousarray(view.intrinsics.rays(pixels)[:, :2]).reshape(-1, 4)
        speed_sigma = (LOST_SPEED_SIGMA if self._failures else ACCELERATION_SIGMA * seconds) / height
        sigmas = seconds * np.array([*[TURN_RATE_SIGMA] * 3, speed_sigma, speed_sigma, BOUNCE_SIGMA, 0])
        # Only travel shows the pitch. Before a standing camera, passers-by would pass for it.
        shows_pitch = math.hypot(*self._rates[3:5]) > LEAST_SPEED
        sigmas[TILT] = math.sqrt(self._pitch_variance) if shows_pitch else 1e-6
        noises = FLOW_SIGMA_PX + FLOW_SIGMA_SHARE * np.hypot(*(flow.after - flow.before).T.astype(float))
        noises *= FLOW_STRIDE / view.intrinsics.fy
        step, information, misses = fit_step(rays, flow.on_ground, axes, noises, self._rates * seconds, sigmas**-2)
        variances, fits, travel = np.diag(np.linalg.inv(information)), misses < INLIER_SIGMAS, math.hypot(*step[3:5])
        travel_sigma = math.sqrt(variances[3:5].sum())
        self._scale_sigma = travel_sigma / travel if travel else math.inf
        is_sharp = travel_sigma < KNOWN_SPEED_SIGMA * seconds + KNOWN_SPEED_SHARE * travel
        has_turn = _is_agreed(fits) or _is_agreed(fits[~flow.on_ground])
        has_speed = has_turn and is_sharp and _is_agreed(fits[flow.on_ground])
        turn = axes @ step[TURN]
        if has_turn:
            self._pitch += float(turn[1])
            if has_speed and shows_pitch:
                self._pitch, self._pitch_variance = self._pitch + float(step[TILT]), variances[TILT]
            self._pitch_variance += GRADE_SIGMA**2 * travel
        else:
            self._pitch_variance = math.inf
        # Only the turn about the vertical lasts until the next step.
        self._rates[TURN] = has_turn * turn[2] * axes[2] / seconds
        self._failures = 0 if has_speed else self._failures + 1
        if has_speed:
            self._rates[3:5] = step[3:5] / seconds
        elif self._failures > 1:
            speed = TRIAL_SPEEDS[(self._failures - 1) % len(TRIAL_SPEEDS)]
            self._rates[3:5] = turned(np.array([speed, 0.0]), -self._mounting.yaw)
        return _as_matrix(step, axes) if has_speed else None

    def _vehicle_motion(self, mounting: Mounting, seconds: float, pan_rate: float) -> Motion:
        turn_rate = float(self._mounting.level_from_optical[2] @ self._rates[TURN]) if self._mounting else 0.0
        # The step is a chord, which points along the heading that the camera had halfway.
        velocity = turned(self._rates[3:5] * mounting.height, mounting.yaw - turn_rate * seconds / 2)
        yaw_rate = turn_rate - pan_rate
        forward, left = velocity - Motion(0, 0, yaw_rate).velocity_at(mounting.position[None, :2])[0]
        return Motion(float(forward), float(left), yaw_rate)


def _as_matrix(step: np.ndarray, axes: np.ndarray) -> np.ndarray:
    matrix, (ahead, left, up) = np.eye(4), step[SHIFT]
    matrix[:3, :3], matrix[:3, 3] = cv2.Rodrigues(step[TURN])[0], (ahead, left, up + ahead * step[TILT]) @ axes
    return matrix


def _is_agreed(fits: np.ndarray) -> bool:
    return bool(np.count_nonzero(fits) >= max(LEAST_INLIERS, LEAST_INLIER_SHARE * len(fits)))


def _without_passengers(flow: Flow) -> Flow:
    """A bonnet, dirt and the vehicle's shadow keep their place while the world goes by."""
    is_still = np.abs(flow.after - flow.before).max(1, initial=0) < STILL_PX
    standing = is_still[~flow.on_ground]
    return flow[~(is_still & flow.on_ground)] if len(standing) and standing.mean() < 0.3 else flow
