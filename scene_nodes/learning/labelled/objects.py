"""Labelled objects, from KITTI label files, tables of people and instance images."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from scene_nodes.classes import CLASS_NAMES, OBJECT_CLASSES, TWO_WHEELERS
from scene_nodes.errors import Refusal
from scene_nodes.geometry.boxes import seated_on

Box = tuple[float, float, float, float]

KITTI_KINDS = {
    "Car": ("car",),
    "Van": ("car", "truck"),
    "Truck": ("truck",),
    "Bus": ("bus",),
    "Tram": ("train",),
    "Pedestrian": ("person",),
    "Person_sitting": ("person",),
    "Cyclist": ("rider",),
    "Motorcyclist": ("rider",),
}


@dataclass(frozen=True)
class LabelledObject:
    """An object of one of `kinds`. With no kinds, it is a region that is neither object nor background."""

    box: Box
    kinds: tuple[str, ...]
    truncated: float = 0.0
    occluded: int = 0
    nearest_z: float = math.nan
    centre_z: float = math.nan
    size: tuple[float, float, float] = (math.nan,) * 3  # length, width, height
    alpha: float = math.nan  # KITTI's observation angle
    score: float = 1.0  # below 1 when model-labelled
    name: str = ""  # a light's colour or a sign's kind, where the set gives it
    whole_size: tuple[float, float] = (math.nan,) * 2  # of the box before a crop cut it, if the picture held all of it

    def region(self, shape: tuple[int, ...], scale: float = 1.0) -> tuple[slice, slice]:
        """The box's part of an image of `shape`, scaled about its centre."""

        def span(low: float, high: float, side: int) -> slice:
            middle, reach = (low + high) / 2, scale * (high - low) / 2
            return slice(round(min(max(middle - reach, 0), side)), round(min(max(middle + reach, 0), side)))

        x0, y0, x1, y1 = self.box
        return span(y0, y1, shape[0]), span(x0, x1, shape[1])


def read_kitti_objects(path: Path) -> list[LabelledObject]:
    try:
        rows = [line.split() for line in path.read_text(encoding="utf-8-sig").splitlines()]
        return [_kitti_object(row[0], [float(word) for word in row[1:15]]) for row in rows if row]
    except (OSError, ValueError) as error:
        raise Refusal(f"{path} is not a KITTI label file of 15 columns: {error}") from error


def _kitti_object(name: str, numbers: list[float]) -> LabelledObject:
    truncated, occluded, alpha, x0, y0, x1, y1, height, width, length, _, _, z, yaw = numbers
    if name not in KITTI_KINDS:
        return LabelledObject((x0, y0, x1, y1), ())
    half_depth = (abs(math.sin(yaw)) * length + abs(math.cos(yaw)) * width) / 2
    return LabelledObject(
        (x0, y0, x1, y1), KITTI_KINDS[name], truncated, int(occluded), z - half_depth, z, (length, width, height), alpha
    )


def objects_from_instances(instances: np.ndarray, labels: np.ndarray) -> list[LabelledObject]:
    found = []
    for instance in np.unique(instances[instances > 0]):
        rows, columns = np.nonzero(instances == instance)
        train_id = np.bincount(labels[rows, columns]).argmax()
        kinds = tuple(name for name in CLASS_NAMES[train_id : train_id + 1] if name in OBJECT_CLASSES)
        box = (float(columns.min()), float(rows.min()), float(columns.max() + 1), float(rows.max() + 1))
        found.append(LabelledObject(box, kinds))
    return join_riders(found)


def join_riders(objects: list[LabelledObject]) -> list[LabelledObject]:
    """Make one `rider` of each person who sits on a two-wheeler."""
    joined = list(objects)
    for mount in [each for each in objects if each.kinds and each.kinds[0] in TWO_WHEELERS]:
        seated = [each for each in joined if each in objects and _sits_on(each, mount)]
        if seated:
            rider = max(seated, key=lambda each: each.score)
            low, high = np.minimum(rider.box[:2], mount.box[:2]), np.maximum(rider.box[2:], mount.box[2:])
            joined.remove(rider)
            joined.remove(mount)
            box = (float(low[0]), float(low[1]), float(high[0]), float(high[1]))
            joined.append(LabelledObject(box, ("rider",), score=rider.score))
    return joined


def _sits_on(person: LabelledObject, mount: LabelledObject) -> bool:
    return person.kinds in (("person",), ("rider",)) and seated_on(np.array([person.box]), np.array([mount.box])).item()
