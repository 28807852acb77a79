"""The first stage: choose the view in which the network will see a frame."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from scene_nodes.camera.colour import LAYOUTS
from scene_nodes.camera.health import Thumbnail
from scene_nodes.camera.image_files import read_image
from scene_nodes.camera.reducing import halved_grey
from scene_nodes.camera.view import View
from scene_nodes.errors import Refusal
from scene_nodes.frame import Frame
from scene_nodes.geometry.intrinsics import Intrinsics
from scene_nodes.ground.flow import FLOW_STRIDE, in_whole_cells
from scene_nodes.network.contract import CLASS_STRIDE, OBJECT_STRIDE, PADDING_GREY, SIDE_MULTIPLE
from scene_nodes.network.runner import NetworkInput
from scene_nodes.settings import Settings

ASSUMED_HFOV_DEG = 65


@dataclass(frozen=True)
class UnseenCells:
    """Where the class map and the object maps show padding or the vehicle's own body."""

    classes: np.ndarray
    objects: np.ndarray
    padding: np.ndarray  # in the object maps
    clear_of_both: np.ndarray  # In the grey picture, these pixels are far enough from either to be filtered.

    def in_sight(self, boxes: np.ndarray) -> np.ndarray:
        """Which boxes are centred neither on padding nor on the vehicle itself."""
        columns, rows = ((boxes[:, :2] + boxes[:, 2:]) / 2 / OBJECT_STRIDE).astype(int).T
        return ~self.objects[rows.clip(max=len(self.objects) - 1), columns.clip(max=self.objects.shape[1] - 1)]


@dataclass(frozen=True)
class PreparedFrame(NetworkInput):
    unseen: UnseenCells = field(kw_only=True)

    @property
    def picture(self) -> np.ndarray:
        """The view in BGR, without padding."""
        return self.view.picture(self.canvas)

    @cached_property
    def halved(self) -> np.ndarray:
        return halved_grey(self.picture)

    @cached_property
    def grey(self) -> np.ndarray:
        return in_whole_cells(self.halved)

    @cached_property
    def thumbnail(self) -> Thumbnail:
        columns, rows = (side // CLASS_STRIDE for side in self.view.size)
        return Thumbnail(self.picture, self.unseen.classes[:rows, :columns])


class Preparer:
    """For one camera. It keeps its view until the intrinsics change, because building one is slow."""

    def __init__(self, settings: Settings) -> None:
        self._pixel_budget = settings.pixel_budget
        self._body_mask = read_image(Path(settings.body_mask), cv2.IMREAD_GRAYSCALE) if settings.body_mask else None
        self._kept: tuple[View, UnseenCells] | None = None

    def prepare(self, frame: Frame, intrinsics: Intrinsics | None = None) -> PreparedFrame:
        """Without `intrinsics` a usual lens is assumed, which suits only work that needs no range."""
        image, layout = np.asarray(frame.image), LAYOUTS.get(frame.encoding)
        if layout is None or image.dtype != np.uint8 or image.shape[2:] != (layout.channels,):
            raise Refusal(f"an image of {image.dtype} and shape {image.shape} is not {frame.encoding}")
        intrinsics = intrinsics or Intrinsics.from_hfov(*frame.size, ASSUMED_HFOV_DEG)
        if self._kept is None or self._kept[0].source != intrinsics:
            view = View(intrinsics, self._pixel_budget, SIDE_MULTIPLE, PADDING_GREY)
            classes, objects = view.unseen_cells(self._body_mask, CLASS_STRIDE, OBJECT_STRIDE)
            (padding,), clear = view.unseen_cells(None, OBJECT_STRIDE), _clear_of(classes, view)
            self._kept = view, UnseenCells(classes, objects, padding, clear)
        view, unseen = self._kept
        return PreparedFrame(frame, view, camera=id(self), unseen=unseen)


def _clear_of(unseen: np.ndarray, view: View) -> np.ndarray:
    (columns, rows), repeats = (side // CLASS_STRIDE for side in view.size), CLASS_STRIDE // FLOW_STRIDE
    near = cv2.dilate(unseen[:rows, :columns].astype(np.uint8), np.ones((5, 5), np.uint8))
    return near.repeat(repeats, 0).repeat(repeats, 1) == 0
