import numpy as np
import pytest

from examples.faces.boosting import Booster
from examples.faces.haar import SIDE, Cascade, feature_values, random_features, running_sums
from examples.faces.viola_jones import train_viola_jones
from examples.faces.with_scatat import train_scatat


def patches(faces, others, seed):
    """Noise, with faint eyes and a mouth in the faces."""
    noise = np.random.default_rng(seed).normal(128, 25, (faces + others, SIDE, SIDE))
    for part in (np.s_[4:7, 2:7], np.s_[4:7, 12:17], np.s_[13:15, 5:14]):
        noise[:faces][(slice(None), *part)] -= 22
    return np.split(noise.clip(0, 255).astype(np.uint8), [faces])


@pytest.fixture(scope="module")
def booster():
    return Booster(random_features(300, np.random.default_rng(0)), *patches(400, 1500, 0))


def first_stumps(booster, count):
    rounds = booster.stumps(np.ones(len(booster.faces), bool), np.ones(len(booster.others), bool))
    return [next(rounds) for _ in range(count)]


def test_a_feature_is_blind_to_brightness_and_contrast(booster):
    features, dim = random_features(50, np.random.default_rng(1)), booster.faces[:9] // 2
    np.testing.assert_allclose(feature_values(features, dim), feature_values(features, 2 * dim + 1), rtol=0.01)


def test_a_scan_agrees_with_the_sums_of_each_window(booster):
    stumps, image = first_stumps(booster, 9), np.hstack(booster.faces[:6].reshape(3, -1, SIDE))
    sums = running_sums(stumps, np.lib.stride_tricks.sliding_window_view(image, (SIDE, SIDE)).reshape(-1, SIDE, SIDE))
    for keeps_sum, last in ((True, sums[8]), (False, sums[8] - sums[3])):
        found, used = Cascade(stumps, [(4, -0.5), (9, 0.1)], keeps_sum).scan(image, 1)
        assert found.any() and found.ravel().tolist() == ((sums[3] >= -0.5) & (last >= 0.1)).tolist()
        assert used == 4 * found.size + 5 * (sums[3] >= -0.5).sum()


def test_each_recipe_meets_its_aim_and_scatat_takes_fewer_features(booster):
    faces, others = patches(300, 1000, 1)
    classic = train_viola_jones(booster, faces, others, 0.01, 0.5, 0.03)
    found, wrong = classic.accepts(faces).sum(), classic.accepts(others).sum()
    assert found >= 300 * 0.99 ** len(classic.checks) and wrong <= 30 and len(classic.checks) > 1
    ours = train_scatat(first_stumps(booster, 2 * len(classic.stumps)), faces, others, found, wrong)
    assert ours.accepts(faces).sum() >= found and ours.accepts(others).sum() <= wrong
    assert ours.mean_features(others) < classic.mean_features(others)
