"""Ranging, free space and the mounting's estimate, on exact rendered classes and boxes."""

import math
from dataclasses import replace

import numpy as np
import pytest

from scene_nodes.camera.view import View
from scene_nodes.classes import CLASS_ID, UNLABELLED
from scene_nodes.demo.renderer import render
from scene_nodes.demo.street import build_street
from scene_nodes.geometry.intrinsics import Intrinsics
from scene_nodes.geometry.mounting import Mounting
from scene_nodes.ground.free_space import find_free_space
from scene_nodes.ground.plane import GroundEstimator
from scene_nodes.obstacles.detections import Detections
from scene_nodes.obstacles.ranging import Footing, ground_cues, range_obstacles
from tests.builders import obstacle_at

VIEW = View(Intrinsics.from_hfov(1024, 448, 80), 1024 * 448, 64, 0)
MOUNTINGS = [Mounting(1.5), Mounting(0.6, math.radians(7))]


def truth(mounting):
    seen = render(build_street(), VIEW.intrinsics, mounting)
    sightings = [each for each in seen.sightings if each.visible > 0.9]
    rows = [
        (
            each.box,
            0.9,
            each.actor.class_name,
            math.log(each.depth / VIEW.intrinsics.fy),
            0.06,
            each.actor.size,
            each.alpha,
            True,
            False,
        )
        for each in sightings
    ]
    return (
        Detections(*map(np.array, zip(*rows, strict=True))),
        sightings,
        np.ascontiguousarray(seen.classes[2::4, 2::4]),
    )


def ground_classes(mounting, class_at):
    """A class map of level ground, from a function of each cell's metres ahead and to the left."""
    pixels = np.stack(np.meshgrid(np.arange(1.5, 1024, 4), np.arange(1.5, 448, 4)), -1).reshape(-1, 2)
    x, y, z = (VIEW.intrinsics.rays(pixels) @ mounting.level_from_optical.T).T
    reach = mounting.height / np.maximum(-z, 1e-9)
    return np.where(z < 0, class_at(x * reach, y * reach), CLASS_ID["sky"]).reshape(112, 256).astype(np.uint8)


def along(space, degrees):
    index = np.abs(space.bearings - math.radians(degrees)).argmin()
    return space.ranges[index], space.blocked[index]


@pytest.mark.parametrize("mounting", MOUNTINGS)
@pytest.mark.parametrize("given", [True, False])
def test_exact_boxes_give_true_places(mounting, given):
    found, sightings, _ = truth(mounting)
    assert len(found) >= 3
    for obstacle, seen in zip(range_obstacles(found, VIEW, mounting, given), sightings, strict=True):
        assert obstacle.depth == pytest.approx(seen.depth - 0.3 * (obstacle.class_name == "person"), rel=0.03)
        assert obstacle.position == pytest.approx(tuple(seen.position), abs=0.2 + 0.03 * seen.depth)


@pytest.mark.parametrize("given", [True, False])
def test_what_the_frame_cuts_off_below_never_reads_as_far(given):
    found = replace(truth(MOUNTINGS[0])[0][[0]], boxes=np.array([[300.0, 200, 700, 448]]), log_real_size=np.log([0.05]))
    (obstacle,) = range_obstacles(found, VIEW, MOUNTINGS[0], given)
    assert obstacle.depth <= 2.0 * VIEW.intrinsics.fy / 223


@pytest.mark.parametrize(("left", "is_moved"), [(400, True), (0, False), (904, False)])
def test_the_ground_never_puts_what_the_side_cuts_off_farther(left, is_moved):
    box, road = np.array([[left, 200.0, left + 120, 320]]), np.full((112, 256), CLASS_ID["road"], np.uint8)
    found = replace(truth(MOUNTINGS[0])[0][[0]], boxes=box, log_real_size=np.log([8.5 / VIEW.intrinsics.fy]))
    (factor,), _ = ground_cues(found, VIEW, Footing(MOUNTINGS[0], 0.0), road).fused(np.array([False]))
    assert (factor > 1.01) == is_moved


@pytest.mark.parametrize("mounting", MOUNTINGS)
def test_the_mounting_is_estimated_and_a_wrong_one_is_noticed(mounting):
    (found, _, classes), estimator = truth(mounting), GroundEstimator()
    for _ in range(60):
        estimator.update(found, classes, VIEW)
    estimate = estimator.mounting()
    assert (estimate.height, estimate.pitch) == (
        pytest.approx(mounting.height, abs=0.2),
        pytest.approx(mounting.pitch, abs=0.01),
    )
    assert estimator.disagreement(mounting.height, mounting.pitch) == ""
    assert "check the mounting" in estimator.disagreement(mounting.height, mounting.pitch + 0.15)


