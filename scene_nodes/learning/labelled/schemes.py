"""Labelling schemes, whose classes may each stand for several Cityscapes classes.

A pixel's label is a code: an index into LABEL_SETS. The first codes are the train ids themselves.
"""

from collections.abc import Collection
from functools import cache

import cv2
import numpy as np

from scene_nodes.classes import (
    CITYSCAPES_NAMES,
    CLASS_ID,
    CLASS_NAMES,
    GROUND_CLASSES,
    OBJECT_CLASSES,
    PEOPLE,
    SIGNAL_CLASSES,
    TWO_WHEELERS,
    UNLABELLED,
    VEHICLES,
)

Scheme = dict[str, tuple[str, ...]]

CITYSCAPES: Scheme = {name: (name,) for name in CITYSCAPES_NAMES}
OUR_CLASSES: Scheme = {name: (name,) for name in CLASS_NAMES}  # for a set that maps its own values to ours
CAMVID: Scheme = {
    "sky": ("sky",),
    "building": ("building", "wall"),
    "pole": ("pole",),
    "road": ("road",),
    "sidewalk": ("sidewalk",),
    "vegetation": ("vegetation", "terrain"),
    "sign": ("traffic light", "traffic sign"),
    "fence": ("fence",),
    "car": VEHICLES,
    "pedestrian": ("person",),
    "cyclist": ("rider", *TWO_WHEELERS),
}
ZAGREB: Scheme = {**CAMVID, "fence": ("fence", "wall")}
COMMA10K: Scheme = {
    "road": ("road",),
    "lane marking": ("road",),
    "undrivable": (*CLASS_NAMES[CLASS_ID["sidewalk"] : CLASS_ID["sky"] + 1], "unknown"),
    "movable": OBJECT_CLASSES,
}

MOVABLE = (*OBJECT_CLASSES, "unknown")
SCENERY = tuple(name for name in CLASS_NAMES if name not in MOVABLE)
NOT_GROUND = tuple(name for name in CLASS_NAMES if name not in GROUND_CLASSES)
NO_ROAD_USER = (*SCENERY, "unknown")
IDD: Scheme = {
    "drivable": ("road",),
    "not drivable": ("sidewalk", "terrain"),
    "living": (*PEOPLE, "unknown"),
    "vehicle": VEHICLES + TWO_WHEELERS,
    "roadside": ("sidewalk", "wall", "fence", "pole", *SIGNAL_CLASSES, "building", "unknown"),
    "far": ("building", "wall", "vegetation", "terrain"),
    "sky": ("sky",),
}
ADE: Scheme = {
    "road": ("road",),
    "floor": ("sidewalk",),
    "soil": ("terrain",),
    "wall": ("building", "wall"),
    **{name: (name,) for name in ("building", "fence", "pole", "sky", "truck", "bus", *TWO_WHEELERS)},
    "light": ("traffic light",),
    "plant": ("vegetation",),
    "person": ("person",),
    "car": ("car", "truck"),
    "animal": ("unknown",),
    "other": ("building", "wall", "fence", "pole", "vegetation", "unknown"),
}
FLOORS: Scheme = {"not floor": NOT_GROUND, "floor": ("sidewalk",)}
LOST_CARGO: Scheme = {"usual": CITYSCAPES_NAMES, "lost cargo": ("unknown",)}
SALIENT: Scheme = {"background": CLASS_NAMES, "object": MOVABLE}
THINGS: Scheme = {**{name: (name,) for name in MOVABLE}, "animal": ("unknown",)}
SCHEME_OF_SET = {
    "camvid": CAMVID,
    "kitti_zagreb": ZAGREB,
    "comma10k": COMMA10K,
    "idd": IDD,
    "floors": FLOORS,
    "lost_and_found": LOST_CARGO,
    "road_anomaly": LOST_CARGO,
    "ecssd": SALIENT,
    "close_people": SALIENT,
    "coco": THINGS,
    "ade": ADE,
}

_COVERED = (covered for scheme in SCHEME_OF_SET.values() for covered in scheme.values() if covered != CLASS_NAMES)
LABEL_SETS = tuple(dict.fromkeys((*((name,) for name in CLASS_NAMES), *_COVERED, SCENERY, NO_ROAD_USER, PEOPLE)))


@cache
def code_of(names: tuple[str, ...]) -> int:
    """The code of the smallest label set that holds all of the classes."""
    holding = [code for code, covered in enumerate(LABEL_SETS) if set(names) <= set(covered)]
    return min(holding, key=lambda code: len(LABEL_SETS[code]), default=UNLABELLED)


def label_codes(labels: np.ndarray, scheme: Scheme) -> np.ndarray:
    """Turn a label image in a scheme's own ids into codes."""
    table = np.full(256, UNLABELLED, np.uint8)
    table[: len(scheme)] = [code_of(covered) for covered in scheme.values()]
    return cv2.LUT(labels, table)


def allowed_classes() -> np.ndarray:
    """(256, classes) booleans: the train ids that each code allows. An unlabelled pixel allows all."""
    allowed = np.ones((256, len(CLASS_NAMES)), bool)
    for code, covered in enumerate(LABEL_SETS):
        allowed[code] = [name in covered for name in CLASS_NAMES]
    return allowed


def codes_that_allow(names: Collection[str]) -> np.ndarray:
    """256 booleans: whether each code may stand for any of the classes."""
    return np.asarray(allowed_classes()[:, [CLASS_ID[name] for name in names]].any(1))


def codes_within(names: Collection[str]) -> np.ndarray:
    """256 booleans: whether each code stands for none but the classes."""
    return ~codes_that_allow([name for name in CLASS_NAMES if name not in names])
