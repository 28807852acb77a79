"""Build a TensorRT engine from the ONNX file, by the one route that TensorRT 10 and 11 share.

TensorRT 11 has no FP16 flag, so the file itself is converted and then built strongly typed.
"""

from pathlib import Path
from typing import Any, NamedTuple

import onnx

from scene_nodes.errors import Refusal
from scene_nodes.network.contract import INPUT_NAME
from scene_nodes.network.gpu.engine_profile import EngineProfile
from scene_nodes.network.gpu.precision import in_half_precision, without_quantisation
from scene_nodes.network.runner import NetworkFailure


def check_precision(path: Path, model: onnx.ModelProto, precision: str) -> None:
    is_quantised = any(node.op_type == "QuantizeLinear" for node in model.graph.node)
    if precision == "int8" and not is_quantised:
        raise Refusal(f"an int8 engine needs a calibrated model: make one from {path} with `scene-nodes engine int8`")
    if precision != "int8" and is_quantised:
        raise Refusal(f"{path} is an INT8 model: use it with an engine profile whose precision is int8")


class InputShapes(NamedTuple):
    """The batches of canvases that an engine takes, as (N, H, W, 3). It is tuned for the usual one."""

    least: tuple[int, ...]
    usual: tuple[int, ...]
    most: tuple[int, ...]


def input_shapes(most_batch: int, *sizes: tuple[int, int]) -> InputShapes:
    """For canvases of each of `sizes`, of which the first is the usual one."""
    widths, heights = zip(*sizes, strict=True)
    least, most = (1, min(heights), min(widths), 3), (most_batch, max(heights), max(widths), 3)
    return InputShapes(least, (most_batch, heights[0], widths[0], 3), most)


def specialised_model(model: bytes, shapes: InputShapes, precision: str) -> onnx.ModelProto:
    """The model in `precision`, with each side of its input fixed unless it varies among `shapes`."""
    graph = onnx.load_from_string(model)
    sides = graph.graph.input[0].type.tensor_type.shape.dim
    for side, least, most in zip(sides, shapes.least, shapes.most, strict=True):
        if least == most:
            side.dim_value = least
    if precision != "int8":
        graph = without_quantisation(graph)
    # What INT8 leaves in floats, such as the depthwise layers, runs in FP16.
    return graph if precision == "fp32" else in_half_precision(graph)


def build_engine(
    trt: Any, logger: Any, model: onnx.ModelProto, profile: EngineProfile, shapes: InputShapes | None = None
) -> bytes:
    """`trt` is the tensorrt module. TensorRT reports by return values."""
    builder = trt.Builder(logger)
    network = builder.create_network(1 << int(trt.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
    parser = trt.OnnxParser(network, logger)
    if not parser.parse(model.SerializeToString()):
        errors = "; ".join(str(parser.get_error(index)) for index in range(parser.num_errors))
        raise NetworkFailure(f"TensorRT cannot parse the model: {errors}")
    config = builder.create_builder_config()
    config.set_memory_pool_limit(trt.MemoryPoolType.WORKSPACE, profile.workspace_mib << 20)
    config.builder_optimization_level = profile.optimisation_level
    if shapes and shapes.least != shapes.most:
        allowed = builder.create_optimization_profile()
        allowed.set_shape(INPUT_NAME, *shapes)
        config.add_optimization_profile(allowed)
    plan = builder.build_serialized_network(network, config)
    if plan is None:
        raise NetworkFailure("TensorRT could not build an engine; its log gives the reason")
    return bytes(plan)
