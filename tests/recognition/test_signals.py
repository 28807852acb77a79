from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scene_nodes.drawing.annotated import annotated
from scene_nodes.drawing.style import LIGHT_COLOURS
from scene_nodes.geometry.boxes import boxes_of, iou
from scene_nodes.messages.detections import signals
from scene_nodes.pipeline import Pipeline
from scene_nodes.recognition.names import NAMES
from scene_nodes.recognition.patches import cut_squares
from scene_nodes.recognition.signal_boxes import MOST_PROPOSALS, Proposals, propose_signals
from scene_nodes.recognition.signals import SignalReader
from scene_nodes.recognition.steadying import sure_names
from scene_nodes.scene import Status
from scene_nodes.settings import Settings
from tests.builders import Altered, shot_of
from tests.recognition.painting import LAMPS, paint_light, paint_no_entry, propose

SKY = (200, 170, 150)
NOISE = np.random.default_rng(0).integers(256, size=(70, 90, 3), dtype=np.uint8)


@pytest.fixture(scope="module")
def reader():
    return SignalReader(stills=True)


def name_of_light(reader, image, box):
    _, seen = reader.look(image, Proposals(np.array([box], float), np.array([[0.9, 0.0]])), 0.0)
    return NAMES[sure_names(seen.chances)[0]]


def test_each_signal_is_proposed_once_and_none_on_the_vehicle_itself():
    cells, unseen = np.zeros((6, 24, 40), np.float32), np.zeros((24, 40), bool)
    assert not len(propose_signals(cells, unseen).boxes)
    cells[:, 5, 10], cells[:, 6, 10] = (0.9, 0, 4, 8, 4, 12), (0.5, 0, 4, 16, 4, 4)
    cells[:, 5, 30] = cells[:, 20, 30] = 0.1, 0.2, 6, 6, 6, 6
    unseen[20] = True
    assert propose_signals(cells, unseen).boxes.tolist() == [[80, 36, 88, 56], [238, 38, 250, 50]]
    cells[:] = 4
    assert len(propose_signals(cells, unseen).boxes) == MOST_PROPOSALS


def test_a_patch_is_the_box_resampled():
    (same,), (halved,) = (cut_squares(NOISE, np.array([[10, 4, 10 + side, 4 + side]]), 32, 1) for side in (32, 64))
    assert np.array_equal(same.transpose(1, 2, 0), NOISE[4:36, 10:42])
    reduced = cv2.resize(NOISE[4:68, 10:74], (32, 32), interpolation=cv2.INTER_AREA)
    assert np.abs(halved.transpose(1, 2, 0) - reduced).max() <= 0.5


@given(st.lists(st.floats(-500, 500), min_size=4, max_size=4))
def test_any_box_is_cut_from_the_image_alone(box):
    assert np.allclose(cut_squares(np.full((9, 7, 3), 77, np.uint8), np.array([box]), 32, 1.3), 77, atol=0.01)


@pytest.mark.parametrize("colour", LAMPS)
def test_a_lights_colour_is_named_unless_the_camera_is_grey(reader, colour):
    image = np.full((120, 100, 3), SKY, np.uint8)
    box = paint_light(image, 40, 30, colour)
    assert name_of_light(reader, image, box) == colour
    assert (
        name_of_light(reader, cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR), box)
        == "unknown"
    )


@given(st.integers(0, 2**31), st.sampled_from(["red", "yellow", None]))
def test_no_tint_exposure_blur_or_loose_box_turns_another_light_green(reader, seed, colour):
    random = np.random.default_rng(seed)
    image, width = np.full((160, 120, 3), random.integers(256, size=3), np.uint8), int(random.integers(4, 24))
    box = paint_light(image, 50, 40, colour, width) + random.normal(0, 0.15, 4) * width * (1, 3, 1, 3)
    image = (
        cv2.GaussianBlur(image, (0, 0), random.uniform(0.3, 2)) * random.uniform(0.75, 1.25, 3) * random.uniform(0.3, 2)
    )
    assert name_of_light(reader, image.clip(0, 255).astype(np.uint8), box) != "green"


def test_weak_proposals_are_fitted_named_or_rejected_and_reach_every_output(runner, frames):
    image = frames[0].image.copy()
    image[20:200, 100:700] = SKY
    boxes = np.array([paint_light(image, 200, 70, "green"), paint_no_entry(image, 400, 100)], float)
    frame, settings = replace(frames[0], image=image), Settings(pixel_budget=190_000)
    scale = shot_of(frame, settings.pixel_budget).view.scale

    def proposing(maps):
        cells = np.zeros((6, *maps.objects.shape[1:]), np.float32)
        for box, kind in zip([*(boxes + (4, 3, 4, 6)), (560, 80, 590, 110)], ("light", "sign", "sign"), strict=True):
            propose(cells, scale * np.array(box), kind, 0.3)
        return replace(maps, signals=cells)

    pipeline = Pipeline(settings, Altered(runner, proposing))
    first, scene = (pipeline(replace(frame, stamp_ns=frame.stamp_ns + step)) for step in (0, 50_000_000))
    assert {each.name for each in first.signals} == {"unknown", "no entry"}
    light, sign = sorted(scene.signals, key=lambda each: each.kind)
    assert (light.name, sign.name) == ("green", "no entry")
    assert (np.diag(iou(boxes_of([light, sign]), boxes)) > np.diag(iou(boxes + (4, 3, 4, 6), boxes))).all()
    assert [list(each) for each in scene.record()["signals"]] == [["box", "score", "kind", "name"]] * 2
    sent = {each["results"][0]["hypothesis"]["class_id"] for each in signals(scene)["detections"]}
    assert sent == {"light/green", "sign/no entry"}
    assert (annotated(scene) == LIGHT_COLOURS["green"]).all(2).sum() > 200

    empty = replace(scene, signals=[])
    assert signals(empty)["detections"] == []
    assert signals(replace(empty, status=Status.DEGRADED)) is None
    assert signals(replace(empty, maps=replace(scene.maps, signals=None))) is None
