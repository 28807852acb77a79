"""One detection for each object. Every cell near an object's centre votes for a box, so touching objects stay apart."""

import math

import numpy as np

from scene_nodes.classes import FAMILIES, OBJECT_KINDS, OTHER_THINGS, UNSURE_VEHICLE, VEHICLES
from scene_nodes.geometry.boxes import area, overlap_of, shared_area
from scene_nodes.network import contract
from scene_nodes.network.contract import NetworkMaps
from scene_nodes.obstacles.detections import Detections
from scene_nodes.support.compiled import compiled

LEAST_VOTE = 0.08
SAME_OBJECT_IOU = 0.5
VOTING_IOU = 0.6
SAME_BOX_IOU = 0.75  # for a vehicle and something that is not one
COVERED_PENALTY = 0.55
SAME_LOG_DISTANCE = 0.25
HIDDEN_WEIGHT, IN_FRONT_WEIGHT = 0.7, 0.5
SURE_OF_KIND = 0.6
LYING_ASPECT, LEAST_UNSEEN_DEPTH_M = 1.3, 0.5
UNSURE_SIZE_SIGMA = 0.12  # vans, trucks and buses differ more than cars do

_IN_FAMILY = np.array([[name in family for family in FAMILIES] for name in OBJECT_KINDS], np.float32)
_FIRST_EDGE = contract.EDGES.start
# The columns of a vote.
_BOX, _LOG_REAL_SIZE, _LOG_SIGMA, _SIZE, _SINE, _COSINE, _KINDS = slice(4), 4, 5, slice(6, 9), 9, 10, slice(11, None)
_VOTE_COLUMNS = contract.OBJECT_CHANNELS + 1


def decode_objects(maps: NetworkMaps, unseen: np.ndarray, view_size: tuple[int, int], least_score: float) -> Detections:
    """`unseen` marks the cells that show padding or the vehicle itself."""
    votes, scores = _gather(maps.objects, maps.real_size, unseen, *view_size, min(LEAST_VOTE, least_score))
    # A bicycle under a rider is no obstacle of its own, so only vehicles are kept apart from the rest.
    is_vehicle = votes[:, _KINDS] @ _IN_FAMILY[:, FAMILIES.index(VEHICLES)] > 0.5
    scores, means = _vote(votes, scores, is_vehicle, least_score)

    class_names = _class_names(means[:, _KINDS])
    sizes, alphas = _shapes(means, class_names)
    return Detections(
        boxes=means[:, _BOX],
        scores=scores,
        class_names=class_names,
        log_real_size=means[:, _LOG_REAL_SIZE],
        log_sigma=np.hypot(means[:, _LOG_SIGMA], UNSURE_SIZE_SIGMA * (class_names == UNSURE_VEHICLE)),
        sizes=sizes,
        alphas=alphas,
        by_network=np.ones(len(scores), bool),
        by_hog=np.zeros(len(scores), bool),
    )


