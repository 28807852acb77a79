"""What each cell of the network's maps should say about a crop."""

import math
from typing import NamedTuple

import numpy as np

from scene_nodes.classes import (
    OBJECT_CLASSES,
    OBJECT_KINDS,
    OTHER_THINGS,
    PERSON_HEIGHT_M,
    SIGNAL_CLASSES,
    UNLABELLED,
    VEHICLES,
)
from scene_nodes.learning.labelled.objects import LabelledObject
from scene_nodes.learning.labelled.schemes import NO_ROAD_USER, code_of, codes_that_allow
from scene_nodes.learning.network.samples import IS_OBJECT_CODE, Sample
from scene_nodes.network.contract import CLASS_STRIDE, OBJECT_STRIDE, OWN_VEHICLE, SPOILT, WORLD

CENTRE_SIGMA = 0.17  # of the box's side
PLATEAU = 0.7  # centredness above this counts as the centre
NEAREST_VEHICLE_M, NEAREST_THING_M = 1.5, 0.4  # The near end of a vehicle that is cut off may be behind the camera.
UNBOXED_THING_WEIGHT = 0.1  # where a coarse label allows a thing, but no box says that there is one
_NOTHING = LabelledObject((0, 0, 1, 1), OBJECT_KINDS[:1])  # for cells with no owner, whose weights are 0
_MAY_BE_ROAD_USER = codes_that_allow(OBJECT_CLASSES)
_MAY_BE_THING, _MAY_BE_SIGNAL = codes_that_allow(("unknown",)), codes_that_allow(SIGNAL_CLASSES)


class UsualHeight(NamedTuple):
    """With no measured distance, an object that was whole before it was cropped is as tall as its kind."""

    metres: float
    least_aspect: float  # of the box, height over width
    trust: float


USUAL_HEIGHTS: dict[tuple[str, ...], UsualHeight] = {
    ("person",): UsualHeight(PERSON_HEIGHT_M, 2.2, 0.2),
    ("rider",): UsualHeight(PERSON_HEIGHT_M, 0.9, 0.2),
    ("car",): UsualHeight(1.62, 0.3, 0.04),
}


class Targets(NamedTuple):
    """Maps at the objects' stride with channels last, but for `image` and `codes`. Unknown values are NaN."""

    image: np.ndarray
    codes: np.ndarray  # at the classes' stride
    seen: np.ndarray
    centredness: np.ndarray  # for road users, and for other things
    score_weight: np.ndarray  # likewise
    object_weight: np.ndarray
    distance_weight: np.ndarray
    edges: np.ndarray
    log_real_size: np.ndarray
    shape: np.ndarray  # log length, width and height; sine and cosine of twice the observation angle
    kinds: np.ndarray
    signal_centredness: np.ndarray  # for lights, and for signs
    signal_score_weight: np.ndarray
    signal_weight: np.ndarray
    signal_edges: np.ndarray
    boxed_kinds: np.ndarray  # one flag for each kind, and not a map


