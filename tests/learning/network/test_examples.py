"""The examples that are made up for the heads that no set labels."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scene_nodes.classes import CLASS_ID, UNLABELLED
from scene_nodes.learning.labelled.objects import LabelledObject
from scene_nodes.learning.labelled.schemes import LABEL_SETS, SCENERY
from scene_nodes.learning.network import occlusions
from scene_nodes.learning.network.box_codes import codes_from_boxes
from scene_nodes.learning.network.cutouts import Cutout, cutouts_of
from scene_nodes.learning.network.occlusions import (
    WORLD_OR_VEHICLE,
    seen_codes,
    spoilt,
    with_bonnet_marked,
    with_own_vehicle,
)
from scene_nodes.learning.network.pasting import CHOICES, with_pasted
from scene_nodes.learning.network.placing import CAMERA_HEIGHT_M, CAR_HEIGHT_M
from scene_nodes.learning.network.samples import Sample
from scene_nodes.learning.network.targets import make_targets
from scene_nodes.network.contract import OWN_VEHICLE, WORLD

HORIZON, FOCAL, CAR_DEPTH = 100, 600.0, 20.0
SEEDS = st.integers(0, 2**31)
CUTOUTS = {
    sort: [Cutout(np.full((120, 45, 3), 250, np.uint8), np.full((120, 45), CLASS_ID[name], np.uint8))]
    for sort, name in {"standing": "person", "unknown": "unknown", "animal": "unknown"}.items()
}


def street():
    codes = np.where(np.arange(320)[:, None] > HORIZON, CLASS_ID["road"], np.full(384, CLASS_ID["sky"])).astype(
        np.uint8
    )
    foot, scale = HORIZON + FOCAL * CAMERA_HEIGHT_M / CAR_DEPTH, FOCAL / CAR_DEPTH
    car = LabelledObject((20, foot - scale * CAR_HEIGHT_M, 75, foot), ("car",), nearest_z=CAR_DEPTH)
    codes[car.region(codes.shape)] = CLASS_ID["car"]
    return Sample(np.full((320, 384, 3), 100, np.uint8), codes, [car], FOCAL, seen=np.zeros_like(codes))


@given(SEEDS)
def test_a_pasted_thing_has_the_distance_and_the_size_of_where_it_stands(seed):
    before = street()
    after = with_pasted(street(), CUTOUTS, np.random.default_rng(seed))
    labelled = np.zeros(before.codes.shape, bool)
    for each in after.objects[1:]:
        x0, y0, x1, y1 = each.box
        assert each.nearest_z == pytest.approx(FOCAL * CAMERA_HEIGHT_M / (y1 - HORIZON), rel=0.03)
        lengths = [length for choice in CHOICES.values() if (choice.kind,) == each.kinds for length in choice.lengths_m]
        assert 0.9 * min(lengths) < max(x1 - x0, y1 - y0) * each.nearest_z / FOCAL < 1.1 * max(lengths)
        labelled[each.region(labelled.shape)] = True
    assert np.array_equal(after.codes[~labelled], before.codes[~labelled])  # a mark on the ground stays ground


def test_people_are_pasted_lying_and_small():
    pasted = [
        each for seed in range(60) for each in with_pasted(street(), CUTOUTS, np.random.default_rng(seed)).objects
    ]
    sides = np.array(
        [
            np.subtract(each.box[2:], each.box[:2]) * each.nearest_z / FOCAL
            for each in pasted
            if each.kinds == ("person",)
        ]
    )
    assert (sides[:, 0] > 2 * sides[:, 1]).any() and ((sides[:, 1] < 1.3) & (sides[:, 1] > 2 * sides[:, 0])).any()


@given(SEEDS, st.sampled_from([spoilt, with_own_vehicle]))
def test_what_is_covered_teaches_no_class_and_no_object(seed, cover):
    crop = cover(street(), np.random.default_rng(seed))
    assert (crop.codes[crop.seen != WORLD] == UNLABELLED).all()
    assert np.abs(crop.image[crop.seen == WORLD].astype(int) - 100).max(initial=0) <= 0.2 * 155 + 1
    hidden = (crop.seen[street().objects[0].region(crop.seen.shape)] != WORLD).mean()
    assert make_targets(crop).object_weight.any() == (hidden <= 0.35)


def test_an_unlabelled_band_across_the_bottom_is_a_bonnet_only_in_a_labelled_picture():
    (sample := street()).codes[-30:] = UNLABELLED
    assert seen_codes(sample)[[-1, -30, -31], 200].tolist() == [OWN_VEHICLE, OWN_VEHICLE, WORLD]
    sample.codes[:] = UNLABELLED
    assert seen_codes(sample)[[-1, 0], 200].tolist() == [WORLD_OR_VEHICLE, WORLD]


def test_an_outlined_bonnet_is_the_vehicle_with_road_ahead_and_covers_no_object():
    (sample := replace(street(), bonnet=(0.9, 0.8, 0.9))).codes[:] = UNLABELLED
    sample.objects.append(LabelledObject((300, 200, 340, 320), ("person",)))
    marked = with_bonnet_marked(replace(sample, seen=seen_codes(sample), codes=codes_from_boxes(sample)))
    assert marked.seen[[240, 256, 275], 192].tolist() == [WORLD, WORLD_OR_VEHICLE, OWN_VEHICLE]
    assert marked.seen[[270, 310], 2].tolist() == [WORLD, OWN_VEHICLE] and marked.seen[300, 320] == WORLD
    assert (marked.codes[240:, 192] == CLASS_ID["road"]).all() and LABEL_SETS[marked.codes[220, 192]] == SCENERY
    for seed in range(20):
        assert all(each.box[3] <= 256 for each in with_pasted(marked, CUTOUTS, np.random.default_rng(seed)).objects[2:])


def test_boxes_label_their_middles_and_the_scenery_but_only_if_every_road_user_has_one():
    (sample := street()).codes[:] = UNLABELLED
    codes = codes_from_boxes(sample)
    assert (codes[122, 47], codes[122, 22], LABEL_SETS[codes[300, 300]]) == (CLASS_ID["car"], UNLABELLED, SCENERY)
    assert (codes_from_boxes(replace(sample, all_objects_labelled=False)) == UNLABELLED).all()


def test_a_set_that_boxes_road_users_alone_does_not_teach_that_there_are_no_other_things():
    (sample := street()).codes[:] = UNLABELLED
    indoors = replace(sample, focal_px=np.nan)
    assert make_targets(replace(indoors, codes=codes_from_boxes(indoors))).score_weight[30, 30].tolist() == [1, 0]


def test_only_a_whole_person_is_cut_out():
    sample = street()
    for left in (0, 200):
        sample.codes[150:250, left + 8 : left + 28] = CLASS_ID["person"]
        sample.objects.append(LabelledObject((left, 150, left + 36, 250), ("person",)))
    ((sort, cutout),) = cutouts_of(sample)
    assert sort == "standing" and cutout.mask.sum() == 2000


def test_a_cover_that_changes_nothing_is_not_called_spoilt(monkeypatch):
    monkeypatch.setattr(occlusions, "SPOILERS", [lambda image, _: (image + 1, np.ones(image.shape[:2]))])
    assert (spoilt(street(), np.random.default_rng(0)).seen == UNLABELLED).all()


def test_a_teacher_is_overruled_on_people_only_in_a_set_of_people_alone():
    flags = [
        make_targets(replace(street(), boxed_kinds=("person",), all_objects_labelled=complete)).boxed_kinds.sum()
        for complete in (False, True)
    ]
    assert flags == [1, 0]
