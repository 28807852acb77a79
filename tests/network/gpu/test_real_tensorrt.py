import importlib
import json
import sys
from contextlib import closing
from dataclasses import replace

import onnx
import pytest

from scene_nodes.camera.colour import samples_shape
from scene_nodes.errors import Refusal
from scene_nodes.network.backends import gpu_modules
from scene_nodes.network.gpu.canvas_model import canvas_model
from scene_nodes.network.gpu.engine_builder import build_engine, input_shapes, specialised_model
from scene_nodes.network.gpu.engine_profile import EngineProfile, read_engine_profile
from scene_nodes.network.gpu.runner import TensorRtRunner
from scene_nodes.network.model_file import read_model
from scene_nodes.network.reference import REFERENCE_CANVAS
from scene_nodes.network.runner import NetworkFailure
from tests.builders import ROOT, cli, write_kitti_folder
from tests.network.agreement import assert_same_maps


@pytest.fixture(scope="module")
def trt():
    """TensorRT for RTX builds engines with no GPU."""
    return pytest.importorskip("tensorrt_rtx", reason="tensorrt_rtx is not installed")


def built(trt, model, shapes=None):
    return build_engine(trt, trt.Logger(trt.Logger.INTERNAL_ERROR), model, EngineProfile(), shapes)


@pytest.mark.parametrize(
    ("cameras", "size", "precision"), [(1, (1280, 384), "fp16"), (4, (576, 832), "fp16"), (1, (896, 512), "fp32")]
)
def test_the_shipped_model_builds_for_a_camera_and_its_reference(trt, cameras, size, precision):
    model, shapes = read_model("")[1], input_shapes(cameras, size, REFERENCE_CANVAS)
    assert len(built(trt, specialised_model(model, shapes, precision), shapes)) / len(model) > 0.4


def test_strong_builds_in_half_precision(trt, strong_file):
    model, shapes = strong_file.read_bytes(), input_shapes(1, (896, 512), REFERENCE_CANVAS)
    assert 0.4 < len(built(trt, specialised_model(model, shapes, "fp16"), shapes)) / len(model) < 0.8


@pytest.mark.parametrize("encoding", ["rgba8", "mono8", "bayer_grbg8", "uyvy", "nv21"])
def test_a_canvas_engine_builds(trt, encoding):
    assert built(trt, canvas_model(samples_shape(1920, 1080, encoding), encoding, 1, (896, 512)))


def test_an_int8_model_stays_close_to_its_source_and_builds(trt, frames, tmp_path, capsys):
    drive = write_kitti_folder(tmp_path / "drive", frames[::3])
    assert cli("engine", "int8", drive, "--out", tmp_path / "int8.onnx", "--pixel-budget", 200_000) == 0
    figures = json.loads(capsys.readouterr().out)
    assert figures["same_class"] > 0.95 and 0 < figures["depth_change"] < 0.05
    shapes = input_shapes(1, (1280, 384), REFERENCE_CANVAS)
    for precision in ("int8", "fp16"):
        assert built(trt, specialised_model((tmp_path / "int8.onnx").read_bytes(), shapes, precision), shapes)


def test_tensorrt_sees_the_contracts_shapes_and_types(trt):
    logger = trt.Logger(trt.Logger.ERROR)
    builder = trt.Builder(logger)
    network = builder.create_network(0)
    parser = trt.OnnxParser(network, logger)
    assert parser.parse(specialised_model(read_model("")[1], input_shapes(1, (256, 128)), "fp16").SerializeToString())
    tensors = [network.get_input(0), *map(network.get_output, range(network.num_outputs))]
    assert {each.name: (tuple(each.shape), each.dtype) for each in tensors} == {
        "image": ((1, 128, 256, 3), trt.uint8),
        "classes": ((1, 32, 64), trt.uint8),
        "real_size": ((1, 2, 16, 32), trt.float32),
        "objects": ((1, 20, 16, 32), trt.float32),
        "signals": ((1, 6, 16, 32), trt.float32),
        "seen": ((1, 3, 16, 32), trt.float32),
    }


def test_a_model_that_cannot_be_parsed_names_its_operator(trt):
    model = onnx.load_from_string(read_model("")[1])
    next(node for node in model.graph.node if node.op_type == "Relu").op_type = "NoSuchOperator"
    with pytest.raises(NetworkFailure, match="NoSuchOperator"):
        built(trt, model)


def test_each_kind_of_device_has_a_profile():
    profiles = [read_engine_profile(str(path)) for path in (ROOT / "engines").glob("*.yaml")]
    assert sorted(each.precision for each in profiles) == ["fp16"] * 5 + ["int8"]


@pytest.mark.parametrize("module", ["tensorrt", "tensorrt_rtx"])
def test_on_a_gpu_both_runners_agree(module, runner, shots, monkeypatch):
    try:
        importlib.import_module("pycuda.driver")
        monkeypatch.setitem(sys.modules, "tensorrt", importlib.import_module(module))
        modules = gpu_modules()
    except (ImportError, Refusal) as error:
        pytest.skip(f"no GPU with {module}: {error}")
    with closing(TensorRtRunner(*modules, *read_model(""), EngineProfile(), cameras=2)) as on_gpu:
        for shot in shots * 2:
            assert_same_maps(on_gpu.run([shot]), runner.run([shot]))
        pair = [shots[0], replace(shots[1], camera=1)]
        assert_same_maps(on_gpu.run(pair), runner.run(pair))
