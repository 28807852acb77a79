import cv2
import numpy as np
import torch

from scene_nodes.camera.illuminant import SIDE, IlluminantEstimator
from scene_nodes.learning.illuminant import __main__ as command
from scene_nodes.learning.illuminant.networks import Estimator
from scene_nodes.learning.illuminant.training import estimated_tints, train_estimator, train_recogniser
from scene_nodes.learning.recognition.classifier import as_onnx


def painted_walls(count, random):
    """Each is one plain colour, with dark and light stripes of grey across it."""
    pictures = np.tile(random.uniform(50, 200, (count, 3, 1, 1)), (1, 1, SIDE, SIDE))
    for row in range(4, SIDE, 24):
        pictures[:, :, row : row + 8] = np.resize([50, 200], SIDE)
    return torch.from_numpy(pictures.astype(np.uint8))


def test_the_recogniser_alone_teaches_the_estimator_where_grey_is(tmp_path, monkeypatch):
    monkeypatch.setattr("scene_nodes.learning.illuminant.training.BATCH", 16)
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    train, val = painted_walls(16, random), painted_walls(32, random)
    recogniser = train_recogniser(train, 60)
    before = {name: each.clone() for name, each in recogniser.state_dict().items()}
    estimator = train_estimator(train, recogniser, 50)
    assert all(torch.equal(each, before[name]) for name, each in recogniser.state_dict().items())
    untrained, trained = (command.mean_angles(each, val) for each in (Estimator().eval(), estimator))
    assert trained["estimator"] < 0.5 * min(untrained.values())

    (path := tmp_path / "estimator.onnx").write_bytes(as_onnx(estimator, SIDE, SIDE, {}, planes=4))
    in_torch = estimated_tints(estimator, val[:1] / 255).detach().flatten()
    np.testing.assert_allclose(IlluminantEstimator(path)(val[0].permute(1, 2, 0).numpy() / 255), in_torch, rtol=1e-3)


def test_night_and_grey_pictures_are_not_learnt_from(tmp_path):
    (tmp_path / "images").mkdir()
    for name, colour in {"day": (10, 20, 30), "night": (0, 40, 90), "grey": (70, 70, 70)}.items():
        cv2.imwrite(str(tmp_path / "images" / f"{name}.png"), np.full((40, 40, 3), colour, np.uint8))
    (tmp_path / "index.csv").write_text("name,split,time\nday,train,daytime\nnight,train,night\ngrey,train,daytime\n")
    assert command.read_pictures([tmp_path], ("train",))[:, :, 0, 0].tolist() == [[10, 20, 30]]
