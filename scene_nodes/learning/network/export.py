"""Write a segmenter as the ONNX file that the runners load."""

import io
import json
import math
import warnings

import onnx
import torch
from torch import Tensor, nn

from scene_nodes.classes import CLASS_NAMES
from scene_nodes.demo.drive import MOUNTING
from scene_nodes.demo.renderer import render
from scene_nodes.demo.street import build_street
from scene_nodes.geometry.intrinsics import Intrinsics
from scene_nodes.learning.network import dinov2, heads
from scene_nodes.learning.network.heads import chances, edges_px, log_real_size
from scene_nodes.learning.network.model import Segmenter
from scene_nodes.network import contract
from scene_nodes.network.model_file import REFERENCE_KEY
from scene_nodes.network.reference import REFERENCE_CANVAS, Reference, cropped, padded

REFERENCE_SIZE = (320, 192)
THING_SHARPNESS = 3.0  # a hard choice would let rounding flip a kind


class Deployed(nn.Module):
    """The segmenter between uint8 pixels and the contract's small maps."""

    def __init__(self, segmenter: Segmenter) -> None:
        super().__init__()
        self.segmenter = segmenter

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        # TensorRT converts uint8 to and from floats only, and runs no other layer on it.
        segmenter = self.segmenter
        features = segmenter.backbone(image.float().permute(0, 3, 1, 2))
        class_logits, cues, bin_logits, seen_logits = segmenter.decode(features)
        classes = class_logits.argmax(1).float().to(torch.uint8)
        edges = edges_px(cues[:, contract.EDGES])
        mean, sigma = log_real_size(edges, bin_logits)
        real_size = [mean.exp() * segmenter.depth_gain, sigma * segmenter.sigma_gain]
        score, kinds = _score_and_kinds(cues)
        objects = [score, edges, cues[:, contract.SIZE].clamp(-3, 4).exp(), cues[:, contract.AXIS], kinds]
        signals = [cues[:, heads.SIGNAL_SCORES].sigmoid(), edges_px(cues[:, heads.SIGNAL_EDGES])]
        joined = (torch.cat(each, 1) for each in (real_size, objects, signals))
        return classes, *joined, chances(seen_logits)


def _score_and_kinds(cues: Tensor) -> tuple[Tensor, Tensor]:
    """A cell is a road user or another thing, whichever scores higher."""
    road_user, thing = (cues[:, channel : channel + 1] for channel in (contract.SCORE, heads.THING_SCORE))
    is_thing = (THING_SHARPNESS * (thing - road_user)).sigmoid()
    kinds = (1 - is_thing) * chances(cues[:, heads.ROAD_USER_KINDS]), is_thing * chances(cues[:, heads.THING_KINDS])
    return torch.maximum(road_user, thing).sigmoid(), torch.cat(kinds, 1)


def trace(module: nn.Module, outputs: dict[str, dict[int, str]]) -> bytes:
    """A module that takes the contract's input. `outputs` names each result and its axes that vary."""
    traced = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # only the tracing exporter writes opset 17
        warnings.simplefilter("ignore", torch.jit.TracerWarning)
        torch.onnx.export(
            module.cpu().eval(),
            (torch.zeros(1, 128, 192, 3, dtype=torch.uint8),),
            traced,  # type: ignore[arg-type]
            input_names=[contract.INPUT_NAME],
            output_names=list(outputs),
            dynamic_axes={contract.INPUT_NAME: {0: "batch", 1: "height", 2: "width"}, **outputs},
            opset_version=contract.OPSET,
            dynamo=False,
        )
    return traced.getvalue()


def exported(segmenter: Segmenter) -> onnx.ModelProto:
    cells = {0: "batch", 2: "rows", 3: "columns"}
    axes = dict.fromkeys(contract.OUTPUT_NAMES, cells) | {"classes": {0: "batch", 1: "class_rows", 2: "class_columns"}}
    model = onnx.load_from_string(trace(deployed := Deployed(segmenter), axes))
    constants_to_weights(model.graph)
    metadata = {
        contract.VERSION_KEY: str(contract.FORMAT_VERSION),
        contract.CLASSES_KEY: json.dumps(CLASS_NAMES),
        REFERENCE_KEY: _reference(deployed).encode(),
    }
    onnx.helper.set_model_props(model, metadata)
    return model


def constants_to_weights(graph: onnx.GraphProto) -> None:
    """The exporter writes DINOv2's frozen tensors as nodes, where neither the quantiser nor `own_part` looks."""
    for node in list(graph.node):
        if node.op_type == "Constant" and math.prod(node.attribute[0].t.dims) >= dinov2.WIDTH:
            (weight := graph.initializer.add()).CopyFrom(node.attribute[0].t)
            weight.name = node.output[0]
            graph.node.remove(node)


@torch.no_grad()
def _reference(deployed: Deployed) -> Reference:
    """A rendered street with a near car and a person, in torch's own FP32."""
    picture = render(build_street(), Intrinsics.from_hfov(*REFERENCE_SIZE, 50), MOUNTING, travelled=4).image
    outputs = deployed.eval()(torch.from_numpy(padded(picture, *REFERENCE_CANVAS))[None])
    return Reference(picture, cropped(contract.NetworkMaps(*(each[0].numpy() for each in outputs)), *REFERENCE_SIZE))
