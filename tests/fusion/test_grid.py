"""The grid's invariants."""

import math
from dataclasses import replace

import numpy as np
import pytest

from scene_nodes.geometry.mounting import Mounting
from scene_nodes.geometry.place import Place
from scene_nodes.scene import Status
from tests.fusion.world import BEARINGS, EDGES, NEAR, Rover, Thing

ODOMETRIES = ("pose", "twist", "camera")


def defocused(report):
    """No ground is found at all, and the status does not say so."""
    space = replace(report.free_space, ranges=0 * EDGES, blocked=EDGES > 0, obstacle_ranges=EDGES)
    return replace(report, free_space=space)


@pytest.mark.parametrize("seed", range(12))
def test_what_was_seen_well_and_went_below_the_view_stays_through_any_turn(seed):
    random, rover = np.random.default_rng(seed), Rover(ODOMETRIES[seed % 3], period=(0.1, 0.033, 0.4, 0.1)[seed % 4])
    thing = Thing(complex(4, random.uniform(-0.4, 0.4)), random.uniform(0.06, 0.3), id=7 if seed % 2 else None)
    rover.step(thing, speed=1.0, count=round(3.2 / rover.period))
    for yaw_rate in random.uniform(-1.5, 1.5, 6):
        rover.step(thing, yaw_rate=yaw_rate, count=round(1.2 / rover.period))
        assert rover.gap_to(thing.at - thing.side / 2) < 0.06
    assert rover.gap_to(rover.place.at) > 0.6
    assert rover.fusion.forget() > 0 and rover.step(thing).gap_to(thing.at) == math.inf


@pytest.mark.parametrize("seed", range(6))
def test_on_any_drive_every_mark_is_at_a_thing_and_no_thing_is_called_free(seed):
    random, rover = np.random.default_rng(seed), Rover(ODOMETRIES[seed % 3])
    places = random.uniform(3, 9, 5) * np.exp(1j * random.uniform(-1, 1, 5))
    things = [Thing(at, 0.3, id=number if number % 2 else None) for number, at in enumerate(places.tolist())]
    for speed, yaw_rate in random.uniform((-0.3, -1), (0.8, 1), (8, 2)):
        points = rover.step(*things, speed=speed, yaw_rate=yaw_rate, count=8).around.points @ (1, 1j)
        assert len(points) < 400 and np.abs(rover.place.outer(points)[:, None] - places).min(1).max(initial=0) < 0.45
        assert all(rover.grid_at(at) != 0 for at in places if abs(at - rover.place.at) < 10)


@pytest.mark.parametrize("speed", [0.0, 1.0])
@pytest.mark.parametrize("glimpse", [Thing(0), Thing(0, 0.5, id=1, score=0.4), defocused])
def test_a_weak_glimpse_at_the_bottom_of_the_view_shows_at_once_and_is_gone_within_a_second(glimpse, speed):
    rover = Rover().step(speed=speed, count=5)
    at = rover.place.at + NEAR + 0.2
    rover.step(spoil=glimpse, speed=speed) if callable(glimpse) else rover.step(glimpse._replace(at=at), speed=speed)
    assert rover.gap_to(at) < 0.3
    assert rover.step(speed=speed, count=6).gap_to(at) == math.inf


@pytest.mark.parametrize("speed", [0.0, 0.5])
def test_a_child_seen_once_at_the_bottom_edge_is_still_there(speed):
    child = Thing(NEAR + 0.2, 0.4, id=1, height=1.0)
    rover = Rover().step(count=3).step(child).step(speed=speed, count=10).step(count=400)
    assert rover.gap_to(NEAR) < 0.05 and rover.grid_at(NEAR + 0.01) == 100


@pytest.mark.parametrize("ghost", [Thing(4), Thing(4, 0.5, id=1)])
def test_later_views_remove_even_a_sure_thing_but_one_view_does_not(ghost):
    rover = Rover().step(ghost, count=20)
    assert rover.step().gap_to(4) < 0.3 and rover.step(count=2).gap_to(4) == math.inf and rover.step().grid_at(4) == 0


