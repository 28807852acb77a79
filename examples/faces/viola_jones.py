"""Viola and Jones's recipe. It never looks at time."""

import itertools

import numpy as np

from examples.faces.boosting import Booster, floor_that_misses
from examples.faces.haar import Cascade, Stump, running_sums

MOST_STUMPS_A_STAGE = 200


def train_viola_jones(
    booster: Booster, faces: np.ndarray, others: np.ndarray, most_missed: float, most_passed: float, goal: float
) -> Cascade:
    """Each stage grows until it misses and passes at most those shares of what reaches it, of `faces` and `others`.

    Stages are added until the share of `others` that passes them all is down to `goal`.
    """
    stumps: list[Stump] = []
    checks, allowed, hard = [], goal * len(others), np.ones(len(booster.others), bool)
    while len(others) > allowed and hard.any():
        stage: list[Stump] = []
        for stump in itertools.islice(booster.stumps(np.ones(len(booster.faces), bool), hard), MOST_STUMPS_A_STAGE):
            stage.append(stump)
            floor = floor_that_misses(running_sums(stage, faces)[-1], most_missed)
            if np.mean(running_sums(stage, others)[-1] >= floor) <= most_passed:
                break
        stumps += stage
        checks.append((len(stumps), floor))
        cascade = Cascade(stumps, checks, keeps_sum=False)
        faces, others = faces[cascade.accepts(faces)], others[cascade.accepts(others)]
        if np.array_equal(hard, hard := cascade.accepts(booster.others)):
            break
    return cascade
