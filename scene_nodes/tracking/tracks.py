"""A constant-velocity Kalman filter for each obstacle, as parallel arrays.

States are (x, y, vx, vy) in the camera's level frame. Velocities are over the ground, and the camera's own motion is
taken out at each step. Apparent size measures a distance up to a factor, which each track learns for itself.
"""

import math
from dataclasses import dataclass

import numpy as np

from scene_nodes.geometry.footprints import corner_offsets, polar_covariances, sigmas_apart
from scene_nodes.geometry.mounting import Mounting
from scene_nodes.geometry.scale import NO_CUE_VARIANCE, ScaleCues
from scene_nodes.scene import Obstacle
from scene_nodes.support.columns import Columns
from scene_nodes.tracking.kinds import ACCELERATION_DENSITIES, KINDS, PACES, SPEED_SIGMAS

LOST_PLACE_SIGMA = 2.0  # After a step of unknown length, a track may have moved this many metres.
# Only this share of range_sigma changes between frames. The rest comes from the object's unknown size.
JITTER_SHARE, MOST_JITTER = 0.4, 0.06
EMERGING_JITTER = 0.35  # The box of someone who steps into view grows, though they come no nearer.
BEARING_SIGMA = 0.006
USUAL_SIGMAS = 2.0  # A sighting that misses by more is trusted less: its box may be of a half-hidden thing.
STRENGTH_RATE, ROUGHNESS_RATE = 0.15, 0.2
ROUGHNESS_GAIN = 2.0  # A range that jumps about also wanders.
# The ground's error lasts while a thing stays on one stretch of road, and the network's changes as the thing turns.
GROUND_ERROR_S, SIZE_MEMORY_S = 1.5, 2.0
PACE_DOUBT = 1.0
OWN_SPEED_SHARE, LEAST_OWN_SPEED = 0.1, 1.0
# The factors of a step's third, second and first powers.
_POWERS = np.array([[[1 / 3, 0], [0, 0]], [[0, 0.5], [0.5, 0]], [[0, 0], [0, 1]]])
_PROCESS_NOISE = np.dstack([np.kron(part, np.eye(2)) for part in _POWERS])


