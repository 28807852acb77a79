"""Pose the people detector's problem to SCATAT, and turn its answer into a gate."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from scene_nodes.errors import Refusal
from scene_nodes.learning.gate.costs import detector_time, feature_times
from scene_nodes.learning.gate.features import SCENE_FEATURES, fit_integral_hog
from scene_nodes.learning.gate.scored_frames import ScoredFrame
from scene_nodes.people.estimators.scene import GroundPlane
from scene_nodes.people.evidence import Estimator
from scene_nodes.people.gate import Gate
from scene_nodes.people.grouping import LEAST_MARGIN
from scene_nodes.scatat.risk import Costs, Filter, Problem, Stage
from scene_nodes.scatat.training import train_filter, train_within_budget

LOST_SHARES = np.array([1, 3, 6, 10, 15, 20, 30, 40, 55, 70, 90, 120, 150, 200, 250, 300, 400, 500, 650]) / 1000
SAMPLED_WINDOWS = 40_000
TIMED_FRAMES = 24
LEAST_PEOPLE = 10
FALSE_ALARM_SHARE = 0.05  # A window that fires on nobody costs this share of a missed person.
# These standard deviations are not fitted, because the training cameras are few, and all on level ground.
GROUND_THRESHOLDS = [-3.0, -2.0, -1.5, -1.0]


class GateTrainer:
    def __init__(
        self, scored_frames: list[ScoredFrame], random: np.random.Generator, offered: Sequence[Estimator] = ()
    ) -> None:
        """`offered` holds estimators that may become stages, beside the usual ones."""
        if (people := sum(float(scored.usefulness.sum()) for scored in scored_frames)) < LEAST_PEOPLE:
            raise Refusal(
                f"dense HOG finds {people:.0f} people in these frames, and a cascade needs at least {LEAST_PEOPLE}"
            )
        of_the_scene = SCENE_FEATURES if scored_frames[0].layout else ()
        self.features = [*fit_integral_hog(scored_frames, random), *of_the_scene, *offered]
        self.windows_per_frame = float(np.mean([len(scored.scores) for scored in scored_frames]))
        self._frames = len(scored_frames)
        values, weights, usefulness, fired = self._sample(scored_frames, random)
        self._false_alarms = float(weights[fired & (usefulness == 0)].sum())
        self._stages = [
            (number, threshold)
            for number, feature in enumerate(self.features)
            for threshold in _thresholds(feature, values[number], usefulness)
        ]
        times, shared_times = feature_times(self.features, scored_frames[:TIMED_FRAMES])
        needs = [tuple(work.__name__ for work in feature.needs) for feature in self.features]
        self.problem = Problem(
            [Stage(times[feature], needs[feature]) for feature, _ in self._stages],
            np.array([values[feature] >= threshold for feature, threshold in self._stages]),
            weights,
            usefulness,
            detector_time(self.features[0], scored_frames[:TIMED_FRAMES]),
            shared_times,
        )

    def for_miss_cost(self, miss_ms: float) -> tuple[Gate, dict[str, Any]]:
        """The gate for which losing a person is worth `miss_ms` of computing, and what it did in training."""
        return self._gate(train_filter(self.problem, self._costs(miss_ms)))

    def for_budget(self, budget_ms: float) -> tuple[Gate, dict[str, Any]]:
        """The gate that loses fewest people in `budget_ms` for a mean training frame."""
        cascades = train_within_budget(self.problem, self._costs(1.0), budget_ms / self.windows_per_frame)
        if cascades is None:
            raise Refusal(f"no cascade fits in {budget_ms:g} ms a frame on this machine: give a larger budget")
        return self._gate(cascades)

    def time_blind(self, false_alarm_share: float) -> Gate:
        """The same training with time left out of the risk, for comparison."""
        return self._gate(train_filter(self.problem, replace(self._costs(1.0, false_alarm_share), time_weight=0)))[0]

    def _costs(self, miss: float, false_alarm_share: float = FALSE_ALARM_SHARE) -> Costs:
        return Costs.from_system(
            miss, miss * false_alarm_share, self._false_alarms, float(self.problem.masses[:, 2].sum())
        )

    def _sample(self, scored_frames: list[ScoredFrame], random: np.random.Generator) -> list[np.ndarray]:
        """Each feature's values on a weighted sample: every window that fires, and more of those that nearly do."""
        total, columns = self.windows_per_frame * len(scored_frames), []
        mean_odds = np.mean([np.exp(scored.scores).mean() for scored in scored_frames])
        for scored in scored_frames:
            chances = SAMPLED_WINDOWS / total * (0.2 + 0.8 * np.exp(scored.scores) / mean_odds)
            chances = np.where(scored.scores > LEAST_MARGIN, 1, chances).clip(0, 1)
            chosen, evidence = np.flatnonzero(random.random(len(chances)) < chances), scored.evidence()
            values = np.array([feature.scores(evidence, chosen) for feature in self.features])
            columns.append((values, 1 / chances[chosen], scored.usefulness[chosen], scored.scores[chosen] > 0))
        values, weights, usefulness, fired = (np.concatenate(column, axis=-1) for column in zip(*columns, strict=True))
        return [values, weights / weights.sum(), usefulness, fired]

    def _gate(self, cascades: Filter) -> tuple[Gate, dict[str, Any]]:
        outcome, gate_ms = self.problem.outcome(cascades), self.problem.run_filter(cascades)[1]
        stages = tuple(
            tuple((self.features[self._stages[index][0]], self._stages[index][1]) for index in each)
            for each in cascades
        )
        passed = max(outcome.passed, 1e-6)
        gate = Gate(stages, self.features[0], self.problem.detector(passed) / passed, gate_ms)
        report = {
            "frames": self._frames,
            "ms_per_frame": round(outcome.time * self.windows_per_frame, 2),
            "windows_passed": round(outcome.passed, 5),
            "useful_lost": round(outcome.missed / float(self.problem.masses[:, 1].sum()), 4),
        }
        return gate, report


def _thresholds(feature: Estimator, values: np.ndarray, usefulness: np.ndarray) -> list[float]:
    """Those that lose set shares of the useful windows."""
    if isinstance(feature, GroundPlane):
        return GROUND_THRESHOLDS
    order = np.argsort(values)
    lost = np.cumsum(usefulness[order]) / usefulness.sum()
    found = values[order][np.searchsorted(lost, LOST_SHARES)]
    return sorted({round(float(each), 4) for each in found if each > values.min()})