class _Assignment:
    """Which box each cell answers for."""

    def __init__(self, labels: list[LabelledObject], grid: tuple[int, ...]) -> None:
        ys, xs = (np.arange(side, dtype=np.float32) * OBJECT_STRIDE + OBJECT_STRIDE // 2 for side in grid)
        self.labels = [*(each for each in labels if each.kinds), _NOTHING]
        self.owner, self.centredness, self.ignored = np.full(grid, -1), np.zeros(grid, np.float32), np.zeros(grid, bool)
        for each in labels:
            if not each.kinds:
                self.ignored |= _centredness(each, xs, ys) > 0
        for index, each in enumerate(self.labels[:-1]):
            own = _centredness(each, xs, ys)
            self.owner[own > self.centredness] = index
            self.centredness = np.maximum(self.centredness, own)
        self.owned = self.owner >= 0
        # Every object counts about the same, whatever its size.
        masses = np.bincount(self.owner[self.owned], self.centredness[self.owned], len(self.labels))
        self.mass = masses.clip(1)[self.owner]
        boxes, centres = self.spread([each.box for each in self.labels]), np.stack(np.meshgrid(xs, ys), -1)
        self.edges = np.concatenate([centres - boxes[..., :2], boxes[..., 2:] - centres], -1).clip(0.5)

    def spread(self, rows: list) -> np.ndarray:
        """From a row for each label to a row for each cell."""
        return np.array(rows, np.float32)[self.owner]

    def scores(self, groups: list[int], background: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Targets and weights for two scores. Each label belongs to one of them, and is a negative for the other."""
        targets = (self.centredness / PLATEAU).clip(0, 1)[..., None] * self.spread([np.eye(2)[each] for each in groups])
        own_weight = np.maximum(self.mass**-0.5, 0.2)[..., None]
        weights = np.where(self.owned[..., None], own_weight, background * ~self.ignored[..., None])
        return targets, weights.astype(np.float32)

    def weights(self, floor: np.ndarray | float = 0.0) -> np.ndarray:
        return (self.owned * (self.centredness + floor) / self.mass**0.8).astype(np.float32)


def make_targets(crop: Sample) -> Targets:
    codes = _at_stride(crop.codes, OBJECT_STRIDE)
    seen = np.full_like(codes, WORLD) if crop.seen is None else _at_stride(crop.seen, OBJECT_STRIDE)
    covered = (seen == OWN_VEHICLE) | (seen == SPOILT)
    # An object's pixels outside every box belong to one that nobody labelled.
    on_object, is_labelled = IS_OBJECT_CODE[codes], codes != UNLABELLED
    no_road_user = ~_MAY_BE_ROAD_USER[codes] | (crop.all_objects_labelled & ~on_object)
    hardly_a_thing = is_labelled & ~on_object & (codes != code_of(NO_ROAD_USER))
    no_thing = np.where(_MAY_BE_THING[codes], UNBOXED_THING_WEIGHT * hardly_a_thing, 1)
    no_signal = (~_MAY_BE_SIGNAL[codes] | covered)[..., None] | np.isin(SIGNAL_CLASSES, crop.boxed_kinds)

    objects, signals = _Assignment(crop.objects, codes.shape), _Assignment(crop.signals or [], codes.shape)
    is_thing = [int(each.kinds[0] in OTHER_THINGS) for each in objects.labels]
    is_sign = [int(each.kinds[0] == SIGNAL_CLASSES[1]) for each in signals.labels]
    rows = objects.spread([_describe(each, crop.focal_px) for each in objects.labels])
    object_weight = objects.weights(0.03 * on_object)
    return Targets(
        crop.image,
        _at_stride(crop.codes, CLASS_STRIDE),
        seen,
        *objects.scores(is_thing, np.maximum(np.stack([no_road_user, no_thing], -1), covered[..., None])),
        object_weight,
        object_weight * rows[..., 1],
        objects.edges,
        rows[..., 0],
        rows[..., 2:7],
        rows[..., 7:],
        *signals.scores(is_sign, no_signal),
        signals.weights(),
        signals.edges,
        # Where all are labelled, the cells left to a teacher are on objects to ignore, and it may well find those.
        np.array([name in crop.boxed_kinds and not crop.all_objects_labelled for name in OBJECT_KINDS]),
    )


def _at_stride(pixels: np.ndarray, stride: int) -> np.ndarray:
    return np.ascontiguousarray(pixels[stride // 2 :: stride, stride // 2 :: stride])


def _centredness(each: LabelledObject, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
    """1 at the cell nearest to the box's centre, falling to 0 outside the box."""

    def along(cells: np.ndarray, low: float, high: float) -> np.ndarray:
        offsets = np.abs(cells - (low + high) / 2)
        bell = np.exp(-0.5 * (offsets / max(CENTRE_SIGMA * (high - low), 3.0)) ** 2)
        return bell / bell.max() * (offsets <= max((high - low) / 2, offsets.min()))

    x0, y0, x1, y1 = each.box
    return np.outer(along(ys, y0, y1), along(xs, x0, x1)).astype(np.float32)


def _describe(each: LabelledObject, focal_px: float) -> list[float]:
    nearest = NEAREST_VEHICLE_M if each.kinds[0] in VEHICLES else NEAREST_THING_M
    real_size, trust = max(each.nearest_z, nearest) / focal_px, 1.0
    if math.isnan(real_size):
        usual = USUAL_HEIGHTS.get(each.kinds, UsualHeight(1.0, math.inf, 0.0))
        width, height = each.whole_size
        stands_whole = height > usual.least_aspect * width and each.truncated < 0.02 and not each.occluded
        real_size, trust = (usual.metres / height, usual.trust) if stands_whole else (1.0, 0.0)
    axis = math.sin(2 * each.alpha), math.cos(2 * each.alpha)
    return [math.log(real_size), trust, *np.log(each.size), *axis, *(name in each.kinds for name in OBJECT_KINDS)]
