"""The shipped gates beside dense HOG, how their cost grows, and what HOG adds to the network."""

import argparse
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

from benchmarks.people_scoring import Sequence, opencv_dense, people_command
from benchmarks.tables import print_table
from scene_nodes.frame import Frame
from scene_nodes.geometry.intrinsics import Intrinsics
from scene_nodes.learning.evaluation.matching import RULES, match_obstacles
from scene_nodes.learning.evaluation.sets import FOCAL_WHERE_UNKNOWN
from scene_nodes.learning.labelled.sets import read_examples
from scene_nodes.people.windows import windows_of
from scene_nodes.pipeline import Pipeline

TIMED_FRAMES = 8
REFERENCE = "OpenCV, dense"


def gates(sequence: Sequence, only: list[str] | None = None) -> None:
    detectors = {REFERENCE: opencv_dense()}
    detectors |= {f"`{name}`": people_command(name) for name in only or ("none", "image", "image_fast", "scene")}
    detectors |= {} if only else {"`scene`, people erased": people_command("scene", erased=True)}
    scores = sequence.score_in_turn(detectors)
    print_table("cascade", {name: score.beside(scores[REFERENCE]) for name, score in scores.items()})


def growth(sequence: Sequence, crowd: list[np.ndarray]) -> None:
    street = sequence.images[:: len(sequence.images) // TIMED_FRAMES]
    inputs = {
        "a street": street,
        "the street at 1080p": [cv2.resize(image[60:420], (1920, 1080)) for image in street],
        "a crowd": crowd,
        "the crowd tiled to 1080p": [np.tile(image, (3, 3, 1))[:1080, :1920].copy() for image in crowd],
    }
    rows = {}
    for name, images in inputs.items():
        size = images[0].shape[1::-1]
        rows[name] = {"size": "{}x{}".format(*size), "windows": len(windows_of(*size))}
        for label, detect in (
            ("OpenCV", opencv_dense()),
            ("`image`", people_command("image")),
            ("`scene`", people_command("scene")),
        ):
            rows[name][f"{label} ms"] = float(np.mean([detect(image)[2] for image in (images[0], *images)][1:]))
    print_table("input", rows)


def added_by_hog(data: Path, split: str) -> None:
    pipeline, rows = Pipeline(stills=True), {}
    for example in read_examples(data / "people", (split,)) + read_examples(data / "range" / "kitti_object", (split,)):
        image, counts = example.read_image(), rows.setdefault(example.set_name, Counter())
        scene = pipeline(
            Frame(image, example.intrinsics or Intrinsics.from_focal(*image.shape[1::-1], FOCAL_WHERE_UNKNOWN))
        )
        own, both = (
            match_obstacles(obstacles, example.objects or [], "people", RULES[example.object_source])[1]
            for obstacles in ([each for each in scene.obstacles if "network" in each.sources], scene.obstacles)
        )
        counts["frames"] += 1
        counts["labelled people"] += own.labels
        counts["found by the network"] += len(own.right)
        counts["HOG adds"] += len(both.right) - len(own.right)
        counts["the network's false alarms"] += len(own.wrong)
        counts["HOG adds false"] += len(both.wrong) - len(own.wrong)
    print_table("set", rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", default="test")
    parser.add_argument("--only", nargs="+", metavar="CASCADE", help="Score these beside OpenCV, and nothing else.")
    arguments = parser.parse_args()
    gates(chosen := Sequence(arguments.data, arguments.split), arguments.only)
    if not arguments.only:
        crowded = read_examples(arguments.data / "people" / "tud-stadtmitte", ("train",))[:TIMED_FRAMES]
        growth(chosen, [example.read_image() for example in crowded])
        added_by_hog(arguments.data, arguments.split)
