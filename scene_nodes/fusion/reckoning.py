"""Where the vehicle is: odometry's own pose where it gives one, and otherwise the sum of its motion."""

import cmath
import math

from scene_nodes.camera.odometry import Fix
from scene_nodes.frame import NANOSECONDS, Motion
from scene_nodes.geometry.place import Place
from scene_nodes.tracking.tracker import STEADY_TURN_S

LONGEST_STEP_SECONDS = 2.0  # A longer one is a jump of the clock.
HELD_SECONDS = 0.3  # A vehicle does not stop dead when its motion is lost.
FASTEST, FARTHEST_M = 150.0, 1e8  # Beyond these, a number is a fault of its source.
JUMP_M, JUMP_RADIANS = 0.15, 0.1  # and as much again as the step itself


class Reckoning:
    def __init__(self) -> None:
        self.place, self.motion = Place(), Motion(0.0)
        self._steady_yaw_rate: float | None = None
        self.frame = ""  # of odometry, while `place` is in it
        self.clock = 0.0  # the stamps' seconds, without their jumps
        self._stamp_ns: int | None = None
        self._moved_at = 0.0

    @property
    def steady_motion(self) -> Motion:
        """With the smoothed yaw rate that tracks' velocities are relative to."""
        return Motion(self.motion.forward, self.motion.left, self._steady_yaw_rate or 0.0)

    def advance(self, stamp_ns: int, motion: Motion | None, fix: Fix | None) -> Place | None:
        """If the frame itself has moved, as when odometry starts or relocalises, it returns the old one in the new."""
        step = 0.0 if self._stamp_ns is None else (stamp_ns - self._stamp_ns) / NANOSECONDS
        if -LONGEST_STEP_SECONDS < step < 0:  # Cameras' stamps interleave.
            return None
        self._stamp_ns, step = stamp_ns, step if abs(step) <= LONGEST_STEP_SECONDS else 0.0
        self.clock += abs(step)
        fix = fix if fix and abs(fix.place.at) < FARTHEST_M else None
        if motion and math.hypot(motion.forward, motion.left, motion.yaw_rate) < FASTEST:
            self.motion, self._moved_at = motion, self.clock
        elif self.clock - self._moved_at > HELD_SECONDS:
            self.motion = Motion(0.0)
        steady = self.motion.yaw_rate if self._steady_yaw_rate is None else self._steady_yaw_rate
        self._steady_yaw_rate = steady + (1 - math.exp(-abs(step) / STEADY_TURN_S)) * (self.motion.yaw_rate - steady)
        before, frame_before, expected = self.place, self.frame, self._after(step)
        self.place, self.frame = (fix.place, fix.frame) if fix else (expected, "")
        slip = abs(self.place.at - expected.at) - abs(expected.at - before.at)
        twist = abs(cmath.phase(self.place.heading / expected.heading)) - abs(self.motion.yaw_rate * step)
        if fix and (self.frame != frame_before or slip > JUMP_M or twist > JUMP_RADIANS):
            return self.place.then(expected.inverse())
        return None

    def place_at(self, stamp_ns: int) -> Place:
        """For a stamp a little before the latest."""
        step = (stamp_ns - (self._stamp_ns or stamp_ns)) / NANOSECONDS
        return self._after(step) if abs(step) < LONGEST_STEP_SECONDS else self.place

    def _after(self, seconds: float) -> Place:
        return self.place.driven(complex(self.motion.forward, self.motion.left), self.motion.yaw_rate, seconds)