def test_a_lens_that_comes_back_into_focus_frees_a_standing_robot():
    assert Rover().step(spoil=defocused, count=20).step(count=3).gap_to(NEAR) == math.inf


@pytest.mark.parametrize("seed", range(13))
def test_someone_who_crosses_takes_their_cells_with_them_even_through_a_switch_of_id(seed):
    random, rover = np.random.default_rng(seed), Rover(ODOMETRIES[seed % 3])
    pace = random.uniform(0.7, 1.6) * random.choice([-1, 1])
    walker, switch = Thing(complex(random.uniform(1.35, 3), -3 * pace), 0.5, 1, velocity=1j * pace), 20 + 2 * seed
    rover.step(walker, count=switch).step(walker._replace(id=2), count=80 - switch)
    assert len(rover.around.points) == 0


def test_someone_who_walks_past_a_remembered_pole_does_not_take_it():
    pole, rover = Thing(3.0), Rover()
    rover.step(pole, speed=1.0, count=18).step(pole, Thing(3.25 - 4j, 0.5, 1, velocity=1j), count=70)
    assert rover.gap_to(2.9) < 0.05


def test_the_cloud_holds_the_path_of_someone_who_is_about_to_cross_and_the_scan_does_not():
    rover = Rover().step(Thing(5 - 2j, 0.5, 1, velocity=1j), count=5)
    assert rover.gap_to(5) < 0.3 and rover.around.scan[360] == np.inf


def test_a_thing_that_is_cut_off_by_the_bottom_edge_is_not_pushed_ahead_of_the_robot():
    rover = Rover().step(Thing(3.25, 0.5, 1), speed=1.0, count=12)
    for _ in range(8):  # its range sticks at the first ground in view
        rover.step(Thing(max(3.25, rover.place.at.real + NEAR + 0.35), 0.5, 1), speed=1.0)
    assert rover.step(count=20).gap_to(3.0) < 0.05


def test_margins_are_not_obstacles_and_a_gap_stays_open():
    sides = [Thing(4 + 0.95j * side, 1.0) for side in (-1, 1)]
    rover = Rover().step(*sides)
    assert rover.gap_to(3.5 + 0.6j) < 0.05 and rover.gap_to(2.5 + 0.5j) > 0.9
    assert [rover.grid_at(at) for at in (2 + 0.5j, 3.1 + 0.7j, -1)] == [0, -1, -1]
    points = rover.step(*sides, speed=1.0, count=38).around.points
    assert 0.44 < np.abs(points[:, 1]).min() < 0.47


@pytest.mark.parametrize("ends_the_ground", [True, False])
def test_an_unknown_thing_is_marked_by_its_outline_and_by_its_rectangle_only_where_it_has_none(ends_the_ground):
    def loosely_boxed(report):
        box = replace(report.obstacles[0], class_name="unknown", size=(1.0, 1.3, 1.0))
        clear = replace(report.free_space, obstacle_ranges=np.full(len(BEARINGS), np.nan))
        return replace(report, obstacles=[box], free_space=report.free_space if ends_the_ground else clear)

    rover = Rover().step(Thing(4, 1.0, 1), count=4, spoil=loosely_boxed)
    assert rover.gap_to(3.5) < 0.05 and (rover.gap_to(3.5 + 0.65j) > 0.12) == ends_the_ground


def test_what_one_camera_sees_is_not_erased_by_another_that_misses_it():
    rover = Rover(cameras={"a": Mounting(1.5, y=0.1), "b": Mounting(1.5, y=-0.1)})
    blank = Rover().step()._report([], rover.cameras["b"], None)

    def missed_by_b(report):
        return replace(blank, stamp_ns=report.stamp_ns) if report.mounting.y < 0 else report

    for _ in range(5):
        assert rover.step(Thing(4), spoil=missed_by_b).gap_to(3.9) < 0.05


def test_a_jump_of_odometry_or_of_the_clock_moves_nothing_around_the_vehicle():
    rover = Rover().step(Thing(3), speed=1.0, count=22)
    rover.odom_from_world = Place.of(-7, 3, 0.4)
    assert rover.step().gap_to(2.9) < 0.05 and rover.grid_at(2.9) == 100
    rover.odometry, rover.time = "twist", rover.time - 60
    assert rover.step(yaw_rate=1.0, count=1).step(yaw_rate=1.0, count=9).gap_to(2.9) < 0.1


