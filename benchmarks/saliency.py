"""Each saliency map on ECSSD, and whether the fused one finds lost cargo that the network misses."""

import argparse
from collections import Counter, defaultdict
from pathlib import Path

import cv2
import numpy as np

from benchmarks.tables import print_table
from scene_nodes.frame import Frame
from scene_nodes.geometry.boxes import iou
from scene_nodes.geometry.intrinsics import Intrinsics
from scene_nodes.learning.evaluation.faults import LEAST_CARGO_PX, LEAST_IOU, cargo_noticed, is_ground
from scene_nodes.learning.labelled.sets import read_examples
from scene_nodes.learning.saliency.measures import as_levels, measure
from scene_nodes.pipeline import Pipeline
from scene_nodes.pipeline.prepare import ASSUMED_HFOV_DEG
from scene_nodes.saliency.fusion import INPUTS, Fusion, input_maps
from scene_nodes.saliency.network import SaliencyNetwork, resized
from scene_nodes.settings import Settings


def objects(wider: Path, split: str) -> None:
    """Scored at each picture's own size."""
    network, fusion, found, masks = SaliencyNetwork(), Fusion(), defaultdict(list), []
    for example in read_examples(wider / "ecssd", (split,)):
        image = example.read_image()
        inputs = input_maps(image, network(image))
        for name, chances in (*zip(INPUTS, inputs, strict=True), ("fused", fusion(inputs))):
            found[name].append(as_levels(resized(chances, image.shape[1::-1])))
        masks.append(example.read_labels() == 1)
    figures = {name: measure(maps, masks)._asdict() for name, maps in found.items()}
    print_table("map", {name: {key: f"{value:.4f}" for key, value in row.items()} for name, row in figures.items()})


def lost_cargo(wider: Path, model: str) -> None:
    """Cargo is tiny in a whole frame, so the map is made of the middle half of the ground that the network sees."""
    network, fusion, counts = SaliencyNetwork(), Fusion(), Counter()
    pipeline = Pipeline(Settings(model=model), stills=True)
    for example in read_examples(wider / "lost_and_found", ("test",)):
        image, labels = example.read_image(), example.read_labels()
        scene = pipeline(Frame(image, Intrinsics.from_hfov(*image.shape[1::-1], ASSUMED_HFOV_DEG)))
        classes, salient = scene.class_mask(), np.zeros(labels.shape, bool)
        left, top, width, height = cv2.boundingRect(is_ground(classes).astype(np.uint8))
        if min(width, height) > LEAST_CARGO_PX:
            ahead = np.s_[top : top + height, left + width // 4 : left + width - width // 4]
            part = image[ahead]
            salient[ahead] = resized(fusion(input_maps(part, network(part))), part.shape[1::-1]) > 0.5
        blobs = _tall_parts(salient)
        is_match = iou(_tall_parts(labels == 1), blobs) > LEAST_IOU
        is_noticed = np.array(cargo_noticed(scene.obstacles, classes, labels == 1), bool)
        others = blobs[~is_match.any(0)].astype(int)
        counts["pieces"] += len(is_noticed)
        counts["noticed by the network"] += int(is_noticed.sum())
        counts["salient"] += int(is_match.any(1).sum())
        counts["salient only"] += int((is_match.any(1) & ~is_noticed).sum())
        counts["frames with a false blob on the ground"] += any(
            (is_ground(classes[y0:y1, x0:x1]) & (labels[y0:y1, x0:x1] == 0))[salient[y0:y1, x0:x1]].mean() > 0.5
            for x0, y0, x1, y1 in others
        )
    print_table("model", {model or "fast": counts})


def _tall_parts(mask: np.ndarray) -> np.ndarray:
    """Their boxes, in the order that `cargo_noticed` takes them."""
    parts = cv2.connectedComponentsWithStats(mask.astype(np.uint8))[2][1:, :4].astype(float)
    parts = parts[parts[:, 3] >= LEAST_CARGO_PX]
    return np.hstack([parts[:, :2], parts[:, :2] + parts[:, 2:]])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wider", type=Path)
    parser.add_argument("--split", default="test", help="ECSSD's.")
    parser.add_argument("--model", default="")
    arguments = parser.parse_args()
    objects(arguments.wider, arguments.split)
    lost_cargo(arguments.wider, arguments.model)
