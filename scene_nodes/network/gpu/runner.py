"""The network on a GPU, through TensorRT and pycuda."""

import atexit
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import onnx
from google.protobuf.message import DecodeError

from scene_nodes.errors import Refusal
from scene_nodes.network.contract import NetworkFailure, NetworkMaps, Shot
from scene_nodes.network.gpu.canvas_model import canvas_model
from scene_nodes.network.gpu.engine_builder import check_precision, specialised_model
from scene_nodes.network.gpu.engine_profile import EngineProfile
from scene_nodes.network.gpu.engines import Engines
from scene_nodes.network.gpu.stages import CanvasStage, Device, NetworkStage
from scene_nodes.network.model_file import check_metadata

MOST_STAGES = 64  # past this, cameras keep changing their size, and the old ones' buffers are let go


class TensorRtRunner:
    name = "tensorrt"

    def __init__(self, trt: Any, cuda: Any, path: Path, model: bytes, profile: EngineProfile, cameras: int = 1) -> None:
        """`trt` and `cuda` are the modules tensorrt and pycuda.driver, the second already initialised."""
        try:
            graph = onnx.load_from_string(model)
        except DecodeError as error:
            raise Refusal(f"{path} is not an ONNX model that can be loaded: {error}") from error
        check_metadata(path, {entry.key: entry.value for entry in graph.metadata_props})
        check_precision(path, graph, profile.precision)
        self.batch, self._model, self._precision = cameras, model, profile.precision
        self._device, self._gpu = Device(trt, cuda, None), cuda.Device(0)
        self._engines, self._lock = Engines(trt, self._gpu, profile), threading.Lock()
        self._context: Any = None
        self._stages: dict[tuple, Any] = {}
        atexit.register(self.close)

    @property
    def activity(self) -> str:
        return self._engines.activity

    def run(self, shots: Sequence[Shot], meanwhile: Callable[[], None] = lambda: None) -> list[NetworkMaps]:
        with self._lock:
            if len(self._stages) > MOST_STAGES:
                self._release()
            try:
                with self._current_context():
                    return self._run(shots, meanwhile)
            except (self._device.cuda.Error, NetworkFailure) as error:
                failure = str(error)
            # Many CUDA errors stick to their context, so the next frame starts from a new one.
            self._release()
            raise NetworkFailure(failure)

    def close(self) -> None:
        with self._lock:
            self._release()
        atexit.unregister(self.close)

    def _run(self, shots: Sequence[Shot], meanwhile: Callable[[], None]) -> list[NetworkMaps]:
        self._device.stream = self._device.stream or self._device.cuda.Stream()
        batches, places = defaultdict(list), {}
        for number, shot in enumerate(shots):
            batches[shot.view.canvas_size].append(number)
        try:
            for size, numbers in batches.items():
                network = self._network_stage(size, len(numbers))
                for slot, number in enumerate(numbers):
                    stage = self._canvas_stage(shots[number])
                    stage.start(shots[number], int(network.canvases) + slot * stage.canvas_bytes)
                    places[number] = network, slot
                network.start()
            meanwhile()
        except BaseException:
            with suppress(self._device.cuda.Error):  # the first error is the cause
                self._device.stream.synchronize()
            raise
        self._device.stream.synchronize()
        return [network.maps(slot) for _, (network, slot) in sorted(places.items())]

    def _network_stage(self, size: tuple[int, int], batch: int) -> NetworkStage:
        if (key := (size, batch)) not in self._stages:
            model = specialised_model(self._model, *size[::-1], self._precision, batched=self.batch > 1)
            engine = self._engines.load("network-{}x{}".format(*size), model, self.batch)
            self._stages[key] = NetworkStage(self._device, engine)
            self._stages[key].allocate((batch, *size[::-1], 3))
        return self._stages[key]

    def _canvas_stage(self, shot: Shot) -> CanvasStage:
        form = shot.samples.shape, shot.frame.encoding, shot.halvings, shot.view.canvas_size
        if (key := (shot.camera, *form)) not in self._stages:
            name = "canvas-{}x{}-{}".format(*shot.frame.size, shot.frame.encoding)
            self._stages[key] = CanvasStage(self._device, self._engines.load(name, canvas_model(*form)))
            self._stages[key].allocate(shot)
        return self._stages[key]

    @contextmanager
    def _current_context(self) -> Iterator[None]:
        """pycuda keeps a stack of contexts for each thread, so every call pushes its own."""
        if self._context is None:
            self._context = self._gpu.retain_primary_context()  # the one that TensorRT's CUDA runtime uses
        self._context.push()
        try:
            yield
        finally:
            self._device.cuda.Context.pop()

    def _release(self) -> None:
        if self._context is None:
            return
        with suppress(self._device.cuda.Error), self._current_context():
            self._drop_resources()
        self._drop_resources()  # a context that cannot be made current has lost them already
        with suppress(self._device.cuda.Error):
            self._context.detach()
        self._context = None

    def _drop_resources(self) -> None:
        while self._stages:
            self._stages.popitem()[1].release()
        self._engines.release()
        self._device.stream = None