@pytest.mark.parametrize("mounting", MOUNTINGS)
def test_free_space_ends_just_before_a_wall_and_the_drivable_classes_decide(mounting):
    def class_at(ahead, left):
        return np.select([ahead > 8, left > 2], [CLASS_ID["wall"], CLASS_ID["sidewalk"]], CLASS_ID["road"])

    classes = ground_classes(mounting, class_at)
    car, robot = (
        find_free_space(classes, VIEW, mounting, drivable, []) for drivable in (["road"], ["road", "sidewalk"])
    )
    assert 6.5 < along(car, 0)[0] <= 8 and along(car, 0)[1]
    assert 0.65 < along(car, 20)[0] * math.sin(math.radians(20)) / 2 <= 1.03
    assert along(car, 20)[0] < along(robot, 20)[0] < 8 / math.cos(math.radians(20))
    assert car.near == pytest.approx(
        mounting.height / math.tan(mounting.pitch + math.atan(224 / VIEW.intrinsics.fy)), rel=0.04
    )


def test_what_was_not_seen_is_unknown_and_the_limit_of_sight_is_no_obstacle():
    classes = ground_classes(MOUNTINGS[0], lambda _, left: np.where(left > 0, UNLABELLED, CLASS_ID["road"]))
    space = find_free_space(classes, VIEW, MOUNTINGS[0], ["road"], [])
    assert math.isnan(along(space, 15)[0])
    assert along(space, -15)[0] > 20 and not along(space, -15)[1]


@pytest.mark.parametrize(("shown", "reach"), [("unknown", 8), ("road", 7)])
def test_an_unknown_things_rectangle_counts_only_where_the_ground_does_not_end_at_it(shown, reach):
    def class_at(ahead, left):
        return np.where((ahead > 8) & (np.abs(left) < 1), CLASS_ID[shown], CLASS_ID["road"])

    things = [obstacle_at(7, class_name="unknown")]
    space = find_free_space(ground_classes(MOUNTINGS[0], class_at), VIEW, MOUNTINGS[0], ["road"], things)
    assert np.nanmin(space.obstacle_ranges) == pytest.approx(reach, abs=0.3)


def test_a_wall_at_the_side_of_the_view_lies_square_across_it():
    box, sizes = np.array([[50.0, 200, 400, 330]]), np.array([[350 * 8 / VIEW.intrinsics.fy, 0.5, 1]])
    wall = {"class_names": np.array(["unknown"]), "boxes": box, "sizes": sizes, "alphas": np.array([np.nan])}
    found = replace(truth(MOUNTINGS[0])[0][[0]], log_real_size=np.log([8 / VIEW.intrinsics.fy]), **wall)
    (obstacle,) = range_obstacles(found, VIEW, MOUNTINGS[0], True)
    assert abs(obstacle.yaw) == pytest.approx(math.pi / 2) and obstacle.position[2] == pytest.approx(8.25, abs=0.1)


def test_the_road_beneath_a_lorry_is_not_free():
    classes = ground_classes(MOUNTINGS[0], lambda *_: CLASS_ID["road"])
    space = find_free_space(classes, VIEW, MOUNTINGS[0], ["road"], [obstacle_at(12)])
    assert along(space, 0) == (pytest.approx(12), True)
    assert np.nanmin(space.obstacle_ranges) == pytest.approx(12)


@pytest.mark.parametrize("mounting", [*MOUNTINGS, Mounting(0.3, math.radians(3))])
def test_margins_shorten_the_clear_range_and_never_move_the_obstacle(mounting):
    def class_at(ahead, left):
        return np.where((np.hypot(ahead, left) > 4.8) & (left > 0), CLASS_ID["vegetation"], CLASS_ID["road"])

    space = find_free_space(ground_classes(mounting, class_at), VIEW, mounting, ["road"], [])
    planter, road = (space.bearings > 0.02) & (space.bearings < 0.4), space.bearings < -0.02
    assert space.obstacle_ranges[planter] == pytest.approx(4.8, rel=0.02 + 0.025 / mounting.height)
    assert (space.ranges[planter] < space.obstacle_ranges[planter]).all()
    assert np.isnan(space.obstacle_ranges[road]).all()
