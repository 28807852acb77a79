"""Labelled people and cars, enlarged until the frame cuts them off: does each get one box, and a range that is safe?"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from benchmarks.tables import print_table
from scene_nodes import Frame, Pipeline, Settings
from scene_nodes.classes import ANY_VEHICLE, PEOPLE, PERSON_HEIGHT_M
from scene_nodes.geometry.boxes import boxes_of, clip_boxes, iou, share_inside
from scene_nodes.geometry.intrinsics import Intrinsics
from scene_nodes.geometry.mounting import Mounting
from scene_nodes.learning.labelled.example import Example
from scene_nodes.learning.labelled.objects import LabelledObject
from scene_nodes.learning.labelled.sets import read_examples

SIZE = np.array([640, 400])
LENS = Intrinsics.from_hfov(*SIZE.tolist(), 80)
HEIGHT_SHARES = {"person": (0.9, 1.8), "car": (0.7, 1.4)}  # of the frame
LEAST_HEIGHTS_PX, FAMILIES = {"person": 150, "car": 75}, {"person": PEOPLE, "car": ANY_VEHICLE}
MOST_HIDDEN, PART_SHARE, FARTHEST_SHARE, NEAREST_SHARE = 0.15, 0.7, 1.2, 0.6


class Case(NamedTuple):
    frame: Frame
    box: np.ndarray
    depth: float
    others: np.ndarray  # the boxes of all else that is labelled


def whole_objects(data: Path, split: str, kind: str) -> list[tuple[Example, LabelledObject]]:
    found = []
    for example in read_examples(data, (split,)):
        if example.object_source == ("people" if kind == "person" else "kitti"):
            boxes = boxes_of(example.objects)
            hidden = (share_inside(boxes, boxes) * (boxes[:, 3] > boxes[:, 3:])).sum(1)
            for each, share in zip(example.objects, hidden, strict=True):
                is_whole = not each.truncated and not each.occluded and share < MOST_HIDDEN
                if each.kinds == (kind,) and is_whole and each.box[3] - each.box[1] > LEAST_HEIGHTS_PX[kind]:
                    found.append((example, each))
    return found


def enlarged(objects: list[tuple[Example, LabelledObject]], count: int) -> Iterator[Case]:
    """A high camera loses the feet, and a low one the head. The camera's height is the one that fits the picture."""
    random = np.random.default_rng(0)
    while count:
        example, label = objects[random.integers(len(objects))]
        (x0, y0, x1, y1), image = label.box, example.read_image()
        height = SIZE[1] * random.uniform(*HEIGHT_SHARES[label.kinds[0]])
        zoom, margin = height / (y1 - y0), SIZE[1] * random.uniform(0.05, 0.3)
        top = zoom * y0 - margin if random.random() < 0.5 else zoom * y1 + margin / 2 - SIZE[1]
        corner = np.array([zoom * (x0 + x1) / 2 - SIZE[0] * random.uniform(0.25, 0.75), top])
        if corner.min() < 0 or (corner + SIZE > zoom * np.array(image.shape[1::-1])).any() or zoom * y0 < margin / 4:
            continue
        real_size = label.nearest_z / example.focal_px if example.focal_px else PERSON_HEIGHT_M / (y1 - y0)
        mounting = Mounting(real_size / zoom * (zoom * y1 - top - LENS.cy))
        picture = cv2.warpAffine(image, np.column_stack([zoom * np.eye(2), -corner]), SIZE, flags=cv2.INTER_CUBIC)
        labels = [label, *(each for each in example.objects if each is not label)]
        boxes = clip_boxes(zoom * boxes_of(labels) - np.tile(corner, 2), *SIZE)
        yield Case(Frame(picture, LENS, mounting=mounting), boxes[:1], real_size / zoom * LENS.fy, boxes[1:])
        count -= 1


def figures(pipeline: Pipeline, cases: Iterator[Case], kind: str) -> dict[str, float]:
    outcomes = []
    for case in cases:
        obstacles = [each for each in pipeline(case.frame).obstacles if each.class_name in FAMILIES[kind]]
        boxes, depths = boxes_of(obstacles), np.array([each.depth for each in obstacles])
        overlaps = iou(boxes, case.box)[:, 0]
        is_own = (share_inside(boxes, case.box)[:, 0] > PART_SHARE) | (overlaps > 0.5)
        is_own &= iou(boxes, case.others).max(1, initial=0) < np.maximum(overlaps, 0.4)
        share = depths[is_own].min(initial=np.inf) / case.depth
        outcomes.append(((overlaps > 0.5).any(), is_own.sum() > 1, share > FARTHEST_SHARE, share < NEAREST_SHARE))
    names = "boxed %", "several boxes %", "missed or too far %", "too near %"
    return dict(zip(names, 100 * np.mean(outcomes, 0), strict=True))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", default="test")
    parser.add_argument("--model", default="")
    parser.add_argument("--cases", type=int, default=60)
    arguments = parser.parse_args()
    pipeline = Pipeline(Settings(model=arguments.model), stills=True)
    cases = {kind: enlarged(whole_objects(arguments.data, arguments.split, kind), arguments.cases) for kind in FAMILIES}
    print_table("near", {kind: figures(pipeline, each, kind) for kind, each in cases.items()})
