"""Minimise the risk by the submodular-supermodular procedure.

The risk is G + J. G, the stages' time and the misses, is submodular; J, the detector's time and the wrong
passes, is supermodular. Each round replaces G by a modular bound K around the current cascade, then
minimises J + K by lazy greedy moves.
"""

import heapq
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from scene_nodes.scatat.risk import Cascade, Costs, Filter, Outcome, Problem

TOLERANCE = 1e-12
MISS_SHARES = (1.0, 0.1, 0.005)
SEARCH_STEPS = 12
INSERTIONS = 6
LOG_WEIGHT_RANGE = 14.0


def train_filter(problem: Problem, costs: Costs, most_cascades: int = 2) -> Filter:
    """A cascade, and further ones beside it for as long as each lowers the risk.

    A cascade trained alone tries to pass every kind of object, which leaves nothing for a second. So the first
    is also trained with cheaper misses, for those beside it to catch what it drops.
    """

    def risk(cascades: Filter) -> float:
        return problem.outcome(cascades).risk(costs)

    def widened(cascades: Filter) -> Filter:
        if len(cascades) == most_cascades:
            return cascades
        wider = (*cascades, train_cascade(problem, costs, cascades))
        return widened(wider) if risk(wider) < risk(cascades) - TOLERANCE else cascades

    firsts = dict.fromkeys(train_cascade(problem, replace(costs, miss=costs.miss * share)) for share in MISS_SHARES)
    return min((widened((first,)) for first in firsts), key=risk)


def train_within_budget(problem: Problem, costs: Costs, budget: float, most_cascades: int = 2) -> Filter | None:
    """The filter that misses least in `budget` time, by binary search on the weight of time. None if none fits."""
    low, high = -LOG_WEIGHT_RANGE, LOG_WEIGHT_RANGE
    best, best_risk = None, math.inf
    for _ in range(SEARCH_STEPS):
        middle = (low + high) / 2
        reweighted = replace(costs, time_weight=costs.time_weight * math.exp(middle))
        cascades = train_filter(problem, reweighted, most_cascades)
        outcome = problem.outcome(cascades)
        if outcome.time > budget:
            low = middle
            continue
        high = middle
        if (risk := outcome.risk(replace(costs, time_weight=0))) < best_risk:
            best, best_risk = cascades, risk
    return best


def train_cascade(problem: Problem, costs: Costs, beside: Filter = ()) -> Cascade:
    *_, (cascade, _) = rounds(problem, costs, beside)
    return cascade


def rounds(problem: Problem, costs: Costs, beside: Filter = ()) -> Iterator[tuple[Cascade, float]]:
    """Each round's cascade with its true risk, which only ever falls."""
    search = _Search(problem, costs, beside)
    cascade: Cascade = ()
    risk = search.risk(cascade)
    while True:
        yield cascade, risk
        # Shared work can break the bound, so a round counts only if the true risk fell. When it did not, the
        # bound's blind spots are tried: it cannot see one stage standing in for another, nor a better order.
        candidate = search.minimise_bound(cascade)
        if search.risk(candidate) >= risk - TOLERANCE:
            candidate = min(search.neighbours(cascade), key=search.risk, default=cascade)
        if (lower := search.risk(candidate)) >= risk - TOLERANCE:
            return
        cascade, risk = candidate, lower


