"""Training samples. Each is read from disk when it is drawn, so memory does not grow with the images."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from scene_nodes.classes import OBJECT_CLASSES, SIGNAL_CLASSES, UNLABELLED
from scene_nodes.errors import Refusal
from scene_nodes.learning.labelled.example import Example
from scene_nodes.learning.labelled.objects import LabelledObject, join_riders
from scene_nodes.learning.labelled.schemes import CITYSCAPES, MOVABLE, codes_within

IS_OBJECT_CODE = codes_within(MOVABLE)
SET_SIZE_POWER = 0.58
WEIGHT_WITH_PEOPLE = 2.0  # in a set of mixed boxes, where they are a tenth as common as cars


@dataclass
class Sample:
    image: np.ndarray
    codes: np.ndarray
    objects: list[LabelledObject]
    focal_px: float = math.nan
    all_objects_labelled: bool = True  # of the road users
    signals: list[LabelledObject] | None = None  # None where lights and signs are not boxed
    boxed_kinds: tuple[str, ...] = ()  # the road users and signals that are all labelled, even where the others are not
    bonnet: tuple[float, ...] = ()  # as an Example gives it
    seen: np.ndarray | None = None  # seen codes, which are added on the way to a crop


@dataclass(frozen=True)
class StoredSample:
    load: Callable[[], Sample]
    weight: float  # how often it is drawn
    has_cutouts: bool = False  # it has both boxes and real pixel labels
    unlabelled: bool = False  # only a teacher can say what its pixels show


def plain_samples(examples: list[Example]) -> list[StoredSample]:
    """With their sets' own labels alone."""
    return [
        StoredSample(partial(plain_sample, example), weight, _has_cutouts(example))
        for example, weight in zip(examples, drawing_weights(examples), strict=True)
    ]


def _has_cutouts(example: Example) -> bool:
    return example.labels_path is not None and any(each.kinds for each in example.objects or ())


def plain_sample(example: Example) -> Sample:
    image, codes = example.read_image(), example.read_label_codes()
    if codes is None:
        codes = np.full(image.shape[:2], UNLABELLED, np.uint8)
    if codes.shape != image.shape[:2]:
        raise Refusal(f"{example.labels_path} is not the size of its image")
    objects = join_riders(example.objects or []) if example.object_source == "boxes" else list(example.objects or ())
    boxed = () if example.objects is None else tuple(sorted(example.boxed_kinds & {*OBJECT_CLASSES, *SIGNAL_CLASSES}))
    focal_px, is_complete = example.focal_px or math.nan, example.boxes_every_road_user
    return Sample(image, codes, objects, focal_px, is_complete, example.signals, boxed, example.bonnet)


def drawing_weights(examples: list[Example]) -> list[float]:
    """A set's share grows more slowly than its size, so that a large one does not drown the rest."""
    sizes = Counter(example.set_name for example in examples)
    return [_worth(example) * example.weight * sizes[example.set_name] ** (SET_SIZE_POWER - 1) for example in examples]


def _worth(example: Example) -> float:
    """Exact classes and measured distances are the scarce labels."""
    if example.labels_path:
        return 2.8 if example.scheme is CITYSCAPES else 2.0
    if example.object_source == "boxes":
        return 1.5 * WEIGHT_WITH_PEOPLE ** any("person" in each.kinds for each in example.objects or ())
    return 2.0 if example.focal_px else 0.8
