"""The illuminant's error on Gehler-Shi, and what `white_balance` does for the network under coloured light."""

import argparse
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from benchmarks.tables import print_table
from datasets.gehler_shi import read_gehler_shi
from scene_nodes.camera.illuminant import GAMMA, IlluminantEstimator, encoded
from scene_nodes.frame import Frame
from scene_nodes.geometry.intrinsics import Intrinsics
from scene_nodes.learning.evaluation.metrics import angles_deg
from scene_nodes.learning.evaluation.results import SetResult
from scene_nodes.learning.labelled.sets import read_examples
from scene_nodes.network.backends import open_runner
from scene_nodes.pipeline import Pipeline
from scene_nodes.pipeline.prepare import ASSUMED_HFOV_DEG
from scene_nodes.settings import Settings

# Simulated cameras: the time of day, the light's BGR in linear terms, the exponent of the samples, and the setting.
CAMERAS = {
    "by day": ("daytime", (1, 1, 1), 1 / GAMMA, "true"),
    "by night": ("night", (1, 1, 1), 1 / GAMMA, "true"),
    "by day, tinted as by sodium lamps": ("daytime", (0.1, 0.45, 1), 1 / GAMMA, "true"),
    "by day, as a raw sensor gives it": ("daytime", (0.6, 1, 0.5), 1, "linear"),
}


def angles(repositories: Path) -> None:
    (pictures, lights), estimator = read_gehler_shi(repositories), IlluminantEstimator()
    estimates = {
        "none": np.ones_like(lights),
        "grey world": pictures.mean((1, 2)),
        "ours": np.array([estimator(encoded(picture)) ** GAMMA for picture in pictures]),
    }
    errors = {name: angles_deg(each, lights) for name, each in estimates.items()}
    print_table("estimate", {name: {"mean": each.mean(), "median": np.median(each)} for name, each in errors.items()})


def detection(wider: Path, model: str, count: int) -> None:
    runner, rows = open_runner(Settings(model=model)), defaultdict(dict)
    examples = read_examples(wider / "bdd100k_boxes", ("val",))
    for name, (time, light, exponent, mode) in CAMERAS.items():
        table = np.uint8(255 * (np.linspace(0, 1, 256)[:, None, None] ** GAMMA * light) ** exponent + 0.5)
        for label, setting in (("off", "false"), ("on", mode)):
            pipeline, result = Pipeline(Settings(white_balance=setting), runner, stills=True), SetResult()
            for example in [each for each in examples if each.tags["time"] == time][:count]:
                image = cv2.LUT(example.read_image(), table)
                result.add(example, pipeline(Frame(image, Intrinsics.from_hfov(*image.shape[1::-1], ASSUMED_HFOV_DEG))))
            figures = result.figures()
            rows[name] |= {f"{group}, {label}": figures[group]["ap50"] for group in ("vehicles", "people")}
            rows[name] |= {f"blind, {label}": figures["blind_frames"]}
    print_table("AP50 on val", rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", type=Path)
    parser.add_argument("wider", type=Path)
    parser.add_argument("--model", default="")
    parser.add_argument("--frames", type=int, default=100, help="The most for each row.")
    arguments = parser.parse_args()
    angles(arguments.repositories)
    detection(arguments.wider, arguments.model, arguments.frames)
