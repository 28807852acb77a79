"""One labelled image."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PIL import Image

from scene_nodes.camera.calibration_files import read_calibration
from scene_nodes.camera.image_files import read_image
from scene_nodes.classes import OBJECT_CLASSES, UNLABELLED
from scene_nodes.errors import Refusal
from scene_nodes.geometry.intrinsics import Intrinsics
from scene_nodes.learning.labelled.objects import LabelledObject, read_kitti_objects
from scene_nodes.learning.labelled.schemes import CITYSCAPES, Scheme, label_codes

LIDAR_STEPS_PER_METRE = 256


@dataclass
class Example:
    """An image with whatever its sets know of it."""

    set_name: str
    image_path: Path
    labels_path: Path | None = None
    scheme: Scheme = field(default_factory=lambda: CITYSCAPES)
    raw_ids: np.ndarray | None = None  # a table from the label file's values to the scheme's ids, where they differ
    objects: list[LabelledObject] | None = None  # None where the set has no boxes
    object_source: str = ""  # kitti, people, boxes or instances: each is scored by its own rules
    boxed_kinds: frozenset[str] = frozenset(OBJECT_CLASSES)  # the kinds that the set boxes wherever they show
    signals: list[LabelledObject] | None = None  # lights and signs, or None where the set boxes neither
    intrinsics: Intrinsics | None = None
    lidar_path: Path | None = None
    tags: dict[str, str] = field(default_factory=dict)  # its row of the index

    @property
    def name(self) -> str:
        return self.image_path.stem

    @property
    def focal_px(self) -> float | None:
        return self.intrinsics.fy if self.intrinsics else None

    @property
    def weight(self) -> float:
        """The index's factor on how often it is drawn."""
        text = self.tags.get("weight", "").strip() or "1"
        if not re.fullmatch(r"\d*[.,]?\d+", text):
            raise Refusal(f"the index of {self.set_name} gives {self.name} the weight {text!r}, which is no number")
        return float(text.replace(",", "."))

    @property
    def bonnet(self) -> tuple[float, ...]:
        """The row where the vehicle's own body begins at the left, middle and right, in heights of the picture."""
        text = self.tags.get("bonnet", "")
        if not re.fullmatch(r"(\d*[.,]?\d+(\s+\d*[.,]?\d+){2})?", text):
            raise Refusal(f"the index of {self.set_name} gives {self.name} the bonnet {text!r}, and not three numbers")
        return tuple(map(float, text.replace(",", ".").split()))

    @property
    def boxes_every_road_user(self) -> bool:
        """A set of people, or of cars alone, says nothing of the others."""
        return self.objects is not None and self.boxed_kinds >= {"person", "car"}

    def read_image(self) -> np.ndarray:
        return read_image(self.image_path)

    def read_labels(self) -> np.ndarray:
        """In the scheme's own ids."""
        assert self.labels_path is not None
        labels = read_ids(self.labels_path)
        labels = labels if self.raw_ids is None else self.raw_ids[labels.clip(0, 255)]
        # The id after the last class is how many tools write "no label", such as 19 after Cityscapes' 0 to 18.
        if (strays := labels[(labels > len(self.scheme)) & (labels != UNLABELLED)]).size:
            raise Refusal(
                f"{self.labels_path} holds the id {strays[0]}, "
                f"but its classes are 0 to {len(self.scheme) - 1}, and 255 for none"
            )
        return labels.astype(np.uint8)

    def read_label_codes(self) -> np.ndarray | None:
        return label_codes(self.read_labels(), self.scheme) if self.labels_path else None

    def add_kitti_labels(self, folder: Path) -> None:
        self.objects, self.object_source = read_kitti_objects(folder / "label_2" / f"{self.name}.txt"), "kitti"
        self.intrinsics = read_calibration(folder / "calib" / f"{self.name}.txt").rectified
        if (path := folder / "depth" / f"{self.name}.png").exists():
            self.lidar_path = path

    def read_lidar(self) -> np.ndarray:
        """Metres along the optical axis, and 0 where there is no return."""
        assert self.lidar_path is not None
        return read_ids(self.lidar_path) / np.float32(LIDAR_STEPS_PER_METRE)


def read_ids(path: Path) -> np.ndarray:
    """A label image's own values, of 8 or 16 bits. Those of a palette image are its indices."""
    try:
        with Image.open(path, formats=("PNG",)) as image:
            ids = np.asarray(image)
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise Refusal(f"{path} is not a PNG that can be decoded") from error
    if ids.ndim == 3 and ids.shape[2] > 2 and (ids[..., :3] != ids[..., :1]).any():
        raise Refusal(f"{path} is a colour picture: save masks as grey or palette PNGs of ids")
    return ids if ids.ndim == 2 else ids[..., 0]
