import numpy as np
import pytest
import torch

from scene_nodes.learning.recognition.contexts import cut_contexts, patches_at
from scene_nodes.learning.recognition.lamps import colour_credits
from scene_nodes.learning.recognition.signal_examples import Group
from scene_nodes.learning.recognition.signals import train_proposal_classifier, train_sign_classifier
from scene_nodes.recognition.names import GREEN, OTHER_LIGHT, PROPOSAL_CLASSES, RED, SIGN_CLASSES
from scene_nodes.recognition.patches import MARGIN, SIDE, cut_squares, normalise
from tests.recognition.painting import paint_light, paint_no_entry


def painted(paint, *arguments):
    image = np.full((160, 160, 3), (200, 170, 150), np.uint8)
    return cut_contexts(image, np.array([paint(image, 70, 60, *arguments)], float))


def test_training_cuts_the_patch_that_a_vehicle_cuts():
    ramps = np.dstack([*np.meshgrid(np.arange(200), np.arange(200)), np.zeros((200, 200))]).astype(np.uint8)
    contexts = cut_contexts(ramps, np.array([[80.0, 60, 120, 140]]))
    at_runtime = cut_squares(ramps, np.array([[88.0, 52, 132, 124]]), SIDE, MARGIN)
    assert np.abs(patches_at(contexts, np.array([[-0.3, -0.6, 0.8, 0.3]])) - at_runtime).max() < 0.6


@pytest.mark.parametrize(("colour", "label"), [("red", RED), ("green", GREEN), (None, OTHER_LIGHT)])
def test_a_plain_lamp_labels_its_light(colour, label):
    assert colour_credits(painted(paint_light, colour)[0]) == {label: 1}


def test_both_classifiers_learn():
    light, sign, sky = painted(paint_light, "red"), painted(paint_no_entry), np.full_like(painted(paint_no_entry), 180)
    named = {"lights lights": (light, "red"), "junctions lights": (light, "red"), "bdd100k_boxes lights": (light, "")}
    named |= {"bdd100k_boxes signs": (255 - sign, ""), "bdd100k_boxes misses": (sky, ""), "gtsdb misses": (sky, "")}
    groups = {group: Group(contexts, np.array([name])) for group, (contexts, name) in named.items()}
    groups["gtsdb signs"] = Group(np.vstack([sign, sign[..., ::-1]]), np.array(["no entry", "speed limit 30"]))
    planes = torch.from_numpy(
        normalise(patches_at(np.vstack([light, sign, sky]), np.tile([-0.5, -0.5, 0.5, 0.5], (3, 1))))
    )
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    proposals = train_proposal_classifier(groups, 30, random)(planes)[:, : len(PROPOSAL_CLASSES)]
    assert [PROPOSAL_CLASSES[each] for each in proposals.argmax(1)] == ["red", "known sign", "nothing"]
    assert SIGN_CLASSES[train_sign_classifier(groups, 25, random)(planes)[1].argmax()] == "no entry"
