import numpy as np
import pytest

from scene_nodes import Frame, Pipeline, Settings
from scene_nodes.demo.renderer import render
from scene_nodes.demo.street import Actor, build_street
from scene_nodes.geometry.boxes import boxes_of, iou, share_inside
from scene_nodes.geometry.intrinsics import Intrinsics
from scene_nodes.geometry.mounting import Mounting
from scene_nodes.network.contract import CLASS_STRIDE, SPOILT
from scene_nodes.pipeline.overview import OVERVIEW_PIXELS
from scene_nodes.scene import Status
from tests.builders import Altered

LENS = Intrinsics.from_hfov(640, 400, 80)
COARSE_CELLS = OVERVIEW_PIXELS // CLASS_STRIDE**2


def scene_with(runner, kind, ahead, height):
    mounting, actor = Mounting(height), Actor(kind, ahead, 0.1, 0.2, 0, (150, 84, 36))
    view = render(build_street((actor,)), LENS, mounting)
    return Pipeline(Settings(), runner, stills=True)(Frame(view.image, LENS, mounting=mounting)), view.sightings[0]


@pytest.mark.parametrize(
    ("kind", "ahead", "height"), [("person", 1.3, 0.5), ("person", 1.5, 1.4), ("person", 2.0, 1.4), ("car", 4.2, 1.0)]
)
def test_a_thing_that_fills_the_frame_has_one_box_and_is_not_ranged_too_far(runner, kind, ahead, height):
    scene, truth = scene_with(runner, kind, ahead, height)
    shares = share_inside(boxes_of(scene.obstacles), truth.box[None])[:, 0]
    (found,) = [
        each for each, share in zip(scene.obstacles, shares, strict=True) if share > 0.7 and each.class_name == kind
    ]
    assert iou(boxes_of([found]), truth.box[None]) > 0.6 and 0.6 < found.depth / truth.depth < 1.2


@pytest.mark.parametrize(("builds", "looks"), [(True, [False, True, False, False]), (False, [False] * 3)])
def test_with_nothing_large_only_a_runner_that_builds_engines_takes_a_coarse_look(runner, frames, builds, looks):
    coarse = []
    watched = Altered(runner, lambda maps: coarse.append(maps.classes.size <= COARSE_CELLS))
    watched.builds_for_each_size = builds
    pipeline = Pipeline(Settings(), watched)
    for frame in frames[:3]:
        pipeline(frame)
    assert coarse == looks


def test_a_frame_that_cannot_be_read_gets_no_coarse_look(runner, frames):
    sizes = []

    def cover(maps):
        sizes.append(maps.classes.size)
        maps.seen[:] = 0
        maps.seen[SPOILT] = 1

    assert Pipeline(Settings(), Altered(runner, cover))(frames[0]).status == Status.BLIND and len(sizes) == 1


def test_a_coarse_look_that_is_not_finite_is_a_failure_of_the_network(runner):
    def spoil(maps):
        if maps.classes.size <= COARSE_CELLS:
            maps.objects[:] = np.nan

    scene, _ = scene_with(Altered(runner, spoil), "person", 1.5, 1.4)
    assert scene.status == Status.DEGRADED and "not finite" in scene.reason
