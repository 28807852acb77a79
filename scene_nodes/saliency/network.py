"""The saliency network. Like `strong`, it ships without DINOv2's weights, and `model get` joins the two."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import onnx
from safetensors.numpy import load_file

from scene_nodes.errors import Refusal
from scene_nodes.network.assembly import whole_model
from scene_nodes.network.contract import INPUT_NAME
from scene_nodes.network.dinov2_weights import dinov2_weights
from scene_nodes.network.model_file import built_path
from scene_nodes.support.files import replacing

NAME = "saliency"
OWN_PART = Path(__file__).parent / "weights" / "network.own.onnx"
SCALE_PX = 256  # A picture is scaled to the area of a square with this side.
SIDE_MULTIPLE = 16
MAP_SIDE = 128


def get_saliency(dinov2_folder: Path | None = None) -> Path:
    model = whole_model(onnx.load(OWN_PART), load_file(dinov2_weights(dinov2_folder)))
    with replacing(path := built_path(NAME, OWN_PART)) as partial:
        partial.write_bytes(model.SerializeToString())
    return path


def open_session(path: Path) -> Any:
    """On one core, which is how a gate's stages are timed."""
    import onnxruntime  # Building the model needs none, and importing it can abort a process on a Jetson.

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    try:
        return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no narrower base class.
        raise Refusal(f"{path} is not an ONNX model that can be loaded: {error}") from error


class SaliencyNetwork:
    def __init__(self) -> None:
        if not (path := built_path(NAME, OWN_PART)).exists():
            raise Refusal(f"this release's saliency model is not in {path.parent}: run `scene-nodes model get {NAME}`")
        self._session = open_session(path)

    def __call__(self, image: np.ndarray) -> np.ndarray:
        """The chance of an object, at MAP_SIDE squared whatever the image's shape."""
        cells = SCALE_PX / SIDE_MULTIPLE / math.sqrt(image.shape[0] * image.shape[1])
        size = [SIDE_MULTIPLE * max(round(side * cells), 1) for side in image.shape[1::-1]]
        chances = self._session.run(None, {INPUT_NAME: resized(image, size)[None]})[0]
        return resized(chances[0, 0], (MAP_SIDE, MAP_SIDE))


def resized(image: np.ndarray, size: Sequence[int]) -> np.ndarray:
    is_shrunk = size[0] < image.shape[1] and size[1] < image.shape[0]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if is_shrunk else cv2.INTER_LINEAR)
