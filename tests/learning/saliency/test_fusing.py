from random import Random

import cv2
import numpy as np
import pytest
import torch

from scene_nodes.learning.recognition.classifier import as_onnx
from scene_nodes.learning.saliency.measures import as_levels, measure
from scene_nodes.learning.saliency.network import Crop, train_decoder
from scene_nodes.learning.saliency.refinement import WidenedTree, refined
from scene_nodes.learning.saliency.trees import BRANCHES, Tree, random_tree, search
from scene_nodes.saliency.fusion import INPUTS, Fusion

SIDE = 32


@pytest.fixture(scope="module")
def discs():
    """Maps and masks. The first two maps each show the disc and a decoy of their own, and the others are noise."""
    random = np.random.default_rng(0)
    shapes = np.zeros((12, 3, SIDE, SIDE), np.uint8)
    for each in shapes.reshape(-1, SIDE, SIDE):
        cv2.circle(each, random.integers(6, SIDE - 6, 2).tolist(), 6, 1, -1)
    maps = random.random((12, len(INPUTS), SIDE, SIDE), np.float32)
    maps[:, :2] = 0.4 * maps[:, :2] + 0.6 * (shapes[:, :1] | shapes[:, 1:])
    return maps, shapes[:, 0] == 1


def f_of(chances, masks):
    return measure(as_levels(np.asarray(chances)), masks).f


def test_the_measures_are_those_worked_by_hand():
    found = measure([np.array([[255, 204, 102, 0]], np.uint8)], [np.array([[True, False, True, False]])])
    assert found == pytest.approx((1.3 * 0.5 / (0.3 + 0.5), (0.8 + 0.6) / 4, 0.75))
    assert measure([np.zeros((1, 2), np.uint8)], [np.array([[True, False]])]).area_under_roc == 0.5


def test_a_graft_replaces_just_the_node_at_its_place():
    tree = Tree("min", (Tree("erode", (Tree("network"),)), Tree("laplacian")))
    assert [str(tree.grafted(place, Tree("x"))) for place in range(tree.size)] == [
        "x",
        "min(x, laplacian)",
        "min(erode(x), laplacian)",
        "min(erode(network), x)",
    ]


def test_the_search_finds_a_tree_that_beats_every_map(discs):
    maps, masks = discs
    tree = search(as_levels(maps), masks, population=30, generations=8)
    assert max(f_of(each, masks) for each in maps.swapaxes(0, 1)) < 0.7
    assert measure(map(tree, as_levels(maps)), masks).f > 0.9


@pytest.mark.parametrize("operation", BRANCHES)
def test_a_tree_and_its_network_agree_in_torch_and_in_onnx(operation, discs, tmp_path):
    levels = as_levels(discs[0][0])
    tree = Tree(operation, tuple(map(Tree, INPUTS[: BRANCHES[operation][-1]])), 128)
    (path := tmp_path / "fusion.onnx").write_bytes(as_onnx(WidenedTree(tree), SIDE, SIDE, {}, len(INPUTS)))
    maps = levels / np.float32(255)
    for found in (WidenedTree(tree)(torch.from_numpy(maps)[None]).detach()[0, 0].numpy(), Fusion(path)(maps)):
        np.testing.assert_allclose(found, tree(levels) / 255, atol=0.01)


def test_any_tree_gives_a_map_of_bytes(discs):
    random, levels = Random(0), as_levels(discs[0][0])
    fused = [random_tree(3, random)(levels) for _ in range(100)]
    assert {(each.shape, each.dtype.name) for each in fused} == {((SIDE, SIDE), "uint8")}


def test_refining_improves_on_the_tree(discs):
    maps, masks = map(torch.from_numpy, discs)
    tree = Tree("mean", tuple(map(Tree, INPUTS[:3])))
    before, after = WidenedTree(tree), refined(tree, maps, masks[:, None].float(), 80)
    assert f_of(after(maps).detach()[:, 0], discs[1]) > f_of(before(maps).detach()[:, 0], discs[1]) + 0.1


def test_the_decoder_learns_from_its_finest_skip(discs):
    maps, masks = map(torch.from_numpy, discs)
    levels = [torch.zeros(12, 2, SIDE // 4, SIDE // 4), torch.zeros(12, 2, SIDE // 2, SIDE // 2), maps]
    crops = [Crop([level[[index]] for level in levels], masks[[index], None].float()) for index in range(12)]
    assert f_of(train_decoder(crops, 50)(levels).sigmoid().detach()[:, 0], discs[1]) > 0.85
