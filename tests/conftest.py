import itertools
import os

import pytest
from hypothesis import settings as hypothesis_settings

from scene_nodes.demo.drive import drive
from scene_nodes.errors import Refusal
from scene_nodes.network.backends import open_runner
from scene_nodes.network.dinov2_weights import dinov2_weights
from scene_nodes.settings import Settings

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def one_network_thread_for_each_worker():
    """With a worker on each core, a second thread would only spin."""
    with pytest.MonkeyPatch.context() as patch:
        if "PYTEST_XDIST_WORKER" in os.environ:
            patch.setattr("scene_nodes.network.onnx_runner.MOST_DEFAULT_THREADS", 1)
        yield


@pytest.fixture(autouse=True)
def private_engine_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SCENE_NODES_ENGINES", str(tmp_path / "engines"))


@pytest.fixture(scope="session")
def runner():
    return open_runner(Settings(backend="onnxruntime"))


@pytest.fixture(scope="session")
def dinov2_file():
    try:
        return dinov2_weights()
    except Refusal as error:
        pytest.skip(f"DINOv2 cannot be had here: {error}")


@pytest.fixture(scope="session")
def demo():
    """The first frames of the demo drive, each with its truth."""
    return list(itertools.islice(drive(), 25))


@pytest.fixture(scope="session")
def frames(demo):
    return [frame for frame, _ in demo]
