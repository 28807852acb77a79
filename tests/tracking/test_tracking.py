import math

import numpy as np
import pytest

from scene_nodes.frame import Motion
from scene_nodes.geometry.mounting import Mounting
from scene_nodes.geometry.scale import ScaleCues
from scene_nodes.settings import Settings
from scene_nodes.tracking.tracker import Tracker
from tests.builders import obstacle_at

PERSON = {"class_name": "person", "size": (0.5, 0.5, 1.7)}


def follow(sightings, motion=None, **settings):
    """From pairs of a stamp and its obstacles, each frame's tracked obstacles."""
    tracker = Tracker()
    return [
        tracker.update(obstacles, stamp, Mounting(1.5), motion, Settings(**settings)) for stamp, obstacles in sightings
    ]


def approach(stamps, speed=5.0, noise=0.0):
    random = np.random.default_rng(0)
    return [(stamp, [obstacle_at((30 - speed * stamp) * (1 + random.normal(0, noise)))]) for stamp in stamps]


def test_an_obstacle_is_reported_at_once_with_its_velocity_unknown():
    ((first,),) = follow(approach([0.0]))
    assert first.id == 1 and math.isnan(first.velocity[2]) and math.isnan(first.ttc)


@pytest.mark.parametrize("motion", [None, Motion(5.0)], ids=["without odometry", "with it"])
def test_closing_speed_and_time_to_collision_through_noise_and_dropped_frames(motion):
    frames = follow(approach([n / 10 for n in range(31) if n % 7 not in (3, 4)], noise=0.01), motion)
    (last,) = frames[-1]
    assert {each.id for (each,) in frames} == {1}
    assert last.velocity == pytest.approx((0, 0, -5), abs=0.6)
    assert last.ttc == pytest.approx(3, rel=0.15)


def test_what_draws_away_has_no_time_to_collision():
    (last,) = follow(approach(np.arange(20) / 10, speed=-3))[-1]
    assert last.velocity[2] == pytest.approx(3, abs=0.3) and math.isnan(last.ttc)


@pytest.mark.parametrize(("hidden_frames", "same"), [(6, True), (15, False)])
def test_a_track_survives_a_short_occlusion(hidden_frames, same):
    sightings = approach(np.arange(30) / 10)
    frames = follow(
        [(stamp, [] if 10 <= n < 10 + hidden_frames else seen) for n, (stamp, seen) in enumerate(sightings)]
    )
    assert frames[10] == [] and (frames[-1][0].id == frames[0][0].id) == same


def test_people_who_cross_keep_their_ids():
    def walker(ahead, left):
        return obstacle_at(ahead, left, class_name="person", size=(0.6, 0.6, 1.7))

    frames = follow([(t, [walker(10, 2 - 1.4 * t), walker(12, 1.4 * t - 2)]) for t in np.arange(30) / 10])
    assert {(each.depth, each.id) for frame in frames for each in frame} == {(10, 1), (12, 2)}


def test_stamps_of_zero_keep_ids_and_claim_no_velocity():
    frames = follow([(0.0, seen) for _, seen in approach(np.arange(15) / 10)])
    assert all(each.id == 1 and math.isnan(each.velocity[2]) for (each,) in frames)


def test_time_that_jumps_back_starts_afresh_with_new_ids():
    (again,) = follow(approach([1.0, 1.1, 1.2, 1.3, 1.0]))[-1]
    assert again.id == 2 and math.isnan(again.velocity[2])


def test_a_weak_sighting_continues_a_track_but_starts_none():
    frames = follow([(0.0, [obstacle_at(20)]), (0.1, [obstacle_at(20, score=0.3), obstacle_at(20, 6, score=0.3)])])
    assert [(each.id, each.score) for each in frames[1]] == [(1, 0.3)]


def test_turning_past_a_parked_car_is_no_approach():
    angles = -0.3 * np.arange(15) / 10
    sightings = [(n / 10, [obstacle_at(20 * math.cos(a), 20 * math.sin(a))]) for n, a in enumerate(angles)]
    (last,) = follow(sightings, Motion(0, 0, 0.3))[-1]
    assert last.id == 1 and last.velocity[0] == pytest.approx(6 * math.cos(angles[-1]), abs=0.4)
    assert not last.ttc < 30


def test_a_camera_that_pans_gives_a_still_person_no_speed():
    tracker, person = Tracker(), {"class_name": "person", "size": (0.5, 0.5, 1.7)}
    for stamp in np.arange(20) / 10:
        yaw = 0.2 * stamp
        seen = obstacle_at(10 * math.cos(yaw), -10 * math.sin(yaw), **person)
        (tracked,) = tracker.update([seen], stamp, Mounting(1.5, yaw=yaw), None, Settings())
    assert tracked.id == 1 and tracked.velocity == pytest.approx((0, 0, 0), abs=0.2)


def test_a_track_tells_its_age_and_is_confirmed_by_its_third_sighting():
    tracked = [each for (each,) in follow(approach([0.0, 0.1, 0.3, 0.4]))]
    assert [each.age for each in tracked] == pytest.approx([0, 0.1, 0.3, 0.4])
    assert [each.confirmed for each in tracked] == [False, False, True, True]


def walk(ahead, left, velocity, seconds=2.0, noise=0.02):
    """A person whose `velocity` is relative to the camera."""
    random = np.random.default_rng(0)
    places = {t: np.add((ahead, left), t * np.array(velocity)) for t in np.arange(0, seconds + 0.01, 0.1)}
    return [(t, [obstacle_at(*place * (1 + random.normal(0, noise)), **PERSON)]) for t, place in places.items()]