class _Search:
    """The problem as it is left to one cascade by those beside it."""

    def __init__(self, problem: Problem, costs: Costs, beside: Filter) -> None:
        self._problem, self._costs = problem, costs
        passed, self._time_beside, self._paid = problem.run_filter(beside)
        self._open = np.flatnonzero(~passed)
        self._passed_beside, _, self._wrong_beside = problem.masses[passed].sum(0).tolist()
        self._known: dict[frozenset[int], tuple[np.ndarray, list[float]]] = {}

    def risk(self, cascade: Cascade) -> float:
        """That of `Problem.outcome`, from what is already known of the windows that pass."""
        problem, time, paid = self._problem, self._time_beside, set(self._paid)
        for place, stage in enumerate(cascade):
            time += problem.stage_time(stage, self._passing(cascade[:place])[1][0], paid)
            paid.update(problem.stages[stage].needs)
        share, useful, wrong = self._passing(cascade)[1]
        share, missed = share + self._passed_beside, self._passing(())[1][1] - useful
        return Outcome(time + problem.detector(share), share, missed, wrong + self._wrong_beside).risk(self._costs)

    def minimise_bound(self, around: Cascade) -> Cascade:
        self._known.clear()
        prices = self._prices(around)
        cascade, windows = around, self._survivors(around)
        current = self._supermodular(self._problem.masses[windows].sum(0))
        changes = self._supermodular_with_each(windows) - current + prices
        queue = [(-math.inf if stage in around else change, stage) for stage, change in enumerate(changes.tolist())]
        heapq.heapify(queue)
        fresh: set[int] = set()
        while queue:
            change, stage = heapq.heappop(queue)
            removes = stage in cascade
            moved = tuple(each for each in cascade if each != stage) if removes else (*cascade, stage)
            after = self._survivors(moved) if removes else windows[self._problem.passes[stage, windows]]
            value = self._supermodular(self._problem.masses[after].sum(0))
            if stage not in fresh:  # only the best stale move is looked at again
                fresh.add(stage)
                heapq.heappush(queue, (value - current + (-prices[stage] if removes else prices[stage]), stage))
            elif change < -TOLERANCE:
                cascade, windows, current, fresh = moved, after, value, set()
                # A stage just added may make an earlier one needless.
                queue = [(-math.inf if each in cascade else stale, each) for stale, each in [*queue, (0.0, stage)]]
                heapq.heapify(queue)
            else:
                break
        return cascade

    def neighbours(self, cascade: Cascade) -> Iterator[Cascade]:
        """The cascade with a stage dropped, moved, or swapped for the best other, and with the best stage added."""
        shorter = [cascade[:place] + cascade[place + 1 :] for place in range(len(cascade))]
        yield from shorter
        yield from self._insertions(cascade)
        for rest, moving in ((cascade, ()), *zip(shorter, ((stage,) for stage in cascade), strict=True)):
            gains = self._supermodular_with_each(self._survivors(rest)) + self._prices(rest)
            gains[list(cascade)] = math.inf
            for stage in (*moving, *(each for each in np.argsort(gains)[:2].tolist() if each not in cascade)):
                yield from ((*rest[:place], stage, *rest[place:]) for place in range(len(rest) + 1))

    def _insertions(self, cascade: Cascade) -> Iterator[Cascade]:
        """Before each stage, those that spare the most later work for their time. At the end they might spare none."""
        problem, costs = self._problem, self._costs
        passed, times = problem.run(cascade, self._open, set(self._paid))
        useful = passed[problem.usefulness[passed] > 0]
        losses = costs.miss * (~problem.passes[:, useful] @ problem.masses[useful, 1])
        for place in range(len(cascade)):
            paid = set(self._paid)
            windows = problem.run(cascade[:place], self._open, paid)[0]
            if not (reaching := float(problem.weights[windows].sum())):
                return
            weights = problem.weights[windows].astype(np.float32)
            blocked = 1 - np.array([passes.take(windows) @ weights for passes in problem.passes]) / reaching
            own = np.array([problem.stage_time(stage, reaching, paid) for stage in range(len(problem.stages))])
            worth = (costs.time_weight * sum(times[place:]) * blocked - losses) / (own + TOLERANCE)
            for stage in np.argsort(-worth)[:INSERTIONS].tolist():
                if stage not in cascade:
                    yield (*cascade[:place], stage, *cascade[place:])

    def _prices(self, around: Cascade) -> np.ndarray:
        """K: what adding each stage to `around` costs at most, or for one of its own, what removing it earns."""
        problem, paid = self._problem, set(self._paid)
        windows, times = problem.run(around, self._open, paid)
        reaching, useful = float(problem.weights[windows].sum()), windows[problem.usefulness[windows] > 0]
        added_times = np.array([problem.stage_time(stage, reaching, paid) for stage in range(len(problem.stages))])
        added_misses = ~problem.passes[:, useful] @ problem.masses[useful, 1]
        prices = self._costs.time_weight * added_times + self._costs.miss * added_misses
        prices[list(around)] = self._costs.time_weight * np.array(times)
        return prices

    def _survivors(self, cascade: Cascade) -> np.ndarray:
        return self._passing(cascade)[0]

    def _passing(self, cascade: Cascade) -> tuple[np.ndarray, list[float]]:
        """The windows and their masses. They do not depend on the stages' order, so a round's trials share most."""
        if (stages := frozenset(cascade)) not in self._known:
            windows = self._survivors(cascade[:-1]) if cascade else self._open
            windows = windows[self._problem.passes[cascade[-1]].take(windows)] if cascade else windows
            self._known[stages] = windows, (np.ones(len(windows)) @ self._problem.masses.take(windows, 0)).tolist()
        return self._known[stages]

    def _supermodular(self, masses: np.ndarray) -> float:
        """J, from the masses of the windows that pass."""
        passed, _, wrongly_passed = masses
        time = self._problem.detector(self._passed_beside + passed)
        return self._costs.time_weight * time + self._costs.wrong_pass * wrongly_passed

    def _supermodular_with_each(self, windows: np.ndarray) -> np.ndarray:
        masses = self._problem.masses[windows].astype(np.float32)
        return np.array(
            [self._supermodular(passes.take(windows).astype(np.float32) @ masses) for passes in self._problem.passes]
        )
