"""The shipped weights on the rendered drive. This checks geometry and plumbing, not accuracy."""

import gc
import json
import math
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest
from numba.extending import is_jitted
from onnxruntime import InferenceSession

from scene_nodes.classes import CLASS_ID, UNLABELLED
from scene_nodes.demo.drive import MOUNTING, drive
from scene_nodes.demo.street import Actor
from scene_nodes.frame import Frame
from scene_nodes.geometry.boxes import boxes_of, iou
from scene_nodes.geometry.mounting import Mounting
from scene_nodes.network.runner import NetworkFailure
from scene_nodes.people.second_look import SecondLook
from scene_nodes.pipeline import Pipeline
from scene_nodes.settings import Settings
from tests.builders import DATA, LENSES, Altered, car_ahead, needs_data, through_lens


def fail(_):
    raise NetworkFailure("it broke")


def test_the_demo_drive_is_found_ranged_and_tracked(runner, demo):
    pipeline, errors, ids = Pipeline(runner=runner), [], set()
    for frame, sightings in demo:
        scene = pipeline(frame)
        assert scene.status == "ok"
        for seen in (each for each in sightings if each.visible > 0.9 and each.depth < 25):
            overlaps = iou(np.array([each.box for each in scene.obstacles]), seen.box[None])[:, 0]
            found = scene.obstacles[overlaps.argmax()]
            errors.append(abs(found.depth / seen.depth - 1) if overlaps.max() > 0.5 else 1)
        ids.add(car_ahead(scene).id)
    assert len(errors) > 50 and np.quantile(errors, 0.85) < 0.12
    assert len(ids) == 1 and car_ahead(scene).velocity[2] == pytest.approx(0.5, abs=0.7)


def test_a_replay_gives_the_same_records_on_one_core_and_on_two(runner, frames):
    first, second = (
        [pipeline(frame).record() | {"timing_ms": 0} for frame in frames[:6]]
        for pipeline in (Pipeline(Settings(threads=1), runner), Pipeline(Settings(threads=2), runner))
    )
    assert json.dumps(first, allow_nan=False) == json.dumps(second)


@pytest.mark.parametrize("lens", LENSES)
def test_range_does_not_depend_on_the_lens(lens, runner, frames):
    pipeline = Pipeline(runner=runner, stills=True)
    # One frame's box can be 7% off through any lens, so the mean of three is held to less.
    chosen = frames[20::-10]
    plain, scenes = map(pipeline, chosen), [pipeline(through_lens(frame, LENSES[lens])) for frame in chosen]
    ratios = [car_ahead(bent).depth / car_ahead(each).depth for bent, each in zip(scenes, plain, strict=True)]
    assert ratios == pytest.approx([1, 1, 1], abs=0.08) and np.mean(ratios) == pytest.approx(1, abs=0.04)
    scene = scenes[-1]
    x0, y0, x1, y1 = map(round, car_ahead(scene).box)
    middle = (y0 + y1) // 2, (x0 + x1) // 2
    assert scene.class_mask()[middle] == CLASS_ID["car"]
    assert scene.depth_image()[middle] == pytest.approx(car_ahead(scene).depth, rel=0.1)
    assert math.isnan(scene.depth_image()[y1 + 40, middle[1]])


@pytest.mark.parametrize("scale", [0.5, 3])
def test_range_does_not_depend_on_the_images_size(scale, runner, frames):
    pipeline, resized = Pipeline(runner=runner, stills=True), cv2.resize(frames[0].image, None, fx=scale, fy=scale)
    expected, found = car_ahead(pipeline(frames[0])), car_ahead(pipeline(replace(frames[0], image=resized)))
    assert found.depth == pytest.approx(expected.depth, rel=0.04)
    assert found.box == pytest.approx(tuple(scale * np.array(expected.box)), abs=4 * scale)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"intrinsics": None}, "no focal length"),
        ({"mounting": Mounting(1.5, roll=math.pi)}, "not upright"),
        ({"image": None}, "no image"),
        ({"image": None, "fault": "a broken JPEG"}, "a broken JPEG"),
        ({"image": np.zeros((480, 1152, 3), np.uint8)}, "black"),
        ({"image": np.zeros((480, 1152), np.uint8)}, "is not bgr8"),
        ({"image": np.zeros((480, 640, 3), np.uint8)}, "another shape"),
    ],
)
def test_a_bad_frame_is_blind_and_costs_only_itself(runner, frames, changes, cause):
    pipeline = Pipeline(runner=runner)
    before, bad, after = map(pipeline, (frames[0], replace(frames[1], **changes), frames[2]))
    assert (bad.status, bad.obstacles, bad.free_space) == ("blind", [], None) and cause in bad.reason
    assert after.status == "ok" and car_ahead(after).id == car_ahead(before).id


def test_a_dead_picture_does_not_run_the_network(runner, frames, monkeypatch):
    runs, run = [], InferenceSession.run
    monkeypatch.setattr(InferenceSession, "run", lambda *arguments: runs.append(1) or run(*arguments))
    pipeline = Pipeline(runner=runner)
    assert pipeline(frames[0]).status == "ok" and len(runs) == 1
    frozen, black = replace(frames[9], image=frames[0].image), replace(frames[10], image=0 * frames[0].image)
    assert [pipeline(each).reason.partition(":")[0] for each in (frozen, black)] == ["frozen", "black"]
    assert len(runs) == 1


def test_a_bare_array_is_told_to_be_wrapped(runner, frames):
    with pytest.raises(TypeError, match=r"not ndarray: wrap an image as Frame\(image\)"):
        Pipeline(runner=runner)(frames[0].image)


def test_a_pipeline_leaves_the_garbage_collector_alone(runner, frames):
    gc.unfreeze()
    Pipeline(runner=runner)(frames[0])
    assert gc.get_freeze_count() == 0


