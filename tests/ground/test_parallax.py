import cv2
import numpy as np
import pytest

from scene_nodes.camera.reducing import halved_grey
from scene_nodes.geometry.boxes import iou
from scene_nodes.geometry.mounting import Mounting
from scene_nodes.ground.flow import Corners, in_whole_cells
from scene_nodes.ground.motion import MotionEstimator
from scene_nodes.ground.parallax import Parallax
from scene_nodes.obstacles.detections import Detections
from scene_nodes.obstacles.ranging import range_obstacles
from scene_nodes.obstacles.unboxed import with_raised_things
from tests.ground.plane_world import VIEW, seen_from

MOUNTING, STEP_M, FRAMES, LAST_DEPTH_M = Mounting(1.5), 0.5, 7, 6.0
PATTERN = np.kron(np.random.default_rng(0).integers(0, 2, (4, 6)), np.full((8, 8), 90)).astype(np.uint8)


def drive_towards(top, foot, speed=0.0):
    """A patch that the network calls road. Its edges are metres beyond its place, and up. It returns the last boxes."""
    estimator, parallax = MotionEstimator(), Parallax()
    for number in range(FRAMES):
        picture, classes = seen_from(np.array([STEP_M * number, 0]), 0, MOUNTING)
        ahead = LAST_DEPTH_M + (STEP_M - speed / 10) * (FRAMES - 1 - number)
        corners = [(ahead + x, y, z - 1.5) for (x, z), y in ((top, 0.5), (top, -0.5), (foot, -0.5), (foot, 0.5))]
        pixels = VIEW.intrinsics.project(np.array(corners) @ MOUNTING.level_from_optical).astype(np.float32)
        warp = cv2.getPerspectiveTransform(np.array([(0, 0), (48, 0), (48, 32), (0, 32)], np.float32), pixels)
        cv2.warpPerspective(cv2.merge([PATTERN] * 3), warp, VIEW.size, picture, borderMode=cv2.BORDER_TRANSPARENT)
        grey, stamp = in_whole_cells(halved_grey(picture)), number / 10
        travel = estimator.update(estimator.follow(grey, VIEW, stamp), Corners(grey, classes), VIEW, stamp, MOUNTING, 0)
        boxes = parallax.raised_boxes(grey, classes, VIEW, travel)
    return boxes, np.concatenate([pixels.min(0), pixels.max(0)])


def test_a_box_that_the_network_calls_road_is_a_ranged_obstacle():
    boxes, truth = drive_towards((0, 0.5), (0, 0))
    found = with_raised_things(Detections.empty(), boxes, VIEW, MOUNTING)
    (box,) = range_obstacles(found, VIEW, MOUNTING, True)
    assert (box.class_name, box.sources) == ("unknown", ("motion",)) and iou(boxes, truth[None]) > 0.5
    assert box.depth == pytest.approx(LAST_DEPTH_M, rel=0.07)
    assert len(with_raised_things(found, boxes, VIEW, MOUNTING)) == 1


@pytest.mark.parametrize(
    ("top", "foot", "speed"),
    [((3, 0), (0, 0), 0), ((3, 0), (0, 0), 5), ((3, 0), (0, 0), -5), ((3, 0), (3, -0.7), 0)],
    ids=["paint", "a shadow that keeps pace", "one that comes", "a reflection"],
)
def test_what_lies_flat_is_no_obstacle(top, foot, speed):
    assert len(drive_towards(top, foot, speed)[0]) == 0