def test_velocity_and_time_to_collision_wait_for_a_confirmed_track():
    tracked = [each for (each,) in follow(walk(12, 0, (-5, 0), 1), Motion(5.0))]
    assert all(math.isnan(each.velocity[2]) and math.isnan(each.ttc) for each in tracked[:2])
    assert tracked[-1].ttc == pytest.approx(1.4, rel=0.15)


@pytest.mark.parametrize("motion", [None, Motion(0.0)], ids=["no odometry", "standing"])
@pytest.mark.parametrize("ahead", [3, 5, 8])
def test_crossing_before_a_standing_camera_is_no_collision(motion, ahead):
    assert not any(each.ttc < 3 for (each,) in follow(walk(ahead, 3, (0, -1.5), 4), motion))


@pytest.mark.parametrize("motion", [None, Motion(5.0)], ids=["no odometry", "with it"])
def test_a_crossing_collision_course_has_its_time(motion):
    (last,) = follow(walk(20, 5.6, (-5, -1.4)), motion)[-1]
    assert last.ttc == pytest.approx(2, rel=0.15)


@pytest.mark.parametrize(("width", "meets"), [(0.6, False), (6.0, True)])
def test_only_what_meets_the_vehicles_corridor_has_a_time_to_collision(width, meets):
    (last,) = follow(walk(16, 3, (-5, 0)), Motion(5.0), vehicle_width=width)[-1]
    assert math.isfinite(last.ttc) == meets


def test_what_stands_on_the_vehicles_bend_has_a_time_to_collision():
    radius, speed = 20, 6.0
    angles = {t: speed * (4 - t) / radius for t in np.arange(21) / 10}
    seen = [(t, [obstacle_at(radius * math.sin(a), radius * (1 - math.cos(a)), **PERSON)]) for t, a in angles.items()]
    (last,) = follow(seen, Motion(speed, 0, speed / radius))[-1]
    assert last.position[0] < -3 and last.ttc == pytest.approx(2, rel=0.2)


def test_a_half_hidden_walkers_jumping_range_is_no_sprint():
    speeds = [np.hypot(*each.velocity[::2]) for (each,) in follow(walk(10, 2, (0, -1), 4, noise=0.15), Motion(0.0))]
    assert np.isfinite(speeds).mean() > 0.5 and np.nanmax(speeds) < 2.5


def test_a_runner_keeps_their_speed():
    (last,) = follow(walk(8, 5, (0, -4.5)), Motion(0.0))[-1]
    assert last.velocity[0] == pytest.approx(4.5, rel=0.2)


def test_a_class_that_flickers_or_doubles_keeps_one_box_and_one_id():
    car, rider = obstacle_at(12), obstacle_at(12, class_name="rider", score=0.6)
    frames = follow([(n / 10, seen) for n, seen in enumerate([[car], [car], [rider], [rider, car], [car]])])
    assert [[(each.id, each.class_name) for each in frame] for frame in frames] == [[(1, "car")]] * 5


def test_a_track_keeps_the_size_that_the_ground_showed_after_its_feet_are_hidden():
    tracker, variance = Tracker(), np.array([0.07**2])
    child = ScaleCues(variance, np.log([8 / 13]), np.array([0.1**2]))
    for number, cues in enumerate([child] * 10 + [ScaleCues.by_size_alone(variance)] * 5):
        (seen,) = tracker.update([obstacle_at(13, **PERSON)], number / 10, Mounting(1.5), Motion(0), Settings(), cues)
        assert (seen.depth, seen.size[2]) == pytest.approx((8, 1.05), rel=0.03)
    assert seen.depth + 2 * seen.range_sigma >= 12.9 and seen.velocity == pytest.approx((0, 0, 0), abs=0.1)


@pytest.mark.parametrize("seeming", [1.0, 1.7], ids=["an adult", "a child"])
def test_growth_ranges_a_person_whose_feet_are_never_seen(seeming):
    (last,) = follow(walk(34 * seeming, 0, (-12 * seeming, 0), noise=0.01), Motion(12.0))[-1]
    assert last.depth == pytest.approx(10, rel=0.12)


@pytest.mark.parametrize(("name", "ahead", "is_kept"), [("car", 9, False), ("car", 4, True), ("person", 9, True)])
def test_a_weak_box_across_two_things_is_dropped_unless_it_is_nearer_or_a_person(name, ahead, is_kept):
    rider, van = obstacle_at(7, class_name="rider", box=(620, 170, 680, 340)), obstacle_at(16, box=(600, 160, 730, 280))
    across = obstacle_at(ahead, class_name=name, score=0.4, box=(600, 160, 700, 340))
    assert len(follow([(0.0, [rider, van]), (0.1, [rider, van, across])])[-1]) == 2 + is_kept


@pytest.mark.parametrize("is_marked", [True, False])
def test_someone_who_steps_into_view_does_not_seem_to_approach(is_marked):
    """Their box grows while the side still cuts it, so they first read too far."""
    tracker, alarms = Tracker(), 0
    for number, ahead in enumerate([5.6, 5.1, 4.6, 4.2, 3.8, *[3.5] * 8]):
        seen = [obstacle_at(ahead, ahead * (0.6 - 0.035 * number), **PERSON)]
        emerging = np.array([is_marked and number < 5])
        (tracked,) = tracker.update(seen, 1 + 0.08 * number, Mounting(1.5), Motion(0), Settings(), None, emerging)
        alarms += tracked.ttc < 2
    assert bool(alarms) != is_marked
