"""scene-nodes engine build and scene-nodes engine int8."""

import argparse
import json
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from scene_nodes.cli.options import (
    Commands,
    add_actions,
    add_command,
    add_input,
    add_settings,
    need_extra,
    positive_int,
    settings_from,
)
from scene_nodes.cli.overwriting import protect_inputs
from scene_nodes.errors import Refusal


def add_commands(commands: Commands) -> None:
    actions = add_actions(commands, "engine", "Manage TensorRT engines.")
    build = add_command(
        actions, "build", "Build and cache a camera's engines now, so that the node starts at once.", _build
    )
    build.add_argument(
        "--size", type=positive_int, nargs=2, required=True, metavar=("WIDTH", "HEIGHT"), help="Of the camera's images."
    )
    build.add_argument("--encoding", default="bgr8", help="Of the camera's images, or jpeg. Default: bgr8.")
    build.add_argument("--cameras", type=positive_int, default=1, help="How many cameras the node serves. Default: 1.")
    add_settings(build, ("calibration", "rectified", "model", "engine_profile", "pixel_budget"))
    int8 = add_command(
        actions, "int8", "Calibrate an INT8 model on a recording, and compare it with its source.", _int8
    )
    add_input(int8)
    int8.add_argument("--out", type=Path, required=True, metavar="FILE", help="The ONNX file to write.")
    add_settings(int8, ("model", "pixel_budget"))


def _build(arguments: argparse.Namespace) -> None:
    from scene_nodes.camera.encodings import decode_message
    from scene_nodes.camera.limits import check_image_size
    from scene_nodes.camera.overrides import CameraOverrides
    from scene_nodes.frame import Frame
    from scene_nodes.network.backends import open_runner
    from scene_nodes.network.gpu.engine_cache import cache_folder
    from scene_nodes.network.runner import NetworkFailure
    from scene_nodes.pipeline.overview import Overview
    from scene_nodes.pipeline.prepare import ASSUMED_HFOV_DEG, Preparer

    # Without distortion the canvas depends on the image's shape alone, so any focal length will do.
    hfov_deg = None if arguments.calibration else ASSUMED_HFOV_DEG
    settings = replace(settings_from(arguments), backend="tensorrt", hfov_deg=hfov_deg)
    check_image_size(*arguments.size)
    pixels, size, encoding = decode_message(_blank_message(arguments.encoding, *arguments.size), settings.pixel_budget)
    frame = Frame(pixels, full_size=size, encoding=encoding)
    prepared = Preparer(settings).prepare(frame, CameraOverrides(settings).intrinsics(frame))
    with closing(open_runner(settings, arguments.cameras)) as runner:
        try:
            runner.run([prepared])
            Overview().prepare(runner, prepared)
        except NetworkFailure as failure:
            raise Refusal(str(failure)) from failure
    print("the engines for a {}x{} canvas run, and are cached in {}".format(*prepared.view.canvas_size, cache_folder()))


def _blank_message(encoding: str, width: int, height: int) -> argparse.Namespace:
    import cv2
    import numpy as np

    from scene_nodes.camera.colour import samples_shape
    from scene_nodes.camera.encodings import ENCODINGS

    if encoding == "jpeg":
        return argparse.Namespace(format="jpeg", data=cv2.imencode(".jpg", np.zeros((height, width, 3), np.uint8))[1])
    name = encoding.lower()
    rows, _, channels = samples_shape(width, height, ENCODINGS.get(name, "bgr8"))  # Decoding refuses an unknown name.
    step = width * channels * (2 if name.endswith("16") else 1)
    data = np.full((3 * height if name == "nv24" else rows) * step, 128, np.uint8)
    return argparse.Namespace(encoding=encoding, width=width, height=height, step=step, is_bigendian=0, data=data)


def _int8(arguments: argparse.Namespace) -> None:
    need_extra("gpu", "onnx")
    from scene_nodes.network.model_file import model_path
    from scene_nodes.replay.sources import open_source
    from scene_nodes.support.plain import plain
    from scene_nodes.tuning.int8_model import calibrate_and_compare

    settings = settings_from(arguments)
    arguments.model = model_path(settings.model)
    protect_inputs(arguments, [arguments.out])
    source = open_source(arguments.input, arguments.topic, settings, settings.pixel_budget)
    print(json.dumps(plain(calibrate_and_compare(source, settings, arguments.out))))
