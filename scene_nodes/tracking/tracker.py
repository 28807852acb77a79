"""Identity, size, velocity and time to collision."""

import itertools
import math

import numpy as np

from scene_nodes.frame import NANOSECONDS, STEP_WITHOUT_STAMPS_NS, Motion
from scene_nodes.geometry.footprints import turned
from scene_nodes.geometry.mounting import Mounting
from scene_nodes.geometry.scale import ScaleCues
from scene_nodes.scene import UNKNOWN_VECTOR, Obstacle
from scene_nodes.settings import Settings
from scene_nodes.tracking.association import associate, repeats
from scene_nodes.tracking.collision import closing_speeds
from scene_nodes.tracking.kinds import KINDS, SPEED_SIGMAS
from scene_nodes.tracking.tracks import Tracks

LONGEST_UNSEEN_S = 1.0
SIGHTINGS_TO_CONFIRM = 3
KNOWN_SPEED_SIGMA, KNOWN_SPEED_SHARE = 3.0, 1.0  # of both axes together; of the kind's own sigma along one
# Where nothing measures the vehicle's motion, it may have any speed along its heading, and may change it.
OWN_SPEED_SIGMA, OWN_ACCELERATION_DENSITY = 10.0, 0.6
OWN_MOTION_LASTS_S = 0.5
STEADY_TURN_S = 0.5  # A camera that shakes must not seem to fling far things about.


