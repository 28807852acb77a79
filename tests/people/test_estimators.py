import cv2
import numpy as np
import pytest

from scene_nodes.camera.reducing import halved_grey
from scene_nodes.classes import CLASS_ID
from scene_nodes.geometry.boxes import iou
from scene_nodes.people.cells import CELL_STEP, CLIP, QUIET_GRADIENT, cell_histograms
from scene_nodes.people.estimators import STUDY_ESTIMATORS, estimator_class
from scene_nodes.people.estimators.integral_hog import IntegralHog
from scene_nodes.people.estimators.scene import ClassShare, GroundPlane
from scene_nodes.people.evidence import Evidence, SceneLayout
from scene_nodes.people.hog import SparseHog
from scene_nodes.people.layout import erase_people
from scene_nodes.people.study.regions import Resampling
from scene_nodes.people.study.saliency import FrameDifference, Laplacian
from scene_nodes.people.windows import windows_of


def evidence_of(image, **others):
    return Evidence(image, windows_of(*image.shape[1::-1]), **others)


def nearest_window(evidence, box):
    return iou(evidence.windows.people, np.array([box], float)).argmax(0)


@pytest.mark.parametrize("name", STUDY_ESTIMATORS)
def test_a_windows_score_does_not_depend_on_which_others_are_asked_for(name, street):
    estimator, evidence = estimator_class(name)(), evidence_of(street, previous_image=np.roll(street, 3, 1))
    every = estimator.scores(evidence, evidence.windows.every)
    assert np.isfinite(every).all() and every.std() > 0
    np.testing.assert_array_equal(estimator.scores(evidence, evidence.windows.every[5::97]), every[5::97])


@pytest.mark.parametrize("name", sorted(STUDY_ESTIMATORS.keys() - {"resampling", "motion", "laplacian"}))
def test_it_ranks_the_windows_that_hog_fires_on_above_chance(name, campus):
    ranks = []
    for evidence in map(evidence_of, campus[:3]):
        (hog := SparseHog()).start(evidence.image, evidence.windows)
        scores = estimator_class(name)().scores(evidence, evidence.windows.every)
        ranks += [np.mean(scores < each) for each in scores[hog.scores(evidence.windows.every) > 0]]
    assert np.mean(ranks) > 0.55


