"""A set's own labels, joined with the box teacher's and with lidar's."""

import math
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from scene_nodes.classes import CLASS_ID, FAMILIES, PEOPLE, VEHICLES
from scene_nodes.geometry.boxes import boxes_of, iou, share_inside
from scene_nodes.learning.labelled.example import Example
from scene_nodes.learning.labelled.objects import LabelledObject, join_riders
from scene_nodes.learning.labelled.schemes import IDD, LOST_CARGO, MOVABLE, SALIENT, allowed_classes, code_of
from scene_nodes.learning.network.box_codes import pixel_code
from scene_nodes.learning.network.samples import (
    IS_OBJECT_CODE,
    Sample,
    StoredSample,
    drawing_weights,
    plain_sample,
    plain_samples,
)
from scene_nodes.learning.teachers.box_teacher import teacher_boxes
from scene_nodes.learning.teachers.lidar import ranged_by_lidar, with_solids

SURE_SCORE = 0.9
SURE_SCORE_WITH_PIXELS = 0.7
LEAST_THING_PX = 60

_ALLOWED = allowed_classes()


def taught_samples(examples: list[Example], cache: Path) -> list[StoredSample]:
    lacking = [example for example in examples if _lacks_boxes(example)]
    found = zip(lacking, teacher_boxes(lacking, cache / "boxes"), drawing_weights(lacking), strict=True)
    taught = [
        StoredSample(
            partial(_taught_sample, example, boxes),
            weight,
            has_cutouts=example.labels_path is not None,
            unlabelled=example.labels_path is None and example.objects is None,
        )
        for example, boxes, weight in found
    ]
    return taught + plain_samples([example for example in examples if not _lacks_boxes(example)])


def _lacks_boxes(example: Example) -> bool:
    """IDD Lite lacks them too, but is too small for the teacher. A set of signs is there for its signs alone."""
    is_complete = example.object_source == "boxes" and example.boxed_kinds >= {"car", "person"}
    return not is_complete and example.scheme is not IDD and example.signals is None


def _taught_sample(example: Example, teacher: list[LabelledObject]) -> Sample:
    sample = plain_sample(example)
    codes = sample.codes
    teacher = [each for each in teacher if not _is_own_bonnet(each, codes.shape)]
    unsure = [each for each in teacher if not each.kinds]
    teacher = _checked(join_riders([each for each in teacher if each.kinds]), codes)
    objects = merge_objects(sample.objects, teacher, own_may_be_hidden=example.object_source != "boxes")
    if example.scheme in (SALIENT, LOST_CARGO):
        objects, codes = _with_masked_things(objects, codes)
    if example.lidar_path and example.intrinsics:
        depths = example.read_lidar()
        objects, codes = ranged_by_lidar(objects, depths), with_solids(codes, depths, example.intrinsics)
    return replace(sample, codes=codes, objects=objects + unsure, all_objects_labelled=True)


def merge_objects(
    own: list[LabelledObject], teacher: list[LabelledObject], *, own_may_be_hidden: bool
) -> list[LabelledObject]:
    """A set's own objects, less those that are out of sight, plus those that only the teacher found."""
    labelled = [each for each in own if each.kinds]
    related = np.array([[_family(a) == _family(b) for b in teacher] for a in labelled], bool)
    related = related.reshape(len(labelled), len(teacher))
    overlap = iou(boxes_of(labelled), boxes_of(teacher)) * related
    inside = share_inside(boxes_of(teacher), boxes_of(labelled)).T
    merged = [each for each in own if not each.kinds]
    for each, best in zip(labelled, overlap.max(1, initial=0), strict=True):
        may_be_hidden = own_may_be_hidden and (each.occluded > 1 or math.isnan(each.nearest_z))
        merged.append(replace(each, kinds=()) if may_be_hidden and best < 0.4 else each)
    on_rider = np.array([[a.kinds == ("rider",) and _family(b) != VEHICLES for b in teacher] for a in labelled], bool)
    repeated = (overlap > 0.4) | ((inside > 0.7) & (related | on_rider.reshape(related.shape)))
    for each, is_repeat in zip(teacher, repeated.any(0), strict=True):
        if not is_repeat:
            merged.append(each if each.score >= SURE_SCORE else replace(each, kinds=()))
    return merged


def _checked(teacher: list[LabelledObject], codes: np.ndarray) -> list[LabelledObject]:
    """The teacher's boxes with no repeats, trusted more where the class map agrees and less where it does not."""
    kept: list[LabelledObject] = []
    for each in sorted(teacher, key=lambda each: -each.score):
        if iou(boxes_of([each]), boxes_of(kept)).max(initial=0) > 0.7:
            continue
        counts = np.bincount(codes[each.region(codes.shape)].ravel(), minlength=256)
        shares = counts / max(counts.sum(), 1)
        allows = _ALLOWED[:, [CLASS_ID[name] for name in _family(each) if name in CLASS_ID]].any(1)
        score, kinds = each.score, each.kinds
        if shares @ (allows & IS_OBJECT_CODE) > 0.25 and score > SURE_SCORE_WITH_PIXELS:
            score = max(score, SURE_SCORE)
        elif shares @ allows < 0.02 and score < 0.97:
            score = min(score, SURE_SCORE_WITH_PIXELS)
        if kinds == ("person",) and shares @ (~_ALLOWED[:, CLASS_ID["person"]] & _ALLOWED[:, CLASS_ID["rider"]]) > 0.15:
            kinds = PEOPLE
        elif kinds in (("truck",), ("bus",), ("train",)) and each.score < 0.95:
            kinds = (*kinds, "car") if kinds == ("truck",) else VEHICLES
        kept.append(replace(each, score=score, kinds=kinds))
    return kept


def _with_masked_things(objects: list[LabelledObject], codes: np.ndarray) -> tuple[list[LabelledObject], np.ndarray]:
    """For a mask that marks objects without naming them. One that the teacher gives no name is `unknown`."""
    unnamed, codes = codes == code_of(MOVABLE), codes.copy()
    _, parts, statistics, _ = cv2.connectedComponentsWithStats(IS_OBJECT_CODE[codes].astype(np.uint8))
    for each in objects:
        if each.kinds:
            region = each.region(codes.shape, 1.05)
            codes[region][unnamed[region]] = pixel_code(each)
    boxes, things = boxes_of(objects), []
    for part, (x, y, width, height, pixels) in enumerate(statistics[1:].tolist(), 1):
        box = np.array([[x, y, x + width, y + height]], float)
        is_boxed = (share_inside(boxes, box)[:, 0] > 0.6) & (share_inside(box, boxes)[0] > 0.1)
        if pixels >= LEAST_THING_PX and not is_boxed.any():
            things.append(LabelledObject(tuple(box[0]), ("unknown",)))
            codes[parts == part] = CLASS_ID["unknown"]
    return objects + things, codes


def _family(each: LabelledObject) -> tuple[str, ...]:
    return next(family for family in FAMILIES if each.kinds[0] in family)


def _is_own_bonnet(each: LabelledObject, shape: tuple[int, ...]) -> bool:
    x0, y0, x1, y1 = each.box
    is_vehicle = bool(set(each.kinds) & set(VEHICLES))
    return is_vehicle and x1 - x0 > 0.8 * shape[1] and y1 > 0.95 * shape[0] and y0 > 0.5 * shape[0]
