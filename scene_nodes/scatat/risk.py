"""The risk of a filter: its time and the detector's, the windows it passes in vain, and those it loses.

    risk = time_weight * time + pass_cost * P(passed, not useful) + miss_cost * P(useful, blocked)

Times and costs are for one candidate window.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

Cascade = tuple[int, ...]  # stages in order. A window must pass them all; the empty cascade passes everything
Filter = tuple[Cascade, ...]  # cascades in parallel. A window must pass any one


@dataclass(frozen=True)
class Stage:
    """One feature with one threshold."""

    time: float  # for each window that reaches it
    needs: tuple[str, ...] = ()  # shared work, which the first stage to need it pays for


@dataclass(frozen=True)
class Costs:
    miss: float
    wrong_pass: float = 0.0
    time_weight: float = 1.0

    @classmethod
    def from_system(
        cls, miss: float, false_alarm: float, p_false_alarm: float, p_not_useful: float, time_weight: float = 1.0
    ) -> "Costs":
        """From what a miss and a false alarm cost the whole system. The detector rejects most wrong passes itself."""
        return cls(miss, false_alarm * p_false_alarm / p_not_useful, time_weight)


@dataclass(frozen=True)
class DetectorTime:
    """The detector's time on all windows, and the measured curve tau of the share of it that sparse windows take."""

    dense: float
    passed_shares: Sequence[float] = (0.0, 1.0)
    time_shares: Sequence[float] = (0.0, 1.0)

    def __call__(self, passed_share: float) -> float:
        return self.dense * float(np.interp(passed_share, self.passed_shares, self.time_shares))


@dataclass(frozen=True)
class Outcome:
    time: float
    passed: float
    missed: float
    wrongly_passed: float

    def risk(self, costs: Costs) -> float:
        return costs.time_weight * self.time + costs.wrong_pass * self.wrongly_passed + costs.miss * self.missed


@dataclass(frozen=True)
class Problem:
    """A sample of windows, and what each stage says of them."""

    stages: Sequence[Stage]
    passes: np.ndarray  # (stages, windows) booleans
    weights: np.ndarray  # the probability that each window stands for
    usefulness: np.ndarray  # 0 for a window that is not useful; otherwise 1, or its share in a found object
    detector: DetectorTime
    shared_times: Mapping[str, float] = field(default_factory=dict)  # shared work that is done for the whole image
    window_times: Mapping[str, float] = field(default_factory=dict)  # shared work done only for the windows that ask

    @cached_property
    def masses(self) -> np.ndarray:
        """(windows, 3): each window's part in P(any), P(useful) and P(not useful)."""
        parts = np.column_stack([np.ones(len(self.weights)), self.usefulness, self.usefulness == 0])
        return self.weights[:, None] * parts

    def run(self, cascade: Cascade, windows: np.ndarray, paid: set[str]) -> tuple[np.ndarray, list[float]]:
        """The windows that pass, and each stage's time. Shared work is added to `paid`."""
        times = []
        for index in cascade:
            times.append(self.stage_time(index, float(self.weights[windows].sum()), paid))
            paid.update(self.stages[index].needs)
            windows = windows[self.passes[index, windows]]
        return windows, times

    def stage_time(self, index: int, reaching: float, paid: set[str]) -> float:
        stage = self.stages[index]
        return stage.time * reaching + sum(
            self.window_times[name] * reaching if name in self.window_times else self.shared_times[name]
            for name in stage.needs
            if name not in paid
        )

    def run_filter(self, cascades: Filter) -> tuple[np.ndarray, float, set[str]]:
        """Which windows pass, the filter's time, and the shared work done. A cascade sees what earlier ones blocked."""
        passed, time = np.zeros(len(self.weights), bool), 0.0
        paid: set[str] = set()
        for cascade in cascades:
            windows, times = self.run(cascade, np.flatnonzero(~passed), paid)
            passed[windows], time = True, time + sum(times)
            paid -= self.window_times.keys()  # The next cascade sees windows that this one dropped early.
        return passed, time, paid

    def outcome(self, cascades: Filter) -> Outcome:
        passed, time, _ = self.run_filter(cascades)
        share, _, wrong = self.masses[passed].sum(0).tolist()
        return Outcome(time + self.detector(share), share, float(self.masses[~passed, 1].sum()), wrong)
