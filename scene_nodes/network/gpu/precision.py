"""Change a model's precision. TensorRT 11 has no flag for that, and takes each layer's type from the ONNX file."""

from collections.abc import Iterable

import numpy as np
import onnx
import onnx.version_converter
from onnx import TensorProto, helper, numpy_helper

LARGEST_HALF, SMALLEST_HALF = float(np.finfo(np.float16).max), 2.0**-24
HALF_SCALES_OPSET = 19  # the first in which Q/DQ nodes take FP16


def in_half_precision(model: onnx.ModelProto) -> onnx.ModelProto:
    """A copy that computes in FP16 up to its last convolutions. Its inputs and outputs keep their types."""
    scales = {node.input[1] for node in model.graph.node if node.op_type == "DequantizeLinear"}
    if scales:
        model = onnx.version_converter.convert_version(model, HALF_SCALES_OPSET)
    model = onnx.shape_inference.infer_shapes(model)
    graph = model.graph
    weights = {each.name: each for each in graph.initializer if each.data_type == TensorProto.FLOAT}
    floats = [each.name for each in (*graph.input, *graph.value_info) if _is_float(each)]
    _drop_idle_casts(graph, set(floats))
    chosen = _nodes_for_half_precision(graph)
    # Each float tensor's name in either precision, as far as it exists in that precision.
    names: dict[str, dict[int, str]] = {name: {TensorProto.FLOAT: name} for name in (*weights, *floats)}
    nodes: list[onnx.NodeProto] = []

    def in_type(name: str, kind: int) -> str:
        if kind not in names[name]:
            converted = f"{name}.{TensorProto.DataType.Name(kind).lower()}"
            if name in weights:
                least = SMALLEST_HALF if name in scales else -LARGEST_HALF  # values are divided by a scale
                values = np.asarray(numpy_helper.to_array(weights[name]).clip(least, LARGEST_HALF))
                graph.initializer.append(numpy_helper.from_array(values.astype(np.float16), converted))
            else:
                nodes.append(helper.make_node("Cast", [name], [converted], converted, to=kind))
            names[name][kind] = converted
        return names[name][kind]

    for number, node in enumerate(graph.node):
        kind = TensorProto.FLOAT16 if number in chosen else TensorProto.FLOAT
        for place, name in enumerate(node.input):
            # Resize takes its scales in FP32, whatever it resizes. Shape reads no values.
            if name in names and node.op_type != "Shape":
                node.input[place] = in_type(name, TensorProto.FLOAT if node.op_type == "Resize" and place else kind)
        names |= {name: {kind: name} for name in node.output if name in names}
        nodes.append(node)
    return _rebuilt(model, nodes, graph.initializer)


def without_quantisation(model: onnx.ModelProto) -> onnx.ModelProto:
    """A copy of an INT8 model that computes in floats. Its weights stay as INT8 rounded them."""
    weights, nodes = {each.name: each for each in model.graph.initializer}, []
    for node in model.graph.node:
        if node.op_type == "DequantizeLinear" and node.input[0] in weights:
            values, scales, zeros = (numpy_helper.to_array(weights[name]).astype(np.float32) for name in node.input)
            axis = next((each.i for each in node.attribute if each.name == "axis"), 1)
            restored = ((values.swapaxes(axis, -1) - zeros) * scales).swapaxes(axis, -1)
            weights[node.output[0]] = numpy_helper.from_array(restored, node.output[0])
        elif node.op_type in ("QuantizeLinear", "DequantizeLinear"):
            nodes.append(helper.make_node("Identity", node.input[:1], node.output, node.name))
        else:
            nodes.append(node)
    return _rebuilt(model, nodes, weights.values())


def _is_float(tensor: onnx.ValueInfoProto) -> bool:
    return tensor.type.tensor_type.elem_type == TensorProto.FLOAT


def _drop_idle_casts(graph: onnx.GraphProto, floats: set[str]) -> None:
    """Training's casts from FP32 to FP32 would each become a round trip through it."""
    for node in graph.node:
        if node.op_type == "Cast" and {node.input[0], node.output[0]} <= floats:
            node.CopyFrom(helper.make_node("Identity", node.input, node.output, node.name))


def _nodes_for_half_precision(graph: onnx.GraphProto) -> set[int]:
    """The nodes between the pixels and a convolution. FP16 would coarsen sizes, and the metres computed later."""
    from_pixels, outputs = {each.name for each in graph.input}, {each.name for each in graph.output}
    for node in graph.node:
        if node.op_type != "Shape" and from_pixels.intersection(node.input):
            from_pixels.update(node.output)
    feeds_convolution, chosen = set[str](), set()
    for number, node in reversed(list(enumerate(graph.node))):
        if node.op_type == "Conv" or feeds_convolution.intersection(node.output):
            feeds_convolution.update(node.input)
            if node.op_type == "DequantizeLinear" or (
                node.op_type != "Cast" and node.output[0] in from_pixels - outputs
            ):
                chosen.add(number)
    return chosen


def _rebuilt(
    model: onnx.ModelProto, nodes: list[onnx.NodeProto], weights: Iterable[onnx.TensorProto]
) -> onnx.ModelProto:
    """The model with other nodes, and only those of `weights` that they use."""
    graph, used = model.graph, {name for node in nodes for name in node.input}
    rebuilt = helper.make_graph(
        nodes, graph.name, graph.input, graph.output, [each for each in weights if each.name in used]
    )
    return helper.make_model(rebuilt, opset_imports=model.opset_import, ir_version=model.ir_version)
