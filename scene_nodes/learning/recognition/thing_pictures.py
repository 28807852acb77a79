"""A user's pictures: a folder for each thing, and perhaps one of the background."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from scene_nodes.camera.image_files import image_files, read_picture
from scene_nodes.errors import Refusal
from scene_nodes.geometry.boxes import areas, boxes_of, clip_boxes
from scene_nodes.learning.labelled.indexed import read_boxes
from scene_nodes.recognition.names import UNKNOWN

BACKGROUND = "background"
MOST_PIXELS, LEAST_AREA_PX = 500_000, 36


@dataclass(frozen=True)
class ThingPicture:
    path: Path
    boxes: np.ndarray | None = None  # None where the thing fills the picture

    def read(self) -> tuple[np.ndarray, np.ndarray]:
        """The picture and its boxes, no larger than a view."""
        image, (width, height), _ = read_picture(self.path, MOST_PIXELS)
        scale = min((MOST_PIXELS / (width * height)) ** 0.5, 1)
        size = max(round(scale * width), 1), max(round(scale * height), 1)
        boxes = np.array([[0.0, 0, width, height]]) if self.boxes is None else self.boxes
        boxes = clip_boxes(scale * boxes, *size)
        if not (is_usable := areas(boxes) >= LEAST_AREA_PX).any():
            raise Refusal(f"the thing in {self.path} is under {LEAST_AREA_PX} pixels in area, or its box is outside it")
        return cv2.resize(image, size, interpolation=cv2.INTER_AREA), boxes[is_usable]


def read_thing_pictures(root: Path) -> tuple[dict[str, list[ThingPicture]], list[ThingPicture]]:
    """Each thing's pictures, and those of the background."""
    if not root.is_dir():
        raise Refusal(f"{root} is not a folder")
    folders = sorted(each for each in root.iterdir() if each.is_dir() and each.name[0] != ".")
    things = {each.name: _pictures_in(each) for each in folders if each.name.lower() != BACKGROUND}
    if not things:
        raise Refusal(f"{root} holds no thing: it needs a folder of pictures for each, such as {root / 'dock'}")
    if UNKNOWN in things:
        raise Refusal(f"rename {root / UNKNOWN}: that is the name of whatever is not recognised")
    return things, [picture for each in folders if each.name not in things for picture in _pictures_in(each)]


def _pictures_in(folder: Path) -> list[ThingPicture]:
    if not (paths := image_files(folder)):
        raise Refusal(f"{folder} holds no pictures")
    boxes = read_boxes(folder / "boxes.csv")[0] if (folder / "boxes.csv").exists() else {}
    if strays := boxes.keys() - {name for path in paths for name in (path.name, path.stem)}:
        raise Refusal(f"{folder / 'boxes.csv'} lists {min(strays)!r}, which has no image")
    listed = [boxes.get(path.name) or boxes.get(path.stem) for path in paths]
    return [ThingPicture(path, boxes_of(rows) if rows else None) for path, rows in zip(paths, listed, strict=True)]
