"""One boosted sum is the detector, and SCATAT chooses where to look at it early, and how strictly."""

from bisect import bisect_left
from functools import cache

import numpy as np

from examples.faces.boosting import SLACK, floor_that_misses
from examples.faces.haar import Cascade, Stump, running_sums
from scene_nodes.scatat import Costs, DetectorTime, Problem, Stage, train_cascade

FACE_SHARE = 1e-3  # of the windows in a scan
CHECK_TIME = 0.3  # Times are in features.
MISSED_SHARES = (0, 0.002, 0.004, 0.007, 0.01, 0.014, 0.02, 0.03)
MISS_COSTS = np.geomspace(1e4, 1e7, 19)


def pose(stumps: list[Stump], faces: np.ndarray, others: np.ndarray) -> tuple[Problem, list[tuple[int, float]]]:
    """The problem, and the check that each of its stages stands for."""
    sums, counts = running_sums(stumps, np.concatenate([faces, others])), np.array([len(faces), len(others)])
    ends = np.unique(np.geomspace(1, len(stumps) / 2, 20).round().astype(int)).tolist()
    checks = sorted(
        {(end, floor_that_misses(sums[end - 1, : len(faces)], share)) for end in ends for share in MISSED_SHARES}
    )
    # A check needs every stretch of the sum up to its end, and pays only for those that no earlier check has added.
    stretches = {f"up to {end}": float(end - start) for start, end in zip([0, *ends], ends, strict=False)}
    problem = Problem(
        stages=[Stage(CHECK_TIME, needs=tuple(stretches)[: ends.index(end) + 1]) for end, _ in checks],
        passes=np.array([sums[end - 1] >= floor for end, floor in checks]),
        weights=np.repeat([FACE_SHARE, 1 - FACE_SHARE] / counts, counts),
        usefulness=np.repeat([1.0, 0.0], counts),
        detector=DetectorTime(dense=len(stumps)),
        window_times=stretches,
    )
    return problem, checks


def train_scatat(stumps: list[Stump], faces: np.ndarray, others: np.ndarray, found: int, false_alarms: int) -> Cascade:
    """The one with the cheapest misses that finds `found` of `faces`, and takes only `false_alarms` of `others`.

    The booster must not have seen these, or the late checks would be too strict. If none finds so many,
    it is the one with the dearest.
    """
    problem, checks = pose(stumps, faces, others)

    @cache
    def cascade_for(miss_cost: float) -> Cascade:
        early = sorted(checks[stage] for stage in train_cascade(problem, Costs(miss=miss_cost)))
        gate = Cascade(stumps, [*early, (len(stumps), -np.inf)], keeps_sum=True)
        wrong = np.where(gate.accepts(others), running_sums(stumps, others)[-1], -np.inf)
        return Cascade(stumps, [*early, (len(stumps), np.sort(wrong)[-1 - false_alarms] + SLACK)], keeps_sum=True)

    least = bisect_left(MISS_COSTS[:-1], True, key=lambda cost: bool(cascade_for(cost).accepts(faces).sum() >= found))
    return cascade_for(MISS_COSTS[least])
