"""Random crops of samples, at the scales that other cameras would give."""

import math
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from scene_nodes.classes import UNLABELLED
from scene_nodes.geometry.boxes import areas, boxes_of, clip_boxes, mirrored_boxes
from scene_nodes.learning.labelled.objects import LabelledObject
from scene_nodes.learning.network.samples import Sample
from scene_nodes.network.contract import PADDING_GREY

WORKING_PIXELS = 480_000
MOST_ENLARGEMENT = 1.7  # a small picture enlarged further would look out of focus
LOG_SCALES = (math.log(0.6), math.log(1.45))
LEAST_VISIBLE, LEAST_SLIVER_PX = 0.2, (7, 55)  # a tall sliver is a near object, however little of it shows
CUTTING_CHANCE, HALVING_CHANCE, SIGNAL_CHANCE = 0.15, 0.12, 0.2
BORDER_PX = 2
LEAST_HEIGHT_PX, LEAST_THING_HEIGHT_PX = 13, 8


class Cropping(NamedTuple):
    size: tuple[int, int]
    close_up_chance: float  # the nearest objects matter most, and the sets have few
    close_up_scales: tuple[float, float]


SMALL_CROPS = Cropping((384, 320), 0.1, (1.5, 2.4))
LARGE_CROPS = Cropping((640, 512), 0.3, (1.5, 3.2))  # an object larger than any crop is seen as several


def random_crop(sample: Sample, random: np.random.Generator, cropping: Cropping = SMALL_CROPS) -> Sample:
    (height, width), size = sample.codes.shape, cropping.size
    working_scale = min(math.sqrt(WORKING_PIXELS / (width * height)), MOST_ENLARGEMENT)
    scale = working_scale * math.exp(random.uniform(*LOG_SCALES))
    scale = max(scale, 0.9 * size[1] / height * (random.random() < 0.7))  # padding teaches little
    close_up = any(each.kinds for each in sample.objects) and random.random() < cropping.close_up_chance
    if close_up:
        scale = working_scale * random.uniform(*cropping.close_up_scales)
    scales = np.array([scale * math.exp(random.normal(0, 0.03)), scale])
    crop, scaled = np.array(size), scales * (width, height)
    corner = _focus(sample, random, close_up) * scales - crop * random.uniform(0.1, 0.9, 2)
    if random.random() < CUTTING_CHANCE and (cutting := _cutting_corner(sample, scales, crop, random)) is not None:
        corner = cutting
    elif random.random() < HALVING_CHANCE and (halving := _halving_corner(sample, scales, crop, random)) is not None:
        corner = halving
    corner = corner.clip(0, np.maximum(scaled - crop, 0))
    mirrored = random.random() < 0.5

    warp = np.column_stack([np.diag(scales), (scales - 1) / 2 - corner])
    if mirrored:
        warp[0] = (0, 0, size[0] - 1) - warp[0]
    image = cv2.warpAffine(sample.image, warp, size, borderValue=(PADDING_GREY,) * 3)

    def warped(codes: np.ndarray) -> np.ndarray:
        return cv2.warpAffine(codes, warp, size, flags=cv2.INTER_NEAREST, borderValue=(UNLABELLED,))

    def cropped(labels: list[LabelledObject]) -> list[LabelledObject]:
        boxes = clip_boxes(boxes_of(labels), width, height)
        reach_border = (boxes[:, 1] < BORDER_PX) | (boxes[:, 3] > height - BORDER_PX)
        return _in_crop(labels, boxes * np.tile(scales, 2) - np.tile(corner, 2), reach_border, size, mirrored)

    return replace(
        sample,
        image=image,
        codes=warped(sample.codes),
        objects=cropped(sample.objects),
        focal_px=sample.focal_px * scale,
        signals=sample.signals and cropped(sample.signals),
        seen=None if sample.seen is None else warped(sample.seen),
    )


def _in_crop(
    labels: list[LabelledObject], whole: np.ndarray, reach_border: np.ndarray, size: tuple[int, int], mirrored: bool
) -> list[LabelledObject]:
    """`whole` is their boxes in the crop's pixels, before it is mirrored and before its sides cut them."""
    boxes, objects = clip_boxes(mirrored_boxes(whole, size[0]) if mirrored else whole, *size), []
    shares = areas(boxes) / np.maximum(areas(whole), 1)
    sizes = np.where(reach_border[:, None], np.nan, whole[:, 2:] - whole[:, :2]).tolist()
    for each, box, visible, sides in zip(labels, boxes, shares, sizes, strict=True):
        if visible > 0:
            shows = visible > LEAST_VISIBLE or ((box[2:] - box[:2] > LEAST_SLIVER_PX).all() and each.occluded < 2)
            least_height = LEAST_THING_HEIGHT_PX if each.kinds == ("unknown",) else LEAST_HEIGHT_PX
            learnable = shows and box[3] - box[1] > least_height and box[2] - box[0] > 3
            alpha = math.pi - each.alpha if mirrored else each.alpha
            kinds = each.kinds if learnable else ()
            objects.append(replace(each, box=tuple(box), kinds=kinds, alpha=alpha, whole_size=tuple(sides)))
    return objects


def _focus(sample: Sample, random: np.random.Generator, close_up: bool) -> np.ndarray:
    """A point that the crop should hold. Objects are few, and all but cars are rare."""
    objects = [each for each in sample.objects if each.kinds]
    if sample.signals and not close_up and (not objects or random.random() < SIGNAL_CHANCE):
        objects = sample.signals
    if not objects or (not close_up and random.random() < 0.35):
        return random.uniform(-0.1, 1.1, 2) * sample.codes.shape[::-1]
    weights = np.array(
        [(1 if each.kinds == ("car",) else 3) * math.sqrt(abs(each.box[3] - each.box[1]) + 1) for each in objects]
    )
    return np.reshape(objects[random.choice(len(objects), p=weights / weights.sum())].box, (2, 2)).mean(0)


def _cutting_corner(
    sample: Sample, scales: np.ndarray, crop: np.ndarray, random: np.random.Generator
) -> np.ndarray | None:
    """For a crop whose left or right side cuts most of a near object off."""
    boxes = boxes_of([each for each in sample.objects if each.kinds]) * np.tile(scales, 2)
    if not len(boxes := boxes[boxes[:, 3] - boxes[:, 1] > LEAST_SLIVER_PX[1]]):
        return None
    x0, y0, x1, y1 = boxes[random.integers(len(boxes))]
    shown, on_left = (x1 - x0) * random.uniform(0.05, 0.45), x0 + x1 < sample.codes.shape[1] * scales[0]
    left = x1 - shown if on_left else x0 + shown - crop[0]
    return np.array([left, (y0 + y1) / 2 - crop[1] * random.uniform(0.35, 0.7)])


def _halving_corner(
    sample: Sample, scales: np.ndarray, crop: np.ndarray, random: np.random.Generator
) -> np.ndarray | None:
    """For a crop that shows a near person as a car's camera does, with no legs, or as a low robot's, with no head."""
    boxes = boxes_of([each for each in sample.objects if each.kinds == ("person",)]) * np.tile(scales, 2)
    if not len(boxes := boxes[boxes[:, 3] - boxes[:, 1] > 2 * LEAST_SLIVER_PX[1]]):
        return None
    x0, y0, x1, y1 = boxes[random.integers(len(boxes))]
    shown = min((y1 - y0) * random.uniform(0.35, 0.9), crop[1])
    top = y0 + shown - crop[1] if random.random() < 0.5 else y1 - shown
    return np.array([(x0 + x1) / 2 - crop[0] * random.uniform(0.1, 0.9), top])
