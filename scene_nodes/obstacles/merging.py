"""Detections that are one obstacle: a rider and their bicycle, and a person whom both detectors saw."""

import math
from dataclasses import replace

import numpy as np

from scene_nodes.classes import CLASS_ID, PEOPLE, PERSON_HEIGHT_M, TWO_WHEELERS
from scene_nodes.geometry.boxes import iou, seated_on, share_inside
from scene_nodes.obstacles.detections import Detections, class_regions

PERSON_SIZE = (0.6, 0.6, PERSON_HEIGHT_M)
PERSON_LOG_SIGMA = 0.16  # People's heights vary, and HOG's scales come in steps.
SAME_PERSON_IOU = 0.3
SAME_PERSON_SHARE = 0.7
SAME_LOG_DISTANCE = 0.4  # It is loose, because half of a rider is ranged poorly.


def merge_riders(found: Detections) -> Detections:
    """The network should give one box for both. Where it gives two, the nearer distance is kept."""
    names = found.class_names.tolist()
    if "rider" not in names or set(names).isdisjoint(TWO_WHEELERS):
        return found
    people, mounts = (np.flatnonzero([name in kinds for name in names]) for kinds in (("rider",), TWO_WHEELERS))
    beneath = share_inside(found.boxes[mounts], found.boxes[people]).T > SAME_PERSON_SHARE
    together = seated_on(found.boxes[people], found.boxes[mounts]) | beneath
    together &= np.abs(found.log_real_size[people, None] - found.log_real_size[mounts]) < SAME_LOG_DISTANCE
    merged, kept = found[np.arange(len(found))], np.ones(len(found), bool)
    for rider, mount in zip(people[together.nonzero()[0]], mounts[together.nonzero()[1]], strict=True):
        if kept[mount]:
            pair, kept[mount] = merged.boxes[[rider, mount]], False
            merged.boxes[rider] = *pair[:, :2].min(0), *pair[:, 2:].max(0)
            merged.log_real_size[rider] = merged.log_real_size[[rider, mount]].min()
    return merged[kept]


def relabel_riders(classes: np.ndarray, found: Detections) -> None:
    """Make the class map agree with the boxes, which see a whole rider where a pixel sees only a back."""
    names, boxes = found.class_names.tolist(), class_regions(found.boxes)
    for name, other in (PEOPLE, PEOPLE[::-1]):
        if name not in names:
            continue
        own = np.zeros(classes.shape, bool)
        for kind in (name, other):
            for region in (box for box, each in zip(boxes, names, strict=True) if each == kind):
                own[region] = kind == name
        classes[own & (classes == CLASS_ID[other])] = CLASS_ID[name]


def same_people(found: Detections, boxes: np.ndarray) -> np.ndarray:
    """Which of the network's objects each of HOG's boxes shows, (len(found), len(boxes)).

    HOG's box is loose and may frame a part of someone, so one that holds or lies in a person confirms them.
    """
    heights = (found.boxes[:, 3] - found.boxes[:, 1])[:, None] / (boxes[:, 3] - boxes[:, 1])
    # A far person behind a near one must not stand in for them.
    holds = (share_inside(found.boxes, boxes) > SAME_PERSON_SHARE) & (heights > 0.6)
    lies_in = share_inside(boxes, found.boxes).T > SAME_PERSON_SHARE
    is_person = np.array([name in PEOPLE for name in found.class_names.tolist()], bool)
    return ((iou(found.boxes, boxes) > SAME_PERSON_IOU) | holds | lies_in) & is_person[:, None]


def merge_people(found: Detections, boxes: np.ndarray, scores: np.ndarray) -> Detections:
    if not len(boxes):
        return found
    overlap, same = iou(found.boxes, boxes), same_people(found, boxes)
    confirming = np.zeros(len(found))
    for hit in np.flatnonzero(same.any(0)):
        person = np.argmax(np.where(same[:, hit], overlap[:, hit], -1))
        confirming[person] = max(confirming[person], scores[hit])
    confirmed = replace(found, by_hog=confirming > 0, scores=1 - (1 - found.scores) * (1 - confirming))
    alone = ~same.any(0)
    return confirmed + _ranged_by_height(boxes[alone], scores[alone]) if alone.any() else confirmed


def _ranged_by_height(boxes: np.ndarray, scores: np.ndarray) -> Detections:
    count, seen = len(boxes), np.ones(len(boxes), bool)
    log_real_size = np.log(PERSON_HEIGHT_M / (boxes[:, 3] - boxes[:, 1]))
    names, sigmas, sizes = np.full(count, "person"), np.full(count, PERSON_LOG_SIGMA), np.tile(PERSON_SIZE, (count, 1))
    return Detections(boxes, scores, names, log_real_size, sigmas, sizes, np.full(count, math.pi / 2), ~seen, seen)
