"""Large things as a coarse look shows them, in place of the parts that a fine look makes of them."""

import numpy as np

from scene_nodes.classes import FAMILIES, OTHER_THINGS, UNSURE_VEHICLE, VEHICLES
from scene_nodes.geometry.boxes import iou, share_inside
from scene_nodes.obstacles.detections import Detections, class_regions
from scene_nodes.obstacles.unboxed import IS_THING

LARGE_PX = 380  # Below this, the fine look is the better one.
SUSPECT_PX, SUSPECT_SHARE = 320, 0.2  # a box's longer side; the share of the class map that shows things
SAME_IOU, PART_INSIDE, PART_SIDE = 0.5, 0.7, 0.4
SUPPORT_SHARE, SURE_SCORE = 0.3, 0.7
FAMILY_OF = {name: family for family in FAMILIES for name in family} | {UNSURE_VEHICLE: VEHICLES}


def may_hold_large(found: Detections, classes: np.ndarray) -> bool:
    return bool((_sides(found.boxes) > SUSPECT_PX).any() or _thing_share(classes) > SUSPECT_SHARE)


def with_wholes(found: Detections, coarse: Detections, classes: np.ndarray) -> Detections:
    """A whole is as near as its nearest part. One that the fine look shows no sign of must be sure."""
    wholes = coarse[_sides(coarse.boxes) > LARGE_PX]
    if not len(wholes):
        return found
    is_part = _are_parts(found, wholes)
    shown = np.array([_thing_share(classes[region]) for region in class_regions(wholes.boxes)])
    kept = is_part.any(0) | (shown > SUPPORT_SHARE) | (wholes.scores > SURE_SCORE)
    wholes.scores = np.maximum(wholes.scores, (is_part * found.scores[:, None]).max(0, initial=0))
    nearest = np.where(is_part, found.log_real_size[:, None], np.inf).min(0, initial=np.inf)
    wholes.log_real_size = np.minimum(wholes.log_real_size, nearest)
    return found[np.flatnonzero(~is_part.any(1))] + wholes[kept]


def _are_parts(found: Detections, wholes: Detections) -> np.ndarray:
    """(len(found), len(wholes)). A leg or a door may be taken for an unknown thing. What is small stands apart."""
    families, own = ([FAMILY_OF[name] for name in each.class_names.tolist()] for each in (found, wholes))
    alike = np.array([each in (other, OTHER_THINGS) for each in families for other in own], bool).reshape(-1, len(own))
    is_inside = share_inside(found.boxes, wholes.boxes) > PART_INSIDE
    is_large = _sides(found.boxes)[:, None] > PART_SIDE * _sides(wholes.boxes)
    return alike & ((is_inside & is_large) | (iou(found.boxes, wholes.boxes) > SAME_IOU))


def _sides(boxes: np.ndarray) -> np.ndarray:
    return (boxes[:, 2:] - boxes[:, :2]).max(1)


def _thing_share(classes: np.ndarray) -> float:
    return np.count_nonzero(IS_THING.take(classes)) / max(classes.size, 1)
