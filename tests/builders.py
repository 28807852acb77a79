"""Builders that several test files share."""

import json
import math
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from scene_nodes.camera.view import View
from scene_nodes.cli.main import main
from scene_nodes.geometry.intrinsics import Intrinsics
from scene_nodes.geometry.transforms import Transforms
from scene_nodes.messages import basics, camera
from scene_nodes.messages.recorded import message_from
from scene_nodes.network.contract import PADDING_GREY, SIDE_MULTIPLE
from scene_nodes.network.runner import NetworkInput, Runner
from scene_nodes.pipeline.overview import OVERVIEW_PIXELS
from scene_nodes.scene import Obstacle

ROOT = Path(__file__).parents[1]
DATA = ROOT.parent / "shared" / "data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the real data in ../shared/data is absent")
LENSES = {
    model: Intrinsics(1024, 480, 700, 690, 520, 235, model, distortion)
    for model, distortion in {
        "none": (),
        "plumb_bob": (-0.25, 0.06, 0.001, -0.001, 0),
        "rational_polynomial": (0.3, 0.02, 0, 0, 0, 0.55, 0.05, 0),
        "equidistant": (-0.02, 0.004, 0, 0),
    }.items()
}


def cli(*arguments):
    return main([str(each) for each in arguments])


def read_records(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def car_ahead(scene):
    return min(scene.obstacles, key=lambda each: abs(each.position[0]) + each.depth / 20)


def write_kitti_folder(folder, frames, sightings=None):
    """Lossless, so that the folder gives the same result as the frames."""
    for part in ("image_2", "calib", *(["label_2"] if sightings else [])):
        (folder / part).mkdir(parents=True)
    for number, frame in enumerate(frames):
        cv2.imwrite(str(folder / "image_2" / f"{number:06}.png"), frame.image)
        k = frame.intrinsics
        (folder / "calib" / f"{number:06}.txt").write_text(f"P2: {k.fx} 0 {k.cx} 0 0 {k.fy} {k.cy} 0 0 0 1 0\n")
        if sightings:
            (folder / "label_2" / f"{number:06}.txt").write_text("".join(map(_kitti_row, sightings[number])))
    (folder / "timestamps.txt").write_text("".join(f"{frame.stamp:.6f}\n" for frame in frames))
    return folder


def _kitti_row(seen):
    length, width, height = seen.actor.size
    x, y, z = seen.position
    kind = "Car" if seen.actor.class_name == "car" else "Pedestrian"
    numbers = (seen.alpha, *seen.box, height, width, length, x, y + height / 2, z, -1.5708 - seen.actor.heading)
    return f"{kind} 0 {0 if seen.visible > 0.7 else 2} {' '.join(f'{each:.3f}' for each in numbers)}\n"


def obstacle_at(ahead, left=0.0, *, class_name="car", score=0.9, size=(4.0, 1.8, 1.5), **changes):
    """As a level camera with a focal length of 700 px would report it, with its near face `ahead` metres away."""
    length, width, height = size
    u, v, scale = 600 - 700 * left / ahead, 200 + 700 * 1.5 / ahead, 700 / ahead
    fields = {
        "box": (u - scale * width / 2, v - scale * height, u + scale * width / 2, v),
        "depth": ahead,
        "range": (ahead**2 + max(abs(left) - width / 2, 0) ** 2) ** 0.5,
        "range_sigma": 0.06 * ahead,
        "position": (-left, 1.5 - height / 2, ahead + length / 2),
        "yaw": 0.0,
        "sources": ("network",),
    }
    return Obstacle(class_name, score, size=size, **{**fields, **changes})


def shot_of(frame, pixel_budget=150_000, camera=0):
    return NetworkInput(frame, View(frame.intrinsics, pixel_budget, SIDE_MULTIPLE, PADDING_GREY), camera)


def is_coarse(source):
    """Whether the network's input is that of the second look, at large things."""
    return math.prod(source.view.canvas_size) <= OVERVIEW_PIXELS


def through_lens(frame, lens):
    """The frame as a camera with `lens` would have seen it."""
    pixels = np.stack(np.meshgrid(np.arange(lens.width), np.arange(lens.height)), -1).reshape(-1, 2)
    lookup = frame.intrinsics.project(lens.rays(pixels)).reshape(lens.height, lens.width, 2).astype(np.float32)
    return replace(frame, image=cv2.remap(frame.image, lookup, None, cv2.INTER_LINEAR), intrinsics=lens)


def tf_fields(parent, child, position=(0, 0, 0), rotation=None, seconds=0.0):
    """A TFMessage of one link. `rotation` is a matrix."""
    quaternion = Rotation.from_matrix(np.eye(3) if rotation is None else rotation).as_quat()
    transform = {"translation": basics.vector(position), "rotation": basics.vector(quaternion)}
    link = {"header": basics.header(round(seconds * 1e9), parent), "child_frame_id": child, "transform": transform}
    return {"transforms": [link]}


def tree_of(*links, static=True):
    transforms = Transforms()
    for fields in links:
        transforms.update(message_from(camera.TF_TYPE, fields), static)
    return transforms


def turn(axis, angle):
    return Rotation.from_euler(axis, angle).as_matrix()


class Altered(Runner):
    """The real runner, with its maps changed in place, or exchanged for those that `change` returns."""

    def __init__(self, runner, change):
        self._runner, self._change = runner, change

    def submit(self, inputs):
        return self._runner.submit(inputs)

    def collect(self, ticket):
        return self._change(maps := self._runner.collect(ticket)) or maps

    def close(self):
        self._runner.close()
