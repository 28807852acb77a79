import json

import cv2
import numpy as np
import pytest

from scene_nodes.errors import Refusal
from scene_nodes.learning.saliency.measures import as_levels, measure
from scene_nodes.people.estimators import estimator_class, name_of
from scene_nodes.people.evidence import Evidence
from scene_nodes.people.gate import Gate, read_gate, write_gate
from scene_nodes.people.study import learnt_saliency
from scene_nodes.people.windows import windows_of
from scene_nodes.saliency.classic import border_contrast
from scene_nodes.saliency.fusion import Fusion, input_maps
from scene_nodes.saliency.network import MAP_SIDE, resized
from tests.builders import DATA, cli, needs_data

BALL = (330, 150), 60


@pytest.fixture(autouse=True)
def no_built_model(tmp_path, monkeypatch):
    monkeypatch.setenv("SCENE_NODES_MODELS", str(tmp_path / "models"))
    learnt_saliency._network.cache_clear()
    yield
    learnt_saliency._network.cache_clear()


@pytest.fixture(scope="module")
def ball():
    """A red ball on grass, and its mask."""
    grass = np.random.default_rng(0).normal((60, 130, 70), 25, (300, 480, 3)).clip(0, 255).astype(np.uint8)
    mask = cv2.circle(np.zeros(grass.shape[:2], np.uint8), *BALL, 1, -1) == 1
    return cv2.circle(cv2.GaussianBlur(grass, (0, 0), 1), *BALL, (30, 30, 210), -1), mask


def f_of(chances, mask):
    return measure([as_levels(resized(chances / chances.max(), mask.shape[::-1]))], [mask]).f


def test_border_contrast_marks_an_object_even_where_it_touches_a_border(ball):
    for part in (np.s_[:], np.s_[:190]):
        assert f_of(border_contrast(ball[0][part]), ball[1][part]) > 0.9


@pytest.mark.parametrize("shape", [(1, 1), (16, 2000), (300, 480)])
def test_a_blank_picture_of_any_shape_has_nothing_salient(shape):
    maps = input_maps(np.zeros((*shape, 3), np.uint8), np.zeros((MAP_SIDE, MAP_SIDE)))
    assert Fusion()(maps).max() < 0.5


def test_a_cascade_may_name_the_fused_map_once_its_model_is_built(ball, tmp_path, dinov2_file):
    assert cli("model", "get", "saliency", "--dinov2", dinov2_file) == 0
    fused = estimator_class("fused_saliency")()
    write_gate(Gate((((fused, 0.05),),), fused, 1.0, 1.0), path := tmp_path / "gate.json", {})
    evidence = Evidence(ball[0], windows_of(480, 300))
    boxes = evidence.windows.people[read_gate(str(path)).passed(evidence)]
    assert len(boxes) > 10 and all(ball[1][y0:y1, x0:x1].any() for x0, y0, x1, y1 in boxes.clip(0).astype(int))
    assert f_of(evidence.shared(learnt_saliency.network_saliency), ball[1]) > 0.9


def test_until_then_the_cascade_is_refused_with_the_command_to_run(tmp_path):
    stage = {"estimator": "fused_saliency", "threshold": 0}
    head = {"format": "scene_nodes cascade", "version": 1, "window_ms": 1, "gate_ms": 1}
    (path := tmp_path / "gate.json").write_text(json.dumps(head | {"cascades": [[stage]], "ranking": stage}))
    with pytest.raises(Refusal, match="scene-nodes model get saliency"):
        read_gate(str(path))


@needs_data
def test_the_trainer_is_offered_the_maps_and_finds_the_network_too_slow(tmp_path, dinov2_file, monkeypatch):
    monkeypatch.setattr("scene_nodes.learning.gate.trainer.TIMED_FRAMES", 1)
    source, out = DATA / "people" / "tud-stadtmitte", tmp_path / "gate.json"
    command = ("cascade", "train", source, "--frames", 8, "--miss-cost", 10, "--saliency", "--out", out)
    assert cli(*command) != 0 and not out.exists()
    assert cli("model", "get", "saliency", "--dinov2", dinov2_file) == 0
    assert cli(*command) == 0
    chosen = set(map(name_of, read_gate(str(out)).estimators))
    assert chosen and not chosen & {"fused_saliency", "network_saliency"}
