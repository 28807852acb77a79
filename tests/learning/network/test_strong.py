"""`strong`, from training to the file that a vehicle runs. These tests download DINOv2."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from scene_nodes.errors import Refusal
from scene_nodes.learning.network.dinov2 import Dinov2
from scene_nodes.learning.network.export import Deployed
from scene_nodes.learning.network.weights import load_weights
from scene_nodes.network import assembly, model_file
from scene_nodes.network.backends import open_runner
from scene_nodes.network.contract import SCORE
from scene_nodes.network.reference import cropped
from scene_nodes.settings import Settings
from tests.builders import cli, shot_of


@pytest.fixture(scope="module")
def trained(quick_training, kitti_set, dinov2_file, tmp_path_factory):
    out = tmp_path_factory.mktemp("trained")
    assert cli("train", kitti_set, "--out", out, "--strong", "--dinov2", dinov2_file, "--steps", 2, "--batch", 2) == 0
    return out


def test_strong_learns_beside_fast_on_one_backbone_and_stores_none_of_dinov2(trained, dinov2_file):
    fast, strong = (load_weights(trained / f"{name}.safetensors", dinov2_file) for name in ("model", "strong"))
    torch.testing.assert_close(fast.backbone.state_dict(), strong.backbone.state_dict())
    assert strong.decoder.adapter[2][1].weight.abs().sum() > 0
    assert max((trained / name).stat().st_size for name in ("strong.safetensors", "strong.own.onnx")) < 12_000_000


def test_the_assembled_model_gives_what_torch_does_at_any_size(trained, dinov2_file, frames, tmp_path, monkeypatch):
    for module in (assembly, model_file):
        monkeypatch.setattr(module, "STRONG_OWN_PART", trained / "strong.own.onnx")
    monkeypatch.setenv("SCENE_NODES_MODELS", str(tmp_path))
    settings = Settings(model="strong", backend="onnxruntime", cpu_precision="fp32")
    with pytest.raises(Refusal, match="run `scene-nodes model get strong`"):
        open_runner(settings)
    assert cli("model", "get", "strong", "--dinov2", dinov2_file.parent) == 0
    shot, runner = shot_of(frames[0], 448 * 192), open_runner(settings)
    (exact,), (coarse,) = runner.run([shot]), open_runner(replace(settings, cpu_precision="int8")).run([shot])
    with torch.no_grad():
        expected = Deployed(load_weights(trained / "strong.safetensors", dinov2_file)).eval()(
            torch.from_numpy(shot.canvas[None])
        )
    assert runner.model_name == "strong"
    np.testing.assert_allclose(exact.real_size[0], expected[1][0, 0], rtol=0.02)
    np.testing.assert_allclose(exact.objects[SCORE], expected[2][0, SCORE], atol=0.01)
    assert np.mean(coarse.classes == exact.classes) > 0.96 and not np.array_equal(coarse.real_size, exact.real_size)


def test_a_model_stores_what_it_gives_for_its_reference_picture(trained):
    for name in ("model", "strong"):
        runner = open_runner(Settings(model=str(trained / f"{name}.onnx"), backend="onnxruntime", cpu_precision="fp32"))
        reference = model_file.read_reference(runner.metadata)
        maps = runner.collect(SimpleNamespace(canvas=reference.canvas()))
        maps = cropped(maps, *reference.picture.shape[1::-1])
        assert reference.maps.objects[SCORE].max() > 0.4 and np.mean(maps.classes == reference.maps.classes) > 0.999
        np.testing.assert_allclose(maps.real_size[0], reference.maps.real_size[0], rtol=0.003)


def test_our_dinov2_is_the_published_one(dinov2_file):
    transformers = pytest.importorskip("transformers", reason="the `teachers` extra is not installed")
    config = transformers.Dinov2Config(hidden_size=384, num_attention_heads=6, image_size=518)
    published = transformers.Dinov2Model.from_pretrained(dinov2_file.parent, config=config).eval()
    image = torch.rand(2, 3, 64, 96, generator=torch.Generator().manual_seed(0))
    with torch.no_grad():
        pixels = torch.nn.functional.interpolate(image.flip(1), (56, 84), mode="bilinear")
        last = published(pixel_values=pixels, output_hidden_states=True).hidden_states[12][:, 1:]
        ours = Dinov2(dinov2_file)(image)[:, -384:].flatten(2).transpose(1, 2)
    torch.testing.assert_close(ours, torch.nn.functional.layer_norm(last, [384]), rtol=0, atol=2e-3)
