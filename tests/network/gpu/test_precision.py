import onnx
import onnxruntime
from onnx import TensorProto

from scene_nodes.network.contract import INPUT_NAME, NetworkMaps
from scene_nodes.network.gpu.engine_builder import input_shapes, specialised_model
from scene_nodes.network.gpu.precision import in_half_precision
from scene_nodes.network.int8.for_gpu import int8_for_gpu
from scene_nodes.network.model_file import read_model
from tests.network.agreement import assert_same_maps


def test_in_half_precision_the_convolutions_are_fp16_and_the_metres_are_not(runner, shots):
    half = in_half_precision(onnx.load_from_string(read_model("")[1]))
    graph = onnx.shape_inference.infer_shapes(half, check_type=True, strict_mode=True).graph
    types = {each.name: each.type.tensor_type.elem_type for each in (*graph.value_info, *graph.output)}
    assert {types[node.output[0]] for node in graph.node if node.op_type == "Conv"} == {TensorProto.FLOAT16}
    assert {types[node.output[0]] for node in graph.node if node.op_type == "Exp"} == {TensorProto.FLOAT}
    outputs = onnxruntime.InferenceSession(half.SerializeToString()).run(None, {INPUT_NAME: shots[0].canvas[None]})
    assert_same_maps([NetworkMaps(*(each[0] for each in outputs))], runner.run(shots[:1]))


def test_no_tensor_is_cast_to_fp32_and_straight_back():
    nodes = in_half_precision(onnx.load_from_string(read_model("")[1])).graph.node
    half = {node.output[0] for node in nodes if node.op_type in ("Conv", "Relu", "Identity")}
    widened = {node.output[0] for node in nodes if node.op_type == "Cast" and node.input[0] in half}
    assert widened and not [node.name for node in nodes if node.op_type == "Cast" and node.input[0] in widened]


def test_an_int8_engines_other_layers_are_fp16_and_it_stays_close(shots):
    canvas = shots[0].canvas[-256:, -384:]
    quantised = int8_for_gpu(read_model("")[1], [canvas]).SerializeToString()
    half = specialised_model(quantised, input_shapes(1, (384, 256)), "int8")
    graph = onnx.shape_inference.infer_shapes(half, check_type=True, strict_mode=True).graph
    types = {each.name: each.type.tensor_type.elem_type for each in graph.value_info}
    assert {types[node.output[0]] for node in graph.node if node.op_type == "Conv"} == {TensorProto.FLOAT16}
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    before, after = (
        onnxruntime.InferenceSession(each, options).run(["classes"], {INPUT_NAME: canvas[None].copy()})[0]
        for each in (quantised, half.SerializeToString())
    )
    assert (before == after).mean() > 0.97
