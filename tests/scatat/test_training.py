import itertools
from dataclasses import replace

import numpy as np
import pytest

from scene_nodes.scatat.risk import Costs, DetectorTime, Problem, Stage
from scene_nodes.scatat.training import rounds, train_cascade, train_filter, train_within_budget

WINDOWS = 600
COSTS = Costs(miss=30.0, wrong_pass=0.1)


def random_problem(seed, stages=5):
    """Stages are noisy looks at usefulness. Some share work, and sparse windows cost the detector more each."""
    random = np.random.default_rng(seed)
    useful = random.random(WINDOWS) < 0.08
    looks = random.normal(size=(stages, WINDOWS)) + random.uniform(1, 3, (stages, 1)) * useful
    return Problem(
        [Stage(random.uniform(0.005, 0.12), ("map",) * (random.random() < 0.4)) for _ in range(stages)],
        looks > random.uniform(-0.8, 0.9, (stages, 1)),
        np.full(WINDOWS, 1 / WINDOWS),
        useful.astype(float),
        DetectorTime(1.0, (0, 0.1, 1), (0, 0.2, 1)),
        {"map": 0.08},
    )


def exhaustive_risk(problem):
    every = range(len(problem.stages))
    cascades = (order for length in range(len(every) + 1) for order in itertools.permutations(every, length))
    return min(problem.outcome((cascade,)).risk(COSTS) for cascade in cascades)


def test_the_risk_of_a_cascade_worked_by_hand():
    passes = np.array([[1, 1, 0, 0], [1, 0, 1, 0]], bool)
    stages = [Stage(1.0, ("map",)), Stage(2.0, ("map",))]
    problem = Problem(stages, passes, np.full(4, 0.25), np.array([1.0, 1, 0, 0]), DetectorTime(100.0), {"map": 10.0})
    series, parallel = problem.outcome(((0, 1),)), problem.outcome(((0,), (1,)))
    assert series.time == 10 + 1 + 2 / 2 + 100 / 4
    assert (series.missed, series.wrongly_passed) == (0.25, 0)
    assert (parallel.time, parallel.missed, parallel.wrongly_passed) == (10 + 1 + 2 / 2 + 75, 0, 0.25)
    assert series.risk(Costs(miss=8, time_weight=2)) == 2 * 37 + 2


def test_work_on_a_window_is_paid_once_in_a_cascade_and_only_for_what_reaches_it():
    passes = np.array([[1, 1, 0, 0], [1, 0, 1, 0]], bool)
    stages, times = [Stage(0.0, ("start",)), Stage(0.0, ("start", "rest"))], {"start": 1.0, "rest": 10.0}
    problem = Problem(stages, passes, np.full(4, 0.25), np.zeros(4), DetectorTime(0.0), window_times=times)
    assert problem.outcome(((0, 1),)).time == 1 + 10 / 2
    assert problem.outcome(((0,), (1,))).time == 1 + 11 / 2


def test_cheap_stages_are_put_before_one_that_blocks_all_that_they_do():
    passes = np.arange(100) < np.array([[1]] * 4 + [[30], [60]])
    stages = [Stage(time) for time in (20.0, 21.0, 22.0, 23.0, 4.0, 0.5)]
    # Idle stages cost less, so they come first when stages are ranked by what they would add at the end.
    stages, passes = stages + [Stage(0.1)] * 3, np.vstack([passes, np.ones((3, 100), bool)])
    problem = Problem(stages, passes, np.full(100, 0.01), np.eye(100)[0], DetectorTime(1000.0))
    assert train_cascade(problem, Costs(miss=1e6)) == (5, 4, 0)


def test_a_wrong_pass_costs_what_the_detector_lets_through():
    assert Costs.from_system(50, 10, p_false_alarm=0.01, p_not_useful=0.5) == Costs(50, 0.2)


def test_it_matches_exhaustive_search():
    problems = [random_problem(seed) for seed in range(30)]
    ratios = np.array(
        [each.outcome((train_cascade(each, COSTS),)).risk(COSTS) / exhaustive_risk(each) for each in problems]
    )
    assert np.mean(ratios < 1 + 1e-9) >= 0.8
    assert ratios.max() < 1.1


@pytest.mark.parametrize("seed", range(10))
def test_the_true_risk_never_rises_from_round_to_round(seed):
    problem = random_problem(seed, stages=14)
    risks = [problem.outcome((cascade,)).risk(COSTS) for cascade, _ in rounds(problem, COSTS)]
    assert len(risks) > 1
    assert (np.diff(risks) < 0).all()


def test_a_stage_that_costs_more_than_it_saves_is_used_only_when_time_is_free():
    problem = random_problem(0, stages=1)
    problem = replace(problem, stages=[Stage(5.0)], passes=(problem.usefulness > 0)[None])
    assert train_cascade(problem, COSTS) == ()
    assert train_cascade(problem, replace(COSTS, time_weight=0)) == (0,)


def test_two_kinds_of_object_get_parallel_cascades():
    kind = np.arange(WINDOWS) % 20
    problem = Problem(
        [Stage(0.01)] * 2,
        np.array([kind == 0, kind == 1]),
        np.full(WINDOWS, 1 / WINDOWS),
        (kind < 2) * 1.0,
        DetectorTime(1.0),
    )
    assert sorted(train_filter(problem, Costs(miss=10.0))) == [(0,), (1,)]
    assert sorted(train_filter(problem, Costs(miss=1000.0))) == [(0,), (1,)]


def test_a_budget_is_kept_and_a_larger_one_misses_less():
    problem, budgets = random_problem(3, stages=12), (0.35, 0.5, 0.9)
    outcomes = [problem.outcome(train_within_budget(problem, COSTS, budget)) for budget in budgets]
    assert all(outcome.time <= budget for outcome, budget in zip(outcomes, budgets, strict=True))
    assert outcomes[0].missed >= outcomes[1].missed >= outcomes[2].missed < outcomes[0].missed
    assert train_within_budget(problem, COSTS, 1e-4) is None
