import numpy as np
import pytest

from scene_nodes.classes import OBJECT_KINDS
from scene_nodes.network import contract
from scene_nodes.obstacles.decoding import decode_objects
from scene_nodes.obstacles.merging import merge_people, merge_riders

GRID = (24, 40)


def decoded(*objects, sureness=1.0):
    """Each object is a box, the chances of its kinds and its real_size. The cells around its centre vote for it."""
    cues, real_size = np.zeros((contract.OBJECT_CHANNELS, *GRID), np.float32), np.full((2, *GRID), 0.05, np.float32)
    for (x0, y0, x1, y1), kinds, size in objects:
        for down, across in np.ndindex(3, 3):
            row, column = (y0 + y1) // 16 + down - 1, (x0 + x1) // 16 + across - 1
            x, y, score = 8 * column + 4, 8 * row + 4, 0.9 if down == across == 1 else 0.5
            chances = [kinds.get(name, 0) for name in OBJECT_KINDS]
            cues[:, row, column] = [sureness * score, x - x0, y - y0, x1 - x, y1 - y, 4, 2, 1.5, 0, 1, *chances]
            real_size[0, row, column] = size
    return decode_objects(contract.NetworkMaps(None, real_size, cues), np.zeros(GRID, bool), (320, 192), 0.35)


def test_nothing_is_an_ordinary_result():
    assert len(decoded()) == 0


def test_touching_objects_stay_apart_each_with_its_own_distance():
    found = decoded(((20, 60, 120, 140), {"car": 1}, 0.02), ((100, 60, 200, 140), {"car": 1}, 0.021))
    np.testing.assert_allclose(found.boxes, [[20, 60, 120, 140], [100, 60, 200, 140]])
    np.testing.assert_allclose(np.exp(found.log_real_size), [0.02, 0.021], rtol=1e-5)


def test_a_person_in_front_of_a_bus_is_not_swallowed():
    found = decoded(((20, 20, 300, 180), {"bus": 1}, 0.02), ((40, 60, 90, 180), {"person": 1}, 0.018))
    assert sorted(found.class_names) == ["bus", "person"]


def test_a_faint_box_counts_no_more_at_the_side():
    assert not len(decoded(((0, 60, 30, 180), {"car": 1}, 0.005), sureness=0.25))


@pytest.mark.parametrize("kind", ["unknown", "animal", "person"])
def test_what_has_no_usual_shape_is_as_large_as_its_box(kind):
    found = decoded(((100, 120, 260, 150), {kind: 1}, 0.01))
    assert found.class_names.tolist() == [kind] and found.sizes[0] == pytest.approx((1.6, 0.5, 0.3))


def test_an_unsure_kind_is_a_vehicle_with_a_wider_spread():
    found = decoded(
        ((20, 60, 120, 140), {"car": 0.9, "truck": 0.1}, 0.02), ((200, 60, 300, 140), {"car": 0.5, "truck": 0.5}, 0.02)
    )
    assert found.class_names.tolist() == ["car", "vehicle"]
    assert found.log_sigma[1] > 2 * found.log_sigma[0]


def test_a_rider_and_their_bicycle_are_one_obstacle_and_a_far_bicycle_is_another():
    rider, bicycle = ((100, 20, 140, 130), {"rider": 1}, 0.014), (80, 90, 170, 170)
    merged = merge_riders(decoded(rider, (bicycle, {"bicycle": 1}, 0.012)))
    assert (merged.class_names.tolist(), merged.boxes.round().tolist()) == (["rider"], [[80, 20, 170, 170]])
    assert np.exp(merged.log_real_size) == pytest.approx(0.012)
    assert len(merge_riders(decoded(rider, (bicycle, {"bicycle": 1}, 0.03)))) == 2


def test_hog_confirms_a_known_person_and_adds_a_missed_one():
    known = decoded(((40, 60, 90, 180), {"person": 1}, 0.014))
    merged = merge_people(known, np.array([[38.0, 55, 92, 185], [200, 60, 241, 160]]), np.array([0.5, 0.4]))
    assert (merged.by_network.tolist(), merged.by_hog.tolist()) == ([True, False], [True, True])
    assert merged.scores[0] > known.scores[0]
    assert np.exp(merged.log_real_size).tolist() == pytest.approx([0.014, 0.0172], rel=1e-4)


def test_a_far_person_does_not_stand_in_for_a_near_one():
    far = decoded(((60, 80, 76, 120), {"person": 1}, 0.04))
    assert len(merge_people(far, np.array([[40.0, 40, 100, 186]]), np.array([0.5]))) == 2
