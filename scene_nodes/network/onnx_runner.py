"""The network on a CPU, through ONNX Runtime."""

from collections.abc import Sequence
from pathlib import Path

import onnxruntime

from scene_nodes.errors import Refusal
from scene_nodes.network.contract import INPUT_NAME, NetworkMaps, outputs_among
from scene_nodes.network.model_file import check_metadata
from scene_nodes.network.runner import NetworkFailure, NetworkInput, Runner
from scene_nodes.support.cores import usable_cores

MOST_DEFAULT_THREADS = 4  # The layers are small, and the rest of the driving stack needs cores too.


class OnnxRunner(Runner[NetworkInput]):
    """The network takes every core, so it runs in `collect`. An input that is never collected costs nothing."""

    name = "onnxruntime"
    batch = 1  # On a CPU, a batch only makes the first camera wait.
    builds_for_each_size = False

    def __init__(self, path: Path, model: bytes, threads: int = 0) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads or min(usable_cores(), MOST_DEFAULT_THREADS)
        # Threads spin within a frame, and sleep between frames.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        options.log_severity_level = 3
        try:
            self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no narrower base class.
            raise Refusal(f"{path} is not an ONNX model that can be loaded: {error}") from error
        self.metadata = self._session.get_modelmeta().custom_metadata_map
        check_metadata(path, self.metadata)
        self._outputs = outputs_among([each.name for each in self._session.get_outputs()])

    def submit(self, inputs: Sequence[NetworkInput]) -> list[NetworkInput]:
        return list(inputs)

    def collect(self, ticket: NetworkInput) -> NetworkMaps:
        canvases = ticket.canvas[None]
        try:
            outputs = self._session.run(self._outputs, {INPUT_NAME: canvases})
        except Exception as error:
            raise NetworkFailure(str(error)) from error
        return NetworkMaps(*(output[0] for output in outputs))

    def close(self) -> None:
        """The session holds only memory."""
