import numpy as np
import pytest

from scene_nodes.classes import CLASS_ID
from scene_nodes.obstacles.detections import Detections
from scene_nodes.obstacles.wholes import may_hold_large, with_wholes

ROAD = np.full((144, 224), CLASS_ID["road"], np.uint8)
WHOLE = (100, 50, 700, 500)


def detections(*rows):
    """Each row is a kind, a box, a score and a logarithm of distance."""
    names, boxes, scores, distances = map(np.array, zip(*rows, strict=True))
    ones, seen = np.ones(len(rows)), np.ones(len(rows), bool)
    return Detections(boxes.astype(float), scores, names, distances, ones, np.ones((len(rows), 3)), ones, seen, ~seen)


def test_parts_become_one_whole_that_is_as_near_as_the_nearest_of_them():
    parts = detections(("car", (100, 80, 420, 480), 0.8, -5.0), ("unknown", (380, 60, 690, 490), 0.4, -5.4))
    found = with_wholes(parts, detections(("vehicle", WHOLE, 0.5, -5.2)), ROAD)
    assert (found.boxes.tolist(), found.scores.tolist(), found.log_real_size.tolist()) == ([[*WHOLE]], [0.8], [-5.4])


def test_a_child_before_a_near_car_and_a_far_car_beside_its_roof_stay():
    others = detections(("person", (300, 150, 400, 500), 0.6, -5.5), ("car", (110, 60, 200, 120), 0.7, -3.5))
    found = with_wholes(others, detections(("car", WHOLE, 0.9, -5.2)), ROAD)
    assert found.class_names.tolist() == ["person", "car", "car"]


def test_what_is_not_large_is_left_to_the_fine_look():
    fine = detections(("car", (100, 100, 300, 250), 0.6, -4.0))
    assert with_wholes(fine, detections(("car", (90, 90, 320, 260), 0.9, -4.5)), ROAD) is fine
    assert not may_hold_large(fine, ROAD)


@pytest.mark.parametrize(("shown", "score", "count"), [("road", 0.5, 0), ("road", 0.8, 1), ("car", 0.5, 1)])
def test_a_whole_with_no_part_needs_pixels_or_a_sure_score(shown, score, count):
    classes = np.full_like(ROAD, CLASS_ID[shown])
    assert len(with_wholes(Detections.empty(), detections(("car", WHOLE, score, -5.0)), classes)) == count
    assert may_hold_large(Detections.empty(), classes) == (shown == "car")
