"""ONNX Runtime's quantiser, from a model to a model."""

import logging
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
from onnxruntime import quantization

# These give pixels, metres and near ties between classes, so they stay in floats.
FLOAT_LAYERS = ("/cues/", "/bins/", "/object_features", "/classify.1/")
TRUNK = ("/backbone/", "/decoder/", "/seen/", "/segmenter/")  # the last is all in a model of format 1


class _Feeds(quantization.CalibrationDataReader):
    def __init__(self, name: str, inputs: Iterable[np.ndarray]) -> None:
        self._name, self._left = name, iter(inputs)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(({self._name: each} for each in self._left), None)


def trunk_nodes(model: onnx.ModelProto, *operators: str) -> list[onnx.NodeProto]:
    return [
        node
        for node in model.graph.node
        if node.op_type in operators
        and node.name.startswith(TRUNK)
        and not any(layer in node.name for layer in FLOAT_LAYERS)
    ]


def quantised(
    model: onnx.ModelProto,
    nodes: list[onnx.NodeProto],
    inputs: Iterable[np.ndarray],
    extra: dict[str, Any],
    **options: Any,
) -> onnx.ModelProto:
    """With Q/DQ pairs around `nodes`. A tensor's range is the mean of its ranges over `inputs`."""
    quantise = partial(
        quantization.quantize_static,
        calibration_data_reader=_Feeds(model.graph.input[0].name, inputs),
        nodes_to_quantize=[node.name for node in nodes],
        extra_options={"CalibMovingAverage": True, **extra},
        **options,
    )
    return _through_files(model, quantise)


def dynamically_quantised(model: onnx.ModelProto, operator: str) -> onnx.ModelProto:
    """The weights of `operator` are in 7 bits, and each activation's range is measured as the model runs."""
    return _through_files(
        model, partial(quantization.quantize_dynamic, op_types_to_quantize=[operator], reduce_range=True)
    )


def _through_files(model: onnx.ModelProto, quantise: Callable[..., None]) -> onnx.ModelProto:
    with TemporaryDirectory() as folder:
        plain, result = Path(folder, "plain.onnx"), Path(folder, "int8.onnx")
        onnx.save(model, plain)
        logging.disable(logging.WARNING)  # it advises steps that the export has already taken
        try:
            quantise(plain, result, per_channel=True)
        finally:
            logging.disable(logging.NOTSET)
        return onnx.load(result)
