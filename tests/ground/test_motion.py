import math
from dataclasses import replace

import numpy as np
import pytest

from scene_nodes.camera.reducing import halved_grey
from scene_nodes.frame import Motion
from scene_nodes.geometry.footprints import turned
from scene_nodes.geometry.mounting import Mounting
from scene_nodes.ground.flow import Corners, in_whole_cells
from scene_nodes.ground.motion import MotionEstimator
from tests.ground.plane_world import VIEW, seen_from


def last_travel(motion, mounting, frames=8, dips=None, spoil=lambda picture: picture):
    estimator, place = MotionEstimator(), np.zeros(2)
    for number in range(frames):
        stamp, true = number / 10, replace(mounting, pitch=mounting.pitch + (dips[number] if dips else 0))
        picture, classes = seen_from(place, motion.yaw_rate * stamp, true)
        grey = in_whole_cells(halved_grey(spoil(picture)))
        travel = estimator.update(estimator.follow(grey, VIEW, stamp), Corners(grey, classes), VIEW, stamp, mounting, 0)
        place += turned(np.array([motion.forward, motion.left]), motion.yaw_rate * (stamp + 0.05)) / 10
    return travel


@pytest.mark.parametrize(
    ("motion", "mounting"),
    [
        (Motion(0), Mounting(1.5)),
        (Motion(6, 0, 0.2), Mounting(1.5, x=1.5)),
        (Motion(22), Mounting(1.5)),
        (Motion(-2), Mounting(1.5)),
        (Motion(3, 0, -0.1), Mounting(1.2, 0.1, yaw=1.2, y=0.5)),
        (Motion(0.6, 0.2, 0.4), Mounting(0.3, 0.15)),
    ],
    ids=["standing", "in a bend", "fast", "reversing", "a side camera", "a low robot"],
)
def test_the_vehicles_motion_is_measured(motion, mounting):
    seen = last_travel(motion, mounting).motion
    assert (seen.forward, seen.left) == pytest.approx(
        (motion.forward, motion.left), abs=0.03 + 0.04 * abs(motion.forward)
    )
    # To a camera that looks aside, a turn and a shift are much alike.
    assert seen.yaw_rate == pytest.approx(motion.yaw_rate, abs=0.03 if mounting.yaw else 0.01)


def test_a_dip_under_braking_is_followed_at_once():
    dips = [0] * 5 + [math.radians(1), math.radians(2)]
    assert last_travel(Motion(6), Mounting(1.5), 7, dips).mounting.pitch == pytest.approx(dips[-1], abs=0.004)


def test_travel_corrects_a_pitch_that_is_given_wrongly():
    assert last_travel(Motion(6), Mounting(1.5), 14, [0.03] * 14).mounting.pitch == pytest.approx(0.03, abs=0.008)


def test_a_picture_with_nothing_to_follow_claims_no_motion():
    assert last_travel(Motion(5), Mounting(1.5), 3, spoil=np.zeros_like).motion is None


def test_corners_are_not_followed_into_other_gravel():
    first, other = (np.random.default_rng(seed).integers(60, 200, (120, 200), np.uint8) for seed in (0, 1))
    corners = Corners(first, np.zeros((60, 100), np.uint8))
    assert len(corners.followed_into(np.roll(first, 1, 1), np.eye(3), np.eye(3), True)) > 30
    assert len(corners.followed_into(other, np.eye(3), np.eye(3), True)) == 0
