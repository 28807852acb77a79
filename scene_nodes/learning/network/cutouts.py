"""People, animals and other things, cut out by their masks so that they can be pasted elsewhere."""

from collections import defaultdict
from typing import NamedTuple

import cv2
import numpy as np

from scene_nodes.classes import PEOPLE, UNLABELLED, VULNERABLE
from scene_nodes.geometry.boxes import boxes_of, clip_boxes, share_inside
from scene_nodes.learning.labelled.schemes import codes_within
from scene_nodes.learning.network.samples import Sample, StoredSample

MOST_SAMPLES = 4000  # with LONGEST_SIDE_PX, this bounds the memory
LONGEST_SIDE_PX, LEAST_HEIGHT_PX = 200, 40
STANDING_ASPECT = 2.0
_OWN_PIXELS = {
    "person": codes_within(("person",)),
    "rider": codes_within(VULNERABLE),
    "animal": codes_within(("unknown",)),
    "unknown": codes_within(("unknown",)),
}


class Cutout(NamedTuple):
    pixels: np.ndarray
    codes: np.ndarray  # UNLABELLED outside the object

    @property
    def mask(self) -> np.ndarray:
        return self.codes != UNLABELLED


def gather_cutouts(samples: list[StoredSample]) -> dict[str, list[Cutout]]:
    """By pose or kind: standing, crouching, rider, animal and unknown."""
    samples, cutouts = [each for each in samples if each.has_cutouts], defaultdict(list)
    for stored in samples[:: len(samples) // MOST_SAMPLES + 1]:
        for sort, cutout in cutouts_of(stored.load()):
            cutouts[sort].append(cutout)
    return dict(cutouts)


def cutouts_of(sample: Sample) -> list[tuple[str, Cutout]]:
    """Those that are whole and alone."""
    boxes, (rows, columns), found = boxes_of(sample.objects), sample.codes.shape, []
    crowding = share_inside(boxes, boxes_of(each for each in sample.objects if not set(each.kinds) - set(PEOPLE)))
    for each, (x0, y0, x1, y1), shares in zip(
        sample.objects, clip_boxes(boxes, columns, rows).round().astype(int), crowding, strict=True
    ):
        kind, inside = each.kinds[0] if len(each.kinds) == 1 else "", min(x0, y0, columns - x1, rows - y1) > 1
        if kind not in _OWN_PIXELS or y1 - y0 < LEAST_HEIGHT_PX or x1 - x0 < 8:
            continue
        if kind != "unknown" and (not inside or shares.sum() > 0.1 + (kind in PEOPLE)):
            continue
        codes = sample.codes[y0:y1, x0:x1]
        mask = _OWN_PIXELS[kind][codes]
        if 0.3 < mask.mean() < (0.8 if kind in PEOPLE else 1.01) and mask.any(1).mean() > 0.9:
            pose = "standing" if y1 - y0 > STANDING_ASPECT * (x1 - x0) else "crouching"
            cutout = Cutout(sample.image[y0:y1, x0:x1], np.where(mask, codes, UNLABELLED).astype(np.uint8))
            scale = min(LONGEST_SIDE_PX / max(codes.shape), 1)
            found.append((pose if kind == "person" else kind, resized(cutout, scale * (x1 - x0), scale * (y1 - y0))))
    return found


def resized(cutout: Cutout, width: float, height: float) -> Cutout:
    size = max(round(width), 2), max(round(height), 2)
    smoothing = cv2.INTER_AREA if height < len(cutout.codes) else cv2.INTER_LINEAR
    return Cutout(
        cv2.resize(cutout.pixels, size, interpolation=smoothing),
        cv2.resize(cutout.codes, size, interpolation=cv2.INTER_NEAREST_EXACT),
    )


def turned(cutout: Cutout, degrees: float) -> Cutout:
    """Turned in the picture's plane, and trimmed to its mask."""
    rows, columns = cutout.codes.shape
    side = int(np.hypot(rows, columns)) + 2
    warp = cv2.getRotationMatrix2D((columns / 2, rows / 2), degrees, 1)
    warp[:, 2] += (side - columns) / 2, (side - rows) / 2
    pixels = cv2.warpAffine(cutout.pixels, warp, (side, side), borderMode=cv2.BORDER_REPLICATE)
    codes = cv2.warpAffine(cutout.codes, warp, (side, side), flags=cv2.INTER_NEAREST, borderValue=(UNLABELLED,))
    x, y, width, height = cv2.boundingRect((codes != UNLABELLED).astype(np.uint8))
    return Cutout(pixels[y : y + height, x : x + width], codes[y : y + height, x : x + width])


def painted_box(texture: np.ndarray, code: int, random: np.random.Generator) -> Cutout:
    """A crate, block or parcel, which no set of cut-outs holds: two sides and a top, each lit differently."""
    height, width = 72, int(72 * random.uniform(0.6, 2.6))
    lid, corner = height * random.uniform(0.05, 0.3), width * random.uniform(0.1, 0.9)
    colour = random.uniform(25, 235) * random.uniform(0.55, 1.15, 3) ** random.integers(2)
    grain = random.random() ** 2
    surface = grain * cv2.resize(texture, (width, height)) + (1 - grain) * colour
    faces = (
        [(0, lid / 2), (corner, lid), (corner, height), (0, height - lid / 2)],
        [(corner, lid), (width, lid / 2), (width, height - lid / 2), (corner, height)],
        [(0, lid / 2), (width - corner, 0), (width, lid / 2), (corner, lid)],
    )
    light = np.zeros((height, width), np.float32)
    for face, shade in zip(faces, random.uniform((0.5, 0.6, 0.9), (1.0, 1.0, 1.3)), strict=True):
        cv2.fillConvexPoly(light, np.array(face, np.int32), (shade,))
    pixels = (surface * np.where(light > 0, light, 0.7)[..., None]).clip(0, 255).astype(np.uint8)
    return Cutout(pixels, np.where(light > 0, code, UNLABELLED).astype(np.uint8))


def painted_symbol(random: np.random.Generator) -> Cutout:
    """Letters, an arrow or the strokes of a bicycle, as they are painted on a road and seen from above."""
    side, sort = LONGEST_SIDE_PX, random.integers(3)
    paint, stroke = np.zeros((side, side), np.uint8), int(random.integers(9, 26))
    points = random.integers(side // 5, 4 * side // 5, (6, 2)).tolist()
    if sort == 0:
        word = "".join(map(chr, random.integers(48, 91, random.integers(2, 6))))
        cv2.putText(paint, word, (4, side // 2), cv2.FONT_HERSHEY_SIMPLEX, 8 / len(word), (1,), stroke // 2)
    elif sort == 1:
        cv2.line(paint, (side // 2, side), points[0], (1,), stroke)
        cv2.fillConvexPoly(paint, np.array(points[0]) + random.integers(-side // 4, side // 4, (3, 2)), (1,))
    else:
        cv2.polylines(paint, [np.array(points)], False, (1,), stroke // 2)
        for centre in points[:2]:
            cv2.circle(paint, centre, side // 6, (1,), stroke // 2)
    codes = np.where(paint, 0, UNLABELLED).astype(np.uint8)
    return turned(Cutout(np.zeros((side, side, 3), np.uint8), codes), random.normal(0, 20))