def test_people_only_needs_no_calibration_and_no_network_unless_its_gate_does(runner, frames):
    uncalibrated, broken = Frame(frames[0].image), Altered(runner, fail)
    assert Pipeline(Settings(cascade="image"), broken, people_only=True)(uncalibrated).status == "ok"
    assert Pipeline(Settings(cascade="scene"), broken, people_only=True)(uncalibrated).status == "degraded"
    scene = Pipeline(runner=runner, people_only=True)(uncalibrated)
    assert (scene.status, scene.free_space, scene.mounting) == ("ok", None, None)
    assert all(each.sources == ("hog",) and math.isnan(each.range) for each in scene.obstacles)


@pytest.mark.parametrize("change", [fail, lambda maps: maps.objects.fill(np.nan)], ids=["an error", "NaN"])
def test_a_failed_network_is_degraded_and_shows_no_free_space(runner, frames, change):
    scene = Pipeline(runner=Altered(runner, change))(frames[0])
    assert (scene.status, scene.free_space) == ("degraded", None) and "network failed" in scene.reason


@needs_data
@pytest.mark.parametrize("change", [fail, lambda maps: maps.objects[0].fill(0)], ids=["failed", "missed them"])
def test_people_whom_only_hog_saw_are_reported_and_ranged(runner, change):
    frame = Frame(cv2.imread(str(sorted((DATA / "people" / "tud-campus" / "images").iterdir())[18])))
    found = Pipeline(Settings(focal_px=600), Altered(runner, change))(frame).obstacles
    people = [each for each in found if "hog" in each.sources]  # The class map may add someone whom HOG missed too.
    assert len(people) >= 2
    for each in people:
        assert (each.class_name, each.sources) == ("person", ("hog",))
        assert each.depth == pytest.approx(600 * 1.72 / (each.box[3] - each.box[1]), rel=0.25)


@needs_data
def test_a_find_of_hogs_alone_needs_the_second_look(runner, monkeypatch):
    frame = Frame(cv2.imread(str(sorted((DATA / "people" / "tud-campus" / "images").iterdir())[18])))
    monkeypatch.setattr(SecondLook, "confirms", lambda _, image, boxes: np.zeros(len(boxes), bool))
    assert not Pipeline(Settings(focal_px=600), Altered(runner, lambda maps: maps.objects[0].fill(0)))(frame).obstacles
    assert any("hog" in each.sources for each in Pipeline(Settings(focal_px=600), runner)(frame).obstacles)


def test_the_body_mask_hides_the_vehicle_and_what_it_covers_is_not_free(runner, frames, tmp_path):
    mask = np.zeros((240, 576), np.uint8)
    mask[190:] = 255
    cv2.imwrite(str(tmp_path / "body.png"), mask)
    bare, masked = (Pipeline(Settings(body_mask=path), runner)(frames[0]) for path in ("", str(tmp_path / "body.png")))
    assert (masked.class_mask()[390:] == UNLABELLED).all()
    assert masked.free_space.near > 1.5 * bare.free_space.near


def test_the_record_says_where_the_mounting_came_from(runner, frames):
    unmounted = replace(frames[0], mounting=None)
    sources = [
        Pipeline(Settings(**given), runner)(unmounted).record()["mounting"]["source"]
        for given in ({}, {"camera_height": 1.5}, {"camera_height": 1.5, "camera_pitch": 0})
    ]
    assert sources == ["estimated", "partly given", "given"]


def test_no_frame_waits_for_a_compiler(runner, frames):
    def compiled_forms():
        modules = [module for name, module in sys.modules.items() if name.startswith("scene_nodes")]
        return {each: len(each.signatures) for module in modules for each in vars(module).values() if is_jitted(each)}

    pipeline = Pipeline(runner=runner)
    before = compiled_forms()
    for frame in (*frames[:8], through_lens(frames[9], LENSES["equidistant"])):
        pipeline(frame)
    assert compiled_forms() == before


@pytest.mark.parametrize("given", ["the mounting", "the height alone"])
def test_a_child_is_not_a_distant_adult(runner, given):
    child = Actor("person", 8.2 + MOUNTING.x, 0.5, math.pi, 0, (60, 70, 170), scale=0.6)
    ((frame, (seen,)),) = drive(actors=(child,), frames=1)
    frame = frame if given == "the mounting" else replace(frame, mounting=None)
    found = Pipeline(Settings(camera_height=MOUNTING.height), runner, stills=True)(frame).obstacles
    assert found[iou(boxes_of(found), seen.box[None]).argmax()].depth == pytest.approx(seen.depth, rel=0.17)


def test_the_pictures_give_the_motion_and_a_doubled_focal_length_is_named(runner, frames):
    right, doubled = Pipeline(runner=runner), Pipeline(Settings(focal_px=2 * frames[0].intrinsics.fx), runner)
    *_, scene = map(right, frames)
    assert scene.motion.forward == pytest.approx(frames[-1].motion.forward, rel=0.1) and not scene.warning
    *_, scene = map(doubled, frames)
    assert "wrong scale" in scene.warning and "focal length" in scene.warning


@needs_data
@pytest.mark.parametrize("stills", [True, False])
def test_min_score_holds_for_hogs_finds_too(runner, stills):
    frame = Frame(cv2.imread(str(sorted((DATA / "people" / "tud-campus" / "images").iterdir())[18])))

    def scores(least):
        pipeline = Pipeline(Settings(focal_px=600, min_score=least), Altered(runner, fail), stills=stills)
        return sorted(each.score for each in pipeline(frame).obstacles)

    lowest, *others = scores(0.05)
    assert scores(lowest + 1e-6) == others
