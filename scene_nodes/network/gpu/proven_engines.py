"""Engines that have shown, on this device, that they give the right answer."""

import logging
from typing import Any

import numpy as np

from scene_nodes.network.gpu.canvas_model import canvas_model
from scene_nodes.network.gpu.engine_builder import input_shapes, specialised_model
from scene_nodes.network.gpu.engines import Engines
from scene_nodes.network.gpu.proof import canvas_fault, maps_fault, with_test_pattern
from scene_nodes.network.gpu.stages import CanvasStage, Device, NetworkStage
from scene_nodes.network.reference import REFERENCE_CANVAS, Reference
from scene_nodes.network.runner import NetworkFailure, NetworkInput

SAFER_AND_SAFER = ("int8", "fp16", "fp32")

log = logging.getLogger(__name__)


class WrongEngine(NetworkFailure):
    """No engine for a camera gives the right answer. The GPU itself still works, and so may other cameras."""


class ProvenEngines:
    """An engine is proven whenever it is loaded, cached or not. Use this only with the CUDA context current."""

    def __init__(
        self, device: Device, engines: Engines, model: bytes, reference: Reference | None, precision: str, batch: int
    ) -> None:
        self._device, self._engines, self._model, self._reference = device, engines, model, reference
        self._precisions, self._batch = SAFER_AND_SAFER[SAFER_AND_SAFER.index(precision) :], batch
        self._proven: dict[tuple, Any] = {}
        self._faults: dict[tuple, str] = {}  # A wrong engine stays wrong, so it is tried only once.

    def network(self, size: tuple[int, int]) -> Any:
        """The engine for canvases of `size`, in the first precision that reproduces the reference."""
        for precision in self._precisions:
            key, name = (size, precision), "network-{}x{}-{}".format(*size, precision)
            if key not in self._proven and key not in self._faults:
                # The engine is tuned for `size`, and also takes the reference's canvas, so that the proof is exact.
                shapes = input_shapes(self._batch, size, *([REFERENCE_CANVAS] if self._reference else []))
                engine = self._engines.load(name, specialised_model(self._model, shapes, precision), shapes)
                self._judge(key, name, engine, self._network_fault(engine))
            if key in self._proven:
                return self._proven[key]
        raise WrongEngine(self._faults[key])

    def canvas(self, source: NetworkInput) -> Any:
        """The engine that makes this camera's canvas. It is in FP32 already, so there is no safer one."""
        key = source.samples.shape, source.frame.encoding, source.halvings, source.view.canvas_size
        if key not in self._proven and key not in self._faults:
            name = "canvas-{}x{}-{}".format(*source.frame.size, source.frame.encoding)
            engine, pattern = self._engines.load(name, canvas_model(*key)), with_test_pattern(source)
            with CanvasStage(self._device, engine) as stage:
                self._judge(key, name, engine, canvas_fault(stage.run_once(pattern), pattern.canvas))
        if key in self._faults:
            raise WrongEngine(self._faults[key])
        return self._proven[key]

    def release(self) -> None:
        self._proven.clear()
        self._engines.release()

    def _network_fault(self, engine: Any) -> str:
        """An INT8 model keeps its rounded weights in a safer precision, so it keeps INT8's limits too."""
        if self._reference is None:
            return ""
        with NetworkStage(self._device, engine) as stage:
            results = stage.run_once(np.stack([self._reference.canvas()] * self._batch))
        return max(maps_fault(maps, self._reference, self._precisions[0]) for maps in results)

    def _judge(self, key: tuple, name: str, engine: Any, fault: str) -> None:
        if fault:
            self._faults[key] = f"the engine {name} is wrong on this device: {fault}"
            log.warning("%s. It will not be used", self._faults[key])
            self._engines.unload(engine)
        else:
            self._proven[key] = engine
            log.info("using the engine %s", name)
