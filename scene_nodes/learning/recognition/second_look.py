"""Train the second look on HOG's own hits, right and wrong.

python -m scene_nodes.learning.recognition.second_look DATA...
"""

import sys
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from tqdm import tqdm

from scene_nodes.classes import PEOPLE
from scene_nodes.geometry.boxes import boxes_of, iou, share_inside
from scene_nodes.learning.labelled.example import Example
from scene_nodes.learning.labelled.sets import read_examples
from scene_nodes.learning.recognition.classifier import FORMAT, as_onnx, train_classifier
from scene_nodes.people.detector import PeopleDetector
from scene_nodes.people.gate import read_gate
from scene_nodes.people.second_look import LEAST_CHANCE, PATCH, PERSON, SHIPPED_CLASSIFIER
from scene_nodes.people.windows import person_boxes
from scene_nodes.recognition.classifier import normalised

STEPS, MOST_FRAMES = 2000, 4500
LEAST_HEIGHT_PX = 56
SCALES = (0.9, 1.5)  # each frame is searched at its own, since other cameras show the same things larger
RIGHT_IOU, WRONG_SHARE = 0.45, 0.15


class Patches(NamedTuple):
    false_alarms: np.ndarray
    hits: np.ndarray
    labelled: np.ndarray  # people, whether or not HOG found them


def mine(examples: list[Example], random: np.random.Generator) -> Patches:
    examples = [each for each in examples if each.object_source in ("boxes", "people") and "person" in each.boxed_kinds]
    chosen = random.permutation(len(examples))[:MOST_FRAMES]
    detector, found = PeopleDetector(read_gate("image_fast")), Patches([], [], [])  # type: ignore[arg-type]
    for example in (examples[index] for index in tqdm(chosen, "mining", disable=None)):
        image, scale = example.read_image(), random.choice(np.linspace(*SCALES, 3))
        boxes = detector.detect(cv2.resize(image, None, fx=scale, fy=scale)).boxes / scale
        labels = example.objects or []
        people = boxes_of(each for each in labels if set(each.kinds) & set(PEOPLE))
        maybe = np.vstack([people, boxes_of(each for each in labels if not each.kinds)])
        is_wrong = np.maximum(share_inside(boxes, maybe), share_inside(maybe, boxes).T).max(1, initial=0) < WRONG_SHARE
        is_right = iou(boxes, person_boxes(people, 1.0)).max(1, initial=0) > RIGHT_IOU
        widths, heights = (people[:, 2:] - people[:, :2]).T
        whole = people[(heights > LEAST_HEIGHT_PX) & (widths > 0.25 * heights) & (widths < 0.7 * heights)]
        # A set of people alone leaves some out, so none of its false alarms is sure.
        sorted_boxes = boxes[is_wrong & example.boxes_every_road_user], boxes[is_right], whole
        for patches, each in zip(found, sorted_boxes, strict=True):
            patches += [PATCH.cut(image, box) for box in each]
    return Patches(*(np.array(each, np.uint8).reshape(-1, PATCH.height, PATCH.width, 3) for each in found))


def main(roots: list[Path]) -> None:
    random = np.random.default_rng(0)
    train, val = (
        mine([each for root in roots for each in read_examples(root, (split,))], random) for split in ("train", "val")
    )
    classifier = train_classifier([train.false_alarms, np.vstack([train.hits, train.labelled])], STEPS, mirrored=True)
    SHIPPED_CLASSIFIER.write_bytes(as_onnx(classifier, PATCH.width, PATCH.height, FORMAT))
    for name, patches in val._asdict().items():
        with torch.no_grad():
            confirmed = classifier(torch.from_numpy(normalised(patches)))[:, PERSON] > LEAST_CHANCE
        print(f"val {name}: {int(confirmed.sum())} of {len(patches)} confirmed")


if __name__ == "__main__":
    main([Path(each) for each in sys.argv[1:]])
