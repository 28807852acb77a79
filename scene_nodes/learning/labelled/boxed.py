"""What every layout with boxes has in common."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeVar

from scene_nodes.classes import SIGNAL_CLASSES
from scene_nodes.learning.labelled.class_map import ClassMap
from scene_nodes.learning.labelled.example import Example
from scene_nodes.learning.labelled.objects import Box, LabelledObject

VALIDATION_SHARE = 0.1
SPLIT_NAMES = {"train": "train", "val": "val", "valid": "val", "validation": "val", "test": "test"}

Item = TypeVar("Item")


class NamedBox(NamedTuple):
    name: str  # the user's own
    box: Box
    ignored: bool = False
    signal_name: str = ""

    @classmethod
    def from_corner(cls, name: str, numbers: list, ignored: bool = False) -> "NamedBox":
        """`numbers` are x, y, width and height."""
        x, y, width, height = map(float, numbers)
        if not math.isfinite(x + y + width + height) or min(width, height) < 0:
            raise ValueError(f"{numbers} is no box")
        return cls(name, (x, y, x + width, y + height), ignored)


@dataclass
class BoxedImage:
    path: Path
    split: str  # empty where the layout names none
    boxes: list[NamedBox] = field(default_factory=list)


def split_named_by(words: list[str]) -> str:
    return next((SPLIT_NAMES[word.lower()] for word in words if word.lower() in SPLIT_NAMES), "")


def split_by_order(items: list[Item], splits: tuple[str, ...]) -> list[Item]:
    """The last tenth is val, since neighbouring frames look alike. A test reads them all."""
    cut = len(items) - int(VALIDATION_SHARE * len(items))
    by_split = {"train": items[:cut], "val": items[cut:], "test": items}
    return [item for split in splits for item in by_split.get(split, [])]


def boxed_examples(folder: Path, images: list[BoxedImage], splits: tuple[str, ...]) -> list[Example]:
    """A tool's export. One that has a single split is split by order."""
    examples = [Example(folder.name, each.path) for each in images]
    add_boxes(examples, [each.boxes for each in images], ClassMap(folder), "boxes")
    if len({each.split for each in images}) == 1:
        return split_by_order(examples, splits)
    return [example for example, each in zip(examples, images, strict=True) if (each.split or "train") in splits]


def add_boxes(examples: list[Example], boxes: list[list[NamedBox]], class_map: ClassMap, source: str) -> None:
    """Give it a whole set, since a kind counts as boxed if any image has one."""
    labels = [
        [
            LabelledObject(each.box, kinds, name=each.signal_name)
            for each in row
            if (kinds := () if each.ignored else class_map.kinds(each.name)) is not None
        ]
        for row in boxes
    ]
    class_map.report_unmapped()
    boxed_kinds = frozenset(kind for row in labels for each in row for kind in each.kinds)
    for example, row in zip(examples, labels, strict=True):
        signals = [each for each in row if each.kinds and each.kinds[0] in SIGNAL_CLASSES]
        example.objects = [each for each in row if not each.kinds or each.kinds[0] not in SIGNAL_CLASSES]
        example.object_source, example.boxed_kinds = source, boxed_kinds
        example.signals = signals if boxed_kinds & set(SIGNAL_CLASSES) else None