def plain_cells(image, windows):
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)[: len(image) // 2 * 2, : image.shape[1] // 2 * 2]
    roots = np.pad(np.sqrt(cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) * 1.0), 1, "edge")
    dx, dy = roots[1:-1, 2:] - roots[1:-1, :-2], roots[2:, 1:-1] - roots[:-2, 1:-1]
    votes = np.hypot(dx, dy)[..., None] * np.eye(10)[(np.arctan2(dy, dx) % np.pi * 9 / np.pi).astype(int) % 9]
    votes[:, [0, -1]] = 0
    votes[..., 9] = votes.sum(-1)
    integral = cv2.integral(votes)
    for scale, (columns, rows) in zip(windows.scales, windows.level_sizes // 8, strict=True):
        ys, xs = (
            (np.arange(count + 1) * 4 * scale + 0.5).astype(int).clip(0, side)
            for count, side in zip((rows, columns), dx.shape, strict=True)
        )
        means = np.diff(np.diff(integral[ys][:, xs], axis=0), axis=1) / np.outer(np.diff(ys), np.diff(xs))[..., None]
        around = cv2.blur(means[..., 9].copy(), (3, 3), borderType=cv2.BORDER_REPLICATE)
        yield np.minimum(means / (around[..., None] + QUIET_GRADIENT), [CLIP] * 9 + [np.inf])


@pytest.mark.parametrize("size", [(64, 128), (131, 177), (333, 150)])
def test_integral_hog_agrees_with_plain_arithmetic(size):
    random = np.random.default_rng(0)
    evidence = evidence_of(cv2.GaussianBlur(random.integers(0, 256, (*size[::-1], 3), np.uint8), (0, 0), 1.5))
    windows, levels = evidence.windows, list(plain_cells(evidence.image, evidence.windows))
    expected = np.concatenate([level.reshape(-1, 10) for level in levels])
    errors = np.abs(cell_histograms(halved_grey(evidence.image), windows)[: len(expected)] * CELL_STEP - expected)
    # A gradient at the very edge of a bin may fall on either side.
    assert errors[:, 9].max() < 1e-3 and np.mean(errors > 1e-3) < 0.03
    cells = cell_histograms(halved_grey(evidence.image), windows) * CELL_STEP
    for top, left, rows, columns, size in ((0, 0, 16, 8, 1), (13, 6, 3, 2, 1e4), (1, 2, 14, 4, 1e-4)):
        weights, (first, stride) = size * random.normal(size=(rows, columns, 10)), windows.corners.T[..., None, None]
        parts = cells[first + (top + np.arange(rows))[:, None] * stride + left + np.arange(columns)]
        scores = IntegralHog(top, left, weights.tolist()).scores(evidence, windows.every)
        np.testing.assert_allclose(scores, (parts * weights).sum((1, 2, 3)), atol=3e-3 * size)


def test_the_laplacian_finds_the_edges():
    image = np.full((300, 480, 3), 90, np.uint8)
    image[100:210, 300:345:4] = 200
    evidence = evidence_of(image)
    best = Laplacian().scores(evidence, evidence.windows.every).argmax()
    assert iou(evidence.windows.people[[best]], np.array([[300, 100, 345, 210.0]])) > 0.5


def test_motion_sees_the_walker_and_not_the_cameras_pan():
    texture = cv2.GaussianBlur(np.random.default_rng(0).integers(0, 256, (300, 520, 3), np.uint8), (0, 0), 2)
    texture = cv2.normalize(texture, None, 0, 255, cv2.NORM_MINMAX)
    before, now = texture[:, :480].copy(), texture[:, 24:504].copy()
    now[100:210, 300:345] = before[100:210, 300:345] = 0  # it moves against the background
    evidence = evidence_of(now, previous_image=before)
    scores = FrameDifference().scores(evidence, evidence.windows.every)
    assert iou(evidence.windows.people[[scores.argmax()]], np.array([[276, 100, 345, 210.0]])) > 0.4
    assert scores[nearest_window(evidence, (80, 100, 125, 210))] < -0.01


def test_resampling_passes_its_share(street):
    evidence = evidence_of(street)
    assert np.mean(Resampling().scores(evidence, evidence.windows.every) >= 0.75) == pytest.approx(0.25, abs=0.01)


def test_the_scene_allows_adults_and_children_on_the_ground_and_nobody_in_the_sky():
    classes = np.full((120, 160), CLASS_ID["road"], np.uint8)
    classes[:50] = CLASS_ID["sky"]
    evidence = evidence_of(
        np.zeros((480, 640, 3), np.uint8), layout=SceneLayout(classes, 0.25, 500, 200, 1.2, 1e-6 * np.eye(2))
    )
    adult, child, flying, tiny = (
        nearest_window(evidence, (300, feet - height, 300 + 0.41 * height, feet))
        for feet, height in ((320, 180), (320, 110), (130, 110), (460, 105))
    )
    fits = GroundPlane().scores(evidence, np.concatenate([adult, child, flying, tiny]))
    assert (fits[:2] == 0).all() and (fits[2:] < -4).all()
    footing = ClassShare("footing", (0, 0.9, 1, 1.1)).scores(evidence, np.concatenate([adult, flying]))
    assert footing.tolist() == [1, 0]


def test_erasing_gives_people_the_nearest_other_class():
    road, wall, person, rider = (CLASS_ID[name] for name in ("road", "wall", "person", "rider"))
    assert erase_people(np.array([[road, person, rider, wall]], np.uint8)).tolist() == [[road, road, wall, wall]]