class Tracker:
    def __init__(self) -> None:
        self._ids = itertools.count(1)  # It is never reset, so that an id never names two objects.
        self._tracks = Tracks.sighted([], ScaleCues.by_size_alone(np.empty(0)), Mounting(1.0))
        self._stamp: float | None = None
        self._own_velocity, self._yaw_rate, self._own_age = np.zeros(2), 0.0, math.inf
        self._yaw = self._steady_yaw_rate = 0.0

    def update(
        self,
        obstacles: list[Obstacle],
        stamp: float | None,
        mounting: Mounting,
        motion: Motion | None,
        settings: Settings,
        cues: ScaleCues | None = None,
        emerging: np.ndarray | bool = False,
    ) -> list[Obstacle]:
        """The obstacles with ids and velocities. One below `min_score` is kept only if it continues a track.

        They come ranged by apparent size, with the ground's view of that in `cues`, and leave at their tracks' ranges.
        `emerging` marks the people whom the view's side cuts off.
        """
        self._predict(self._time_step(stamp), mounting, motion)
        if cues is None:
            cues = ScaleCues.by_size_alone(np.array([(each.range_sigma / each.depth) ** 2 for each in obstacles]))
        seen = Tracks.sighted(obstacles, cues, mounting, emerging)
        strong = seen.strengths >= settings.min_score
        old, matched = associate(self._tracks, seen, strong)
        continued = self._tracks[old]
        continued.correct(seen[matched])
        strong[matched] = False
        fresh = np.flatnonzero(strong)
        rows, shown = np.concatenate([matched, fresh]), continued + self._born(seen[fresh], mounting)
        single = ~repeats(shown)
        rows, shown = rows[single], shown[single]
        sigmas = shown.learn_sizes(cues.size_variances[rows], self._own_velocity, self._knows_own_motion)
        self._tracks = shown + self._tracks[np.delete(np.arange(len(self._tracks)), old)]
        return self._described([obstacles[row] for row in rows], shown, sigmas, mounting, settings.vehicle_width)

    @property
    def _knows_own_motion(self) -> bool:
        return self._own_age <= OWN_MOTION_LASTS_S

    def _time_step(self, stamp: float | None) -> float | None:
        """Seconds since the last frame, or None where the stamps do not tell. Time that jumps back ends all tracks."""
        last, self._stamp = self._stamp, stamp
        if stamp is None or last is None or stamp == last:
            return None
        if not 0 < stamp - last <= LONGEST_UNSEEN_S:
            self._tracks, self._own_age = self._tracks[np.zeros(0, int)], math.inf
            return None
        return stamp - last

    def _predict(self, step: float | None, mounting: Mounting, motion: Motion | None) -> None:
        seconds = step or STEP_WITHOUT_STAMPS_NS / NANOSECONDS
        for clock in (self._tracks.unseen, self._tracks.ages):
            clock += seconds
        tracks = self._tracks = self._tracks[self._tracks.unseen <= LONGEST_UNSEEN_S]
        pan, self._yaw = mounting.yaw - self._yaw, mounting.yaw  # a camera may turn on its vehicle
        self._follow_vehicle(seconds, mounting, motion)
        if step is None:
            tracks.forget_motion()
        else:
            turn, density = self._yaw_rate * step, 0.0 if self._knows_own_motion else OWN_ACCELERATION_DENSITY
            tracks.advance(step, turned(self._own_velocity, turn / 2) * step, turn + pan, density)

    def _follow_vehicle(self, seconds: float, mounting: Mounting, motion: Motion | None) -> None:
        """Without a measurement, the last velocity stands. Tracks keep their relative speeds when one comes again."""
        if motion is None:
            self._own_age += seconds
            if not self._knows_own_motion:
                self._yaw_rate = self._steady_yaw_rate = 0.0
            return
        velocity = turned(motion.velocity_at(mounting.position[None, :2])[0], -mounting.yaw)
        if not self._knows_own_motion:
            measured = self._tracks.sightings > 1
            self._tracks.states[measured, 2:] += velocity - self._own_velocity
        rate = 1 - math.exp(-(self._own_age + seconds) / STEADY_TURN_S)
        self._steady_yaw_rate += rate * (motion.yaw_rate - self._steady_yaw_rate)
        self._own_velocity, self._yaw_rate, self._own_age = velocity, motion.yaw_rate, 0.0

    def _born(self, born: Tracks, mounting: Mounting) -> Tracks:
        born.ids = np.fromiter(self._ids, int, len(born))
        if not self._knows_own_motion:
            heading = turned(np.array([OWN_SPEED_SIGMA, 0.0]), -mounting.yaw)
            born.covariances[:, 2:, 2:] += np.outer(heading, heading)
        return born

    def _described(
        self, obstacles: list[Obstacle], tracks: Tracks, sigmas: np.ndarray, mounting: Mounting, vehicle_width: float
    ) -> list[Obstacle]:
        turning = Motion(0, 0, self._steady_yaw_rate).velocity_at(tracks.places)
        relative = (tracks.likely_velocities() if self._knows_own_motion else tracks.states[:, 2:]) - self._own_velocity
        velocities = (relative - turning) @ mounting.level_from_optical[:2]
        middle = turned(np.array([0, -mounting.y]), -mounting.yaw)
        swerve = self._steady_yaw_rate * self._own_velocity[::-1] * (-1, 1)
        closing = closing_speeds(tracks, relative, swerve, middle, vehicle_width)
        confirmed, kinds = tracks.sightings >= SIGHTINGS_TO_CONFIRM, tracks.kinds
        speed_sigmas = np.sqrt(tracks.covariances[:, 2, 2] + tracks.covariances[:, 3, 3])
        known = confirmed & (speed_sigmas < np.minimum(KNOWN_SPEED_SIGMA, KNOWN_SPEED_SHARE * SPEED_SIGMAS[kinds]))
        columns = tracks.scales, sigmas, kinds, tracks.ids, tracks.ages, confirmed, velocities, closing, known
        rows = zip(obstacles, *(column.tolist() for column in columns), strict=True)
        return [
            obstacle.rescaled(
                scale,
                sigma,
                class_name=KINDS[kind],
                id=track_id,
                age=age,
                confirmed=is_confirmed,
                velocity=tuple(velocity) if is_known else UNKNOWN_VECTOR,
                ttc=scale * obstacle.range / speed if is_known else math.nan,
            )
            for obstacle, scale, sigma, kind, track_id, age, is_confirmed, velocity, speed, is_known in rows
        ]