def test_the_ground_it_came_by_is_free_and_only_the_present_view_clears_to_infinity():
    rover = Rover().step(speed=1.0, count=50).step(yaw_rate=math.pi / 4, count=20).step(count=20)
    assert rover.grid_at(3) == 0 and rover.grid_at(3 - 4j) == -1
    behind = rover.around.scan[180], rover.around.clearing[180]
    assert rover.around.scan[360] == np.inf and np.isnan(behind[0]) and behind[1] > 9


@pytest.mark.parametrize(("lost", "is_in_the_way"), [((0.5, 0.7), False), ((-0.05, 0.05), True)])
def test_lost_bearings_alone_are_blind(lost, is_in_the_way):
    def smeared(report):
        ranges = np.where((lost[0] < BEARINGS) & (lost[1] > BEARINGS), np.nan, report.free_space.ranges)
        return replace(
            report, status=Status.DEGRADED, reason="dirt", free_space=replace(report.free_space, ranges=ranges)
        )

    rover = Rover().step(count=3).step(Thing(4 - 2j), spoil=smeared)
    assert rover.around.status == Status.DEGRADED and rover.gap_to(4 - 2j) < 0.15
    assert np.isnan(rover.around.scan[360 + round(np.degrees(sum(lost)))]) and rover.around.scan[335] == np.inf
    assert (rover.gap_to(0.5) < 0.4) == is_in_the_way


@pytest.mark.parametrize(("yaw", "count"), [(BEARINGS[-1] + 0.02, 2), (0.3, 1)])
def test_only_views_that_overlap_can_show_the_same_thing(yaw, count):
    rover = Rover(cameras={"a": Mounting(1.5, yaw=yaw), "b": Mounting(1.5, yaw=-yaw)})

    def one_each(report):
        """As lorries, which are so long that their centres are within the gate."""
        nearest = min(report.obstacles, key=lambda each: each.position[0] * report.mounting.yaw)
        return replace(report, obstacles=[replace(nearest, class_name="truck", size=(12.0, 2.0, 3.0))])

    lorries = [Thing(30 + 2j * side, 2.0, id=1) for side in (-1, 1)]
    assert len(rover.step(*lorries, spoil=one_each).around.obstacles) == count


def test_a_car_cannot_hide_below_a_low_camera():
    def as_car(report):
        return replace(report, obstacles=[replace(each, class_name="car") for each in report.obstacles])

    rover = Rover(cameras={"front": Mounting(0.5)}).step(Thing(NEAR, 1.0, id=1), spoil=as_car, count=5)
    assert rover.gap_to(1.0) < 0.05 and rover.step(count=3).gap_to(1.0) == math.inf


def test_odometry_and_scores_that_are_no_numbers_do_no_harm():
    rover = Rover().step(Thing(3), speed=1.0, count=22)
    rover.odom_from_world = Place.of(1e200, 0, 0)
    assert rover.step(Thing(6, id=1, score=math.nan)).gap_to(2.9) < 0.05 and rover.grid_at(2.9) == 100


@pytest.mark.parametrize(("speed", "pace"), [(1.0, 1.0), (5.0, 0.8)])
def test_someone_on_a_collision_course_is_known_to_move_even_at_the_side_of_the_view(speed, pace):
    meeting = 3 * speed
    walker = Thing(meeting - 1j * min(3 * pace, 2.4), 0.5, 1, velocity=1j * pace)
    assert Rover().step(walker, speed=speed, count=12).gap_to(meeting - 0.3j) < 0.3


def test_a_parked_car_whose_range_is_settling_has_no_path():
    def as_parked(report):
        return replace(
            report, obstacles=[replace(each, class_name="car", range_sigma=2.0) for each in report.obstacles]
        )

    rover = Rover().step(Thing(16 - 4j, 2.0, 1, velocity=-2.4 + 0.6j), spoil=as_parked, count=2)
    assert len(rover.around.points) == len(rover.fusion.grid.marks) > 0
