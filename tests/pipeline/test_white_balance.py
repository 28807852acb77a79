from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scene_nodes.camera.illuminant import GAMMA, SIDE, IlluminantEstimator
from scene_nodes.frame import Frame
from scene_nodes.learning.evaluation.metrics import angles_deg
from scene_nodes.learning.labelled.sets import read_examples
from scene_nodes.network.runner import Runner
from scene_nodes.pipeline import Pipeline
from scene_nodes.pipeline.prepare import Preparer
from scene_nodes.pipeline.white_balance import WhiteBalance
from scene_nodes.ros.settings import for_camera
from scene_nodes.settings import Settings
from tests.builders import DATA, car_ahead, is_coarse, needs_data
from tests.camera.raw_images import frame_of, raw_message

SODIUM = np.array([0.4, 0.7, 1.0])
ESTIMATOR = IlluminantEstimator()


class Watched(Runner):
    """The real runner, which keeps what it was shown."""

    def __init__(self, runner):
        self._runner, self.shown = runner, []

    def submit(self, inputs):
        self.shown += [each for each in inputs if not is_coarse(each)]
        return self._runner.submit(inputs)

    def collect(self, ticket):
        return self._runner.collect(ticket)

    def close(self):
        pass


def tinted(frame, tint=SODIUM, **changes):
    return replace(frame, image=(frame.image * tint).round().astype(np.uint8), **changes)


def shown(frames, settings=None, *, linear=False, stills=False):
    """The pictures that the network would see."""
    preparer, balance = Preparer(settings or Settings()), WhiteBalance(linear=linear, stills=stills)
    inputs = [balance(preparer.prepare(frame, frame.intrinsics)) for frame in frames]
    return [each.view.picture(each.canvas) for each in inputs]


def colours_apart_deg(first, second):
    return angles_deg(first.mean((0, 1)), second.mean((0, 1)))


@given(st.tuples(*[st.floats(0.4, 1)] * 3))
def test_a_tint_moves_the_estimate_by_just_that_tint(frames, tint):
    picture = 0.1 + cv2.resize(frames[0].image, (SIDE, SIDE)) / 300
    assert angles_deg(ESTIMATOR(picture * tint), ESTIMATOR(picture) * tint) < 0.01


@pytest.mark.parametrize(
    "picture", [np.zeros(3), np.ones(3), np.array([0, 0.3, 0.8]), np.linspace(0, 1, SIDE)[:, None]]
)
def test_a_picture_that_says_nothing_of_colour_is_left_white(picture):
    np.testing.assert_allclose(ESTIMATOR(np.broadcast_to(picture, (SIDE, SIDE, 3))), 1, atol=1e-4)


@needs_data
def test_it_beats_grey_world_on_real_streets():
    examples = read_examples(DATA / "segmentation" / "kitti_semantics", ("val",))[:12]
    pictures = [cv2.resize(each.read_image(), (SIDE, SIDE), interpolation=cv2.INTER_AREA) / 255 for each in examples]
    for picture in pictures:
        picture[:, : SIDE // 3] *= (0.4, 0.4, 1)  # a red lorry alongside
    ours, grey_world = (
        np.mean([angles_deg(estimate(each * SODIUM), SODIUM) for each in pictures])
        for estimate in (ESTIMATOR, lambda picture: picture.mean((0, 1)))
    )
    assert ours < 0.7 * grey_world


def test_the_network_alone_sees_the_balanced_picture_and_only_when_asked(runner, frames):
    watched, frame = Watched(runner), tinted(frames[0])
    plain, balanced = (Pipeline(Settings(white_balance=each), watched) for each in (False, True))
    true_depth = car_ahead(plain(frames[0])).depth
    plain(frame)
    scene = balanced(frame)
    assert watched.shown[1].frame is frame and scene.frame is frame
    assert colours_apart_deg(frame.image, frames[0].image) > 15
    assert colours_apart_deg(watched.shown[2].samples, frames[0].image) < 4
    assert scene.status == "ok" and car_ahead(scene).depth == pytest.approx(true_depth, rel=0.15)


def test_a_raw_bayer_camera_is_given_gamma_and_loses_its_green(frames):
    raw = (255 * (frames[0].image / 255) ** GAMMA * (0.6, 1, 0.5)).round().astype(np.uint8)
    (picture,) = shown([frame_of(raw_message(raw, "bayer_rggb8"), frames[0].intrinsics)], linear=True)
    assert colours_apart_deg(picture, frames[0].image) < colours_apart_deg(raw, frames[0].image) / 3
    assert picture.mean() == pytest.approx(frames[0].image.mean(), rel=0.1)


def test_a_large_picture_keeps_its_place_in_the_view(frames):
    grey = cv2.resize(cv2.cvtColor(frames[0].image, cv2.COLOR_BGR2GRAY), (2561, 1441))
    frame = Frame(grey[..., None], encoding="mono8")
    prepared = Preparer(Settings()).prepare(frame)
    assert prepared.halvings and np.array_equal(shown([frame])[0], prepared.picture)


def test_the_gains_follow_a_tunnels_mouth_within_a_second_but_not_at_once(frames):
    drive = [frames[0], *(tinted(frames[0], stamp_ns=frames[0].stamp_ns + step * 10**8) for step in range(1, 11))]
    (settled,) = shown(drive[-1:])
    errors = [colours_apart_deg(picture, settled) for picture in shown(drive)[1:]]
    assert errors[0] > 8 and errors[-1] < 1 and errors == sorted(errors, reverse=True)
    assert np.array_equal(shown(drive[:2], stills=True)[1], settled)
    assert np.array_equal(shown([replace(frames[0], stamp_ns=10**18), drive[1]])[1], settled)  # a bag that loops


def test_the_vehicles_own_paint_has_no_say(frames, tmp_path):
    body = np.zeros(frames[0].image.shape[:2], np.uint8)
    body[len(body) * 3 // 4 :] = 255
    cv2.imwrite(str(tmp_path / "body.png"), body)
    painted = [
        np.where(body[..., None], np.uint8(paint), frames[0].image) for paint in ((90, 110, 150), (150, 110, 90))
    ]
    settings = Settings(body_mask=str(tmp_path / "body.png"))
    first, second = shown([replace(frames[0], image=each) for each in painted], settings, stills=True)
    assert np.array_equal(first[:100], second[:100])


def test_settling_gains_do_not_hide_a_frozen_camera(runner, frames):
    pipeline = Pipeline(Settings(white_balance="true", pixel_budget=70_000), runner)
    scenes = [pipeline(frames[0]), *(pipeline(tinted(frames[1], stamp_ns=each.stamp_ns)) for each in frames[1:8])]
    assert scenes[1].status == "ok" and scenes[-1].status == "blind" and "frozen" in scenes[-1].reason


def test_each_of_several_cameras_has_its_own_setting():
    assert for_camera(Settings(), Settings(white_balance="linear")).white_balance == "linear"
