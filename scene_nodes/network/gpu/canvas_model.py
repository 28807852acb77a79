"""A camera's samples to the network's canvas, as an ONNX model, so that TensorRT does it with no kernel of ours.

Colour conversion is linear, so each plane is resampled first, at its own resolution, and only the canvas is converted.
"""

from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from scene_nodes.camera.colour import BGR_FROM_YUV, LAYOUTS, YUV_ZERO, PixelLayout
from scene_nodes.camera.view import View
from scene_nodes.network.contract import INPUT_NAME, OPSET, PADDING_GREY

SAMPLES_NAME, GRID_NAME = "samples", "grid"
IR_VERSION = 8
OUTSIDE = 2.0  # The image spans -1 to 1, so this marks padding.

# A plane is a tensor's name, and how many image pixels down and across each of its samples covers.
Plane = tuple[str, int, int]


def sampling_grid(view: View) -> np.ndarray:
    """Each canvas pixel's place in the image. It is an input, so a new calibration needs no new engine."""
    grid = np.full((1, *view.canvas_size[::-1], 2), OUTSIDE, np.float32)
    view.picture(grid[0])[:] = 2 * view.places_in_input() - 1
    return grid


def canvas_model(shape: tuple[int, ...], encoding: str, halvings: int, canvas_size: tuple[int, int]) -> onnx.ModelProto:
    """For samples of `shape`, which are averaged down by `halvings` before they are resampled."""
    layout, graph = LAYOUTS[encoding], _Graph()
    planes, letters = _planes(graph, graph.add("Cast", SAMPLES_NAME, to=TensorProto.FLOAT), shape, layout)
    resampled = []
    for plane, down, across in planes:
        if (window := [max(2**halvings // down, 1), max(2**halvings // across, 1)]) != [1, 1]:
            plane = graph.add("AveragePool", plane, kernel_shape=window, strides=window)
        resampled.append(graph.add("GridSample", plane, GRID_NAME, padding_mode="border"))
    weights, bias = _to_bgr(letters)
    rounding = 0.5  # The cast to bytes truncates.
    colours = graph.add("Conv", graph.add("Concat", *resampled, axis=1), weights[..., None, None], bias + rounding)
    colours = graph.add("Transpose", graph.add("Clip", colours, np.float32(0), np.float32(255)), perm=[0, 2, 3, 1])
    outside = graph.add("Greater", graph.add("ReduceMax", graph.add("Abs", GRID_NAME), axes=[3]), np.float32(1))
    padded = graph.add("Where", outside, np.float32(PADDING_GREY), colours)
    graph.nodes.append(helper.make_node("Cast", [padded], [INPUT_NAME], to=TensorProto.UINT8))
    tensor, canvas = helper.make_tensor_value_info, (1, *canvas_size[::-1])
    inputs = [tensor(SAMPLES_NAME, TensorProto.UINT8, (1, *shape)), tensor(GRID_NAME, TensorProto.FLOAT, (*canvas, 2))]
    outputs = [tensor(INPUT_NAME, TensorProto.UINT8, (*canvas, 3))]
    whole = helper.make_graph(graph.nodes, "canvas", inputs, outputs, graph.constants)
    return helper.make_model(whole, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=IR_VERSION)


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def add(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """The name of the result. An input is a tensor's name or a constant."""
        names = [each if isinstance(each, str) else self._constant(np.asarray(each)) for each in inputs]
        result = f"{operator}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [result], **attributes))
        return result

    def channels(self, samples: str, rows: int, count: int, kept: list[int] | None = None) -> str:
        """Interleaved samples as (1, channels, rows, columns)."""
        planes = self.add("Transpose", self.add("Reshape", samples, [1, rows, -1, count]), perm=[0, 3, 1, 2])
        return self.add("Gather", planes, kept, axis=1) if kept else planes

    def _constant(self, value: np.ndarray) -> str:
        typed = value.astype(np.float32 if value.dtype.kind == "f" else np.int64)
        self.constants.append(numpy_helper.from_array(typed, f"constant{len(self.constants)}"))
        return self.constants[-1].name


def _planes(graph: _Graph, samples: str, shape: tuple[int, ...], layout: PixelLayout) -> tuple[list[Plane], str]:
    """With a letter for each of their channels."""
    rows, order = shape[0], layout.order
    if layout.kind == "interleaved":
        return [(graph.channels(samples, rows, len(order)), 1, 1)], order
    if layout.kind == "mosaic":
        padded = graph.add("Pad", graph.channels(samples, rows, 1), [0, 0, 1, 1] * 2, mode="reflect")
        phases = graph.add("Conv", padded, _demosaicing_weights(order), strides=[2, 2])
        return [(graph.add("DepthToSpace", phases, blocksize=2), 1, 1)], "bgr"
    if layout.kind == "packed":
        luma = graph.channels(samples, rows, 2, [order.index("y")])
        return [(luma, 1, 1), (graph.channels(samples, rows, 4, [order.index(each) for each in "uv"]), 1, 2)], "yuv"
    height = rows * 2 // 3
    luma, chroma = (graph.add("Slice", samples, [start], [end], [1]) for start, end in ((0, height), (height, rows)))
    return [(graph.channels(luma, height, 1), 1, 1), (graph.channels(chroma, height // 2, 2), 2, 2)], f"y{order}"


def _demosaicing_weights(order: str) -> np.ndarray:
    """For each pixel of a 2x2 cell and each colour: its own sample, or else the mean of those around it."""
    colours = np.tile(np.reshape(list(order), (2, 2)), (3, 3))[1:5, 1:5]
    weights = np.zeros((2, 2, 3, 4, 4))
    for row, column, channel in np.ndindex(2, 2, 3):
        reach = colours[row + 1, column + 1] != "bgr"[channel]
        near = np.s_[row + 1 - reach : row + 2 + reach, column + 1 - reach : column + 2 + reach]
        weights[row, column, channel][near] = colours[near] == "bgr"[channel]
    return (weights / weights.sum((3, 4), keepdims=True)).reshape(12, 1, 4, 4)


def _to_bgr(letters: str) -> tuple[np.ndarray, np.ndarray]:
    if "y" in letters:
        return BGR_FROM_YUV[:, ["yuv".index(each) for each in letters]], -BGR_FROM_YUV @ YUV_ZERO
    return np.array([[each in (colour, "m") for each in letters] for colour in "bgr"], float), np.zeros(3)