@dataclass
class Tracks(Columns):
    ids: np.ndarray
    states: np.ndarray
    covariances: np.ndarray
    boxes: np.ndarray
    box_speeds: np.ndarray  # Each edge has its own, in pixels a second.
    shapes: np.ndarray  # Each row is a length, a width and a yaw.
    unseen: np.ndarray  # Each track was last seen this many seconds ago.
    ages: np.ndarray
    sightings: np.ndarray
    votes: np.ndarray  # For each of KINDS, a running mean of the score that the track had as that kind.
    scales: np.ndarray  # Each is the true distance, over the one that apparent size gives.
    misses: np.ndarray  # Each last sighting lay this share farther than was expected.
    roughnesses: np.ndarray  # Each is a running mean square of how that changes, which no real motion explains.
    gaps: np.ndarray  # This is where the ground puts each, as in ScaleCues,
    gap_weights: np.ndarray  # and this is the inverse of its variance.

    @classmethod
    def sighted(
        cls, obstacles: list[Obstacle], cues: ScaleCues, mounting: Mounting, emerging: np.ndarray | bool = False
    ) -> "Tracks":
        """Each obstacle as a new track. The near face is tracked, since it is what is measured."""
        count = len(obstacles)
        rows = [(*each.position, *each.size[:2], each.yaw, *each.box, each.score) for each in obstacles]
        table, kinds = np.array(rows).reshape(count, 11), [KINDS.index(each.class_name) for each in obstacles]
        points, shapes = table[:, :3] @ mounting.level_from_optical[:2].T, table[:, 3:6]
        points[:, 0] += corner_offsets(shapes, shapes[:, 2])[..., 0].min(1)
        distances, jitters = np.hypot(*points.T), np.minimum(JITTER_SHARE * np.sqrt(cues.size_variances), MOST_JITTER)
        jitters = np.where(emerging, EMERGING_JITTER, jitters)
        covariances = SPEED_SIGMAS[kinds, None, None] ** 2 * np.eye(4)
        covariances[:, :2, :2] = polar_covariances(points, jitters * distances + 0.03, BEARING_SIGMA * distances + 0.06)
        return cls(
            ids=np.zeros(count, int),
            states=np.hstack([points, np.zeros((count, 2))]),
            covariances=covariances,
            boxes=table[:, 6:10],
            box_speeds=np.zeros((count, 4)),
            shapes=shapes,
            unseen=np.zeros(count),
            ages=np.zeros(count),
            sightings=np.ones(count, int),
            votes=np.eye(len(KINDS))[kinds] * table[:, 10:],
            scales=np.ones(count),
            misses=np.zeros(count),
            roughnesses=np.zeros(count),
            gaps=cues.gaps,
            gap_weights=1 / cues.gap_variances,
        )

    @property
    def places(self) -> np.ndarray:
        return self.states[:, :2]

    @property
    def place_covariances(self) -> np.ndarray:
        return self.covariances[:, :2, :2]

    @property
    def kinds(self) -> np.ndarray:
        return self.votes.argmax(1)

    @property
    def strengths(self) -> np.ndarray:
        return self.votes.sum(1)

    def likely_velocities(self) -> np.ndarray:
        """Few things exceed their kind's usual pace, so a higher speed is believed only as far as it is sure."""
        speeds = np.maximum(np.hypot(*self.states[:, 2:].T), 1e-6)
        doubts = PACE_DOUBT * np.sqrt(self.covariances[:, 2, 2] + self.covariances[:, 3, 3])
        return self.states[:, 2:] * (1 - (speeds - PACES[self.kinds]).clip(0, doubts) / speeds)[:, None]

    def closing(self, relative: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From velocities relative to the camera: how fast each comes nearer, and the standard deviation of that."""
        sight = self._sight()
        variances = np.einsum("ni,nij,nj->n", sight, self.covariances[:, 2:, 2:], sight)
        return -(relative * sight).sum(1), np.sqrt(variances)

    def advance(self, seconds: float, own_shift: np.ndarray, own_turn: float, own_density: float) -> None:
        """Predict, into the frame of a camera that has moved by `own_shift` and turned by `own_turn`."""
        cosine, sine, transition = math.cos(own_turn), math.sin(own_turn), np.zeros((4, 4))
        transition[:2, :2] = transition[2:, 2:] = (cosine, sine), (-sine, cosine)
        transition[:2, 2:] = seconds * transition[:2, :2]
        self.states[:, :2] -= own_shift
        self.states = self.states @ transition.T
        densities = ACCELERATION_DENSITIES[self.kinds, None, None] + own_density
        noise = densities * (_PROCESS_NOISE @ (seconds**3, seconds**2, seconds))
        self.covariances = transition @ self.covariances @ transition.T + noise

    def forget_motion(self) -> None:
        self.states[:, 2:] = 0
        self.covariances[:] = np.diag(np.repeat([LOST_PLACE_SIGMA**2, SPEED_SIGMAS.max() ** 2], 2))

    def correct(self, seen: "Tracks") -> None:
        """Each track by the sighting in the same row."""
        miss = seen.places * self.scales[:, None] - self.places
        sight, distances = self._sight(), np.maximum(np.hypot(*self.places.T), 1e-6)
        misses = ((miss * sight).sum(1) / distances).clip(-1, 1)
        self.roughnesses += (self.sightings > 1) * ROUGHNESS_RATE * ((misses - self.misses) ** 2 - self.roughnesses)
        self.misses = misses
        noise = seen.place_covariances * self.scales[:, None, None] ** 2
        noise += (ROUGHNESS_GAIN * self.roughnesses * distances**2)[:, None, None] * sight[:, None] * sight[..., None]
        noise *= np.maximum(sigmas_apart(miss, self.place_covariances + noise) / USUAL_SIGMAS, 1)[:, None, None] ** 2
        gain = self.covariances[:, :, :2] @ np.linalg.inv(self.place_covariances + noise)
        self.states += (gain @ miss[..., None])[..., 0]
        self.covariances -= gain @ self.covariances[:, :2]
        speeds = (seen.boxes - self.boxes) / self.unseen[:, None]
        self.box_speeds += np.where(self.sightings[:, None] > 1, 0.5, 0.8) * (speeds - self.box_speeds)
        self.sightings += 1
        self.votes += np.maximum(STRENGTH_RATE, 1 / self.sightings[:, None]) * (seen.votes - self.votes)
        weights = seen.gap_weights * self.unseen / GROUND_ERROR_S
        kept = self.gap_weights * np.exp(-self.unseen / SIZE_MEMORY_S)
        self.gap_weights = np.maximum(kept + weights, seen.gap_weights)  # never less sure than this sighting alone
        self.gaps += (1 - kept / self.gap_weights) * (seen.gaps - self.gaps)
        self.boxes, self.shapes, self.unseen = seen.boxes, seen.shapes, seen.unseen

    def learn_sizes(self, size_variances: np.ndarray, own_velocity: np.ndarray, is_moving_surely: bool) -> np.ndarray:
        """Fuse apparent size, the ground and growth into `scales`. It returns the sigmas of their logarithms."""
        cues = ScaleCues(size_variances, self.gaps, 1 / self.gap_weights)
        if is_moving_surely:
            cues = cues.joined(*self._by_growth(own_velocity))
        scales, sigmas = cues.fused(self.kinds == KINDS.index("person"))
        change, self.scales = (scales / self.scales)[:, None], scales
        self.states = self.states * change + np.concatenate([(0, 0), own_velocity]) * (1 - change)
        self.covariances *= change[..., None] ** 2
        return sigmas

    def _by_growth(self, own_velocity: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A slow thing comes nearer about as fast as the camera moves. One that seems to come faster is nearer."""
        (closing, sigmas), own = self.closing(self.states[:, 2:] - own_velocity), self._sight() @ own_velocity
        kind_sigmas = SPEED_SIGMAS[self.kinds]
        usable = (own > LEAST_OWN_SPEED) & (closing > own / 2) & (sigmas < 0.8 * kind_sigmas)
        own, closing = np.where(usable, own, 1), np.where(usable, closing, 1)
        variances = (kind_sigmas**2 + sigmas**2) / own**2 + OWN_SPEED_SHARE**2
        return usable * np.log(own * self.scales / closing), np.where(usable, variances, NO_CUE_VARIANCE)

    def _sight(self) -> np.ndarray:
        return self.places / np.maximum(np.hypot(*self.places.T), 1e-6)[:, None]
