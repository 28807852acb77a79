import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from scene_nodes.classes import CLASS_ID, UNLABELLED
from scene_nodes.geometry.intrinsics import Intrinsics
from scene_nodes.learning.labelled.objects import LabelledObject, join_riders
from scene_nodes.learning.labelled.schemes import CAMVID, LABEL_SETS, NOT_GROUND, label_codes
from scene_nodes.learning.network.class_loss import ClassLoss
from scene_nodes.learning.network.cropping import random_crop
from scene_nodes.learning.network.depthwise import speed_up_depthwise
from scene_nodes.learning.network.samples import Sample
from scene_nodes.learning.network.targets import make_targets
from scene_nodes.learning.teachers.lidar import ranged_by_lidar, with_solids


@given(st.integers(0, 2**31))
def test_any_crop_keeps_boxes_on_their_pixels_and_real_size_in_step_with_the_scale(seed):
    image, codes = np.zeros((375, 1242, 3), np.uint8), np.zeros((375, 1242), np.uint8)
    image[160:220, 580:680] = 255
    car = LabelledObject((580, 160, 680, 220), ("car",), nearest_z=700 * 1.5 / 60)
    crop = random_crop(Sample(image, codes, [car], 700), np.random.default_rng(seed))
    targets = make_targets(crop)
    if crop.objects and np.allclose(
        np.diff(np.reshape(crop.objects[0].box, (2, 2)), axis=0), crop.objects[0].whole_size
    ):
        rows, columns = np.nonzero(crop.image[..., 0] > 127)
        assert crop.objects[0].box == pytest.approx(
            (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1), abs=1.1
        )
        centre = np.unravel_index(targets.centredness[..., 0].argmax(), targets.seen.shape)
        assert math.exp(targets.log_real_size[centre]) * targets.edges[centre][[1, 3]].sum() == pytest.approx(
            1.5, rel=0.01
        )
    else:
        assert targets.object_weight.any() == any(each.kinds for each in crop.objects)


@pytest.mark.parametrize(("bottom", "teaches"), [(400, True), (500, False)])
def test_half_of_a_person_teaches_their_distance_unless_the_picture_itself_cut_them_off(bottom, teaches):
    person = LabelledObject((400, bottom - 300, 500, bottom), ("person",))
    sample, halves = Sample(np.zeros((500, 900, 3), np.uint8), np.zeros((500, 900), np.uint8), [person], 700), 0
    for seed in range(40):
        crop = random_crop(sample, np.random.default_rng(seed))
        if crop.objects and crop.objects[0].kinds:
            targets, height = make_targets(crop), 300 * crop.focal_px / 700
            halves += crop.objects[0].box[3] - crop.objects[0].box[1] < 0.8 * height
            assert targets.distance_weight.any() == teaches
            assert np.exp(targets.log_real_size[targets.distance_weight > 0]) * height == pytest.approx(1.7, abs=0.03)
    assert halves > 5


def test_a_coarse_label_is_satisfied_by_any_class_that_it_covers():
    codes = label_codes(np.array([[list(CAMVID).index("car"), UNLABELLED]] * 200, np.uint8), CAMVID)

    def loss(name):
        arguments = torch.eye(20)[CLASS_ID[name]].expand(1, *codes.shape, 20), torch.from_numpy(codes)[None]
        return float(ClassLoss([codes])(*arguments) + ClassLoss([codes]).jaccard(*arguments))

    assert loss("bus") == pytest.approx(loss("car")) and loss("bus") < 0.01 < 1 < loss("person")


def test_lidar_ranges_a_box_unless_its_returns_disagree():
    depths = np.zeros((40, 80))
    depths[::2, :40], depths[::2, 40:60], depths[::2, 60:] = 12, 5, 20
    clean, mixed = ranged_by_lidar([LabelledObject((x, 0, x + 40, 40), ("bicycle",)) for x in (0, 40)], depths)
    assert clean.nearest_z == 12 and math.isnan(mixed.nearest_z)


def test_lidar_marks_a_rail_as_solid_and_leaves_the_road_alone():
    intrinsics, rows = Intrinsics.from_focal(200, 200, 200), np.arange(200)[:, None]
    depths = np.tile(np.where(rows > 110, 1.5 * 200 / np.maximum(rows - 99.5, 1), 0), (1, 200))
    depths[115:130, 120:] = 10
    codes = with_solids(np.zeros((200, 200), np.uint8), depths, intrinsics)
    assert LABEL_SETS[codes[118, 160]] == NOT_GROUND and not codes[:, :110].any() and not codes[135:].any()


def test_a_person_on_a_bicycle_is_one_rider():
    person, bicycle = LabelledObject((20, 0, 50, 80), ("person",)), LabelledObject((0, 40, 70, 100), ("bicycle",))
    assert [(each.kinds, each.box) for each in join_riders([person, bicycle])] == [(("rider",), (0, 0, 70, 100))]


@pytest.mark.parametrize(("kernel", "stride"), [(3, 1), (5, 1), (5, 2)])
def test_the_fast_depthwise_gradient_equals_torchs(kernel, stride):
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Conv2d(8, 8, kernel, stride, kernel // 2, groups=8, bias=False))
    features = torch.randn(2, 8, 10, 12).contiguous(memory_format=torch.channels_last).requires_grad_()
    expected = torch.autograd.grad(model(features).square().sum(), [features, *model.parameters()])
    speed_up_depthwise(model)
    found = torch.autograd.grad(model(features).square().sum(), [features, *model.parameters()])
    torch.testing.assert_close(found, expected, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize(
    ("boxed", "taught"),
    [(("traffic sign",), [0, 1]), (("traffic light",), [1, 0]), (("traffic light", "traffic sign"), [1, 1])],
    ids=str,
)
def test_a_set_of_signs_alone_teaches_nothing_of_lights(boxed, taught):
    image, codes = np.zeros((64, 64, 3), np.uint8), np.full((64, 64), UNLABELLED, np.uint8)
    targets = make_targets(Sample(image, codes, [], math.nan, False, [], boxed))
    assert targets.signal_score_weight.mean((0, 1)).tolist() == taught