def _shapes(means: np.ndarray, class_names: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sizes and observation angles. What has no usual shape is as large as its box, and lies across the view."""
    sizes, alphas = means[:, _SIZE], np.arctan2(means[:, _SINE], means[:, _COSINE]) / 2
    widths, heights = (means[:, 2:4] - means[:, :2]).T * np.exp(means[:, _LOG_REAL_SIZE])
    is_lying = (class_names == "person") & (widths > LYING_ASPECT * heights)
    if (by_box := is_lying | np.array([name in OTHER_THINGS for name in class_names.tolist()], bool)).any():
        depths = np.minimum(widths, np.maximum(heights, LEAST_UNSEEN_DEPTH_M))
        sizes[by_box], alphas[by_box] = np.column_stack([widths, depths, heights])[by_box], np.nan
    return sizes, alphas


def _class_names(kinds: np.ndarray) -> np.ndarray:
    """The likeliest kind of the likeliest family, or `vehicle` where no kind of vehicle stands out."""
    family = (kinds @ _IN_FAMILY).argmax(1)
    within = kinds * _IN_FAMILY.T[family]
    unsure = (family == FAMILIES.index(VEHICLES)) & (within.max(1) < SURE_OF_KIND * within.sum(1))
    return np.where(unsure, UNSURE_VEHICLE, np.array(OBJECT_KINDS)[within.argmax(1)])


@compiled
def _gather(
    objects: np.ndarray, real_size: np.ndarray, unseen: np.ndarray, width: int, height: int, least_score: float
) -> tuple[np.ndarray, np.ndarray]:
    """The votes and scores of the cells that score enough, best first."""
    scores = objects[contract.SCORE].ravel()
    cells = np.flatnonzero((scores > least_score) & ~unseen.ravel())
    cells = cells[np.argsort(-scores[cells], kind="mergesort")]
    votes = np.zeros((len(cells), _VOTE_COLUMNS))  # a model of format 1 leaves the last kinds at zero
    for index, cell in enumerate(cells):
        row, column = divmod(cell, objects.shape[2])
        for edge, (place, limit) in enumerate(((column, width), (row, height), (column, width), (row, height))):
            reach = objects[_FIRST_EDGE + edge, row, column] * (-1 if edge < 2 else 1)
            votes[index, edge] = min(max((place + 0.5) * contract.OBJECT_STRIDE + reach, 0), limit)
        votes[index, _LOG_REAL_SIZE] = math.log(real_size[0, row, column])
        votes[index, _LOG_SIGMA] = real_size[1, row, column]
        for channel in range(_FIRST_EDGE + 4, len(objects)):
            votes[index, channel + 1] = objects[channel, row, column]
    return votes, scores[cells].astype(np.float64)


@compiled
def _vote(
    votes: np.ndarray, scores: np.ndarray, is_vehicle: np.ndarray, least_score: float
) -> tuple[np.ndarray, np.ndarray]:
    """The best cell left claims those that agree with it. Rows start with a box and log(real_size), best first."""
    claimed = np.zeros(len(scores), np.bool_)
    best_scores, means, count = np.empty(len(scores)), np.zeros(votes.shape), 0
    vehicles = np.zeros(len(scores), np.bool_)
    for best in range(len(scores)):
        if claimed[best] or scores[best] < least_score or area(votes[best]) <= 0:
            continue
        total = 0.0
        for other in range(best, len(scores)):
            if claimed[other]:
                continue
            overlap = overlap_of(votes[best], votes[other])
            alike = is_vehicle[other] == is_vehicle[best]
            if overlap > VOTING_IOU and alike:
                weight = scores[other] ** 2 * overlap
                total += weight
                for column in range(votes.shape[1]):
                    means[count, column] += weight * votes[other, column]
            claimed[other] = overlap > (SAME_OBJECT_IOU if alike else SAME_BOX_IOU)
        for column in range(votes.shape[1]):
            means[count, column] /= total
        covered = _covered(means[count], means[:count][vehicles[:count] == is_vehicle[best]])
        best_scores[count], vehicles[count] = scores[best] * (1 - COVERED_PENALTY * covered**2), is_vehicle[best]
        if best_scores[count] >= least_score:
            count += 1
        else:
            means[count] = 0
    return best_scores[:count], means[:count]


@compiled
def _covered(candidate: np.ndarray, found: np.ndarray) -> float:
    """How much of a box is explained by objects already found, above all those at its distance.

    A part of an object, or a box across two, is then weakened. A nearer object in front of them loses least.
    """
    covered = 0.0
    for other in found:
        behind = candidate[_LOG_REAL_SIZE] - other[_LOG_REAL_SIZE]
        nearness = math.exp(-0.5 * (behind / SAME_LOG_DISTANCE) ** 2)
        nearness = max(nearness, HIDDEN_WEIGHT if behind > 0 else IN_FRONT_WEIGHT)
        covered += nearness * shared_area(candidate, other) / min(area(candidate), area(other))
    return min(covered, 1.0)
