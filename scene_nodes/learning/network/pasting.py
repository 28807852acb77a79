"""Stand people and things on a sample's ground, at the size and in the light of where they stand."""

import math
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from scene_nodes.classes import CLASS_ID
from scene_nodes.geometry.boxes import boxes_of, share_inside
from scene_nodes.learning.labelled.objects import LabelledObject
from scene_nodes.learning.network.cutouts import Cutout, painted_box, painted_symbol, resized, turned
from scene_nodes.learning.network.placing import Spot, random_spots
from scene_nodes.learning.network.samples import Sample

SPOTS = 6
NOMINAL_FOCAL_PX = 1000.0  # where a set gives none; it cancels out of real_size
DAYLIGHT_GROUND = 105.0
MOST_ENLARGEMENT, LEAST_HEIGHT_PX = 3.5, 9
MOST_HIDDEN = 0.3
LEAST_CONTRAST = 10  # grey levels
PASTED_SCORE = 0.99


class Choice(NamedTuple):
    chance: float
    cutouts: str  # which sort
    kind: str  # empty for a mark on the ground, which is no obstacle
    lengths_m: tuple[float, float]  # of the cut-out's longer side


CHOICES = {
    "adult": Choice(0.11, "standing", "person", (1.55, 1.9)),
    "child": Choice(0.05, "standing", "person", (0.9, 1.4)),
    "lying": Choice(0.10, "standing", "person", (1.2, 1.85)),
    "crouching": Choice(0.04, "crouching", "person", (0.8, 1.3)),
    "rider": Choice(0.04, "rider", "rider", (1.65, 1.9)),
    "animal": Choice(0.07, "animal", "animal", (0.5, 2.0)),
    "thing": Choice(0.21, "unknown", "unknown", (0.3, 1.3)),
    "box": Choice(0.13, "unknown", "unknown", (0.3, 1.2)),
    "mark": Choice(0.13, "unknown", "", (0.5, 2.5)),
    "symbol": Choice(0.12, "unknown", "", (0.7, 3.0)),
}


def with_pasted(sample: Sample, cutouts: dict[str, list[Cutout]], random: np.random.Generator) -> Sample:
    focal_px = sample.focal_px if math.isfinite(sample.focal_px) else NOMINAL_FOCAL_PX

    sample = replace(
        sample, image=sample.image.copy(), codes=sample.codes.copy(), objects=list(sample.objects), focal_px=focal_px
    )
    names = random.choice(list(CHOICES), SPOTS, p=[each.chance for each in CHOICES.values()])
    for name, spot in zip(names, random_spots(sample, SPOTS, random), strict=False):
        choice = CHOICES[name]
        if pool := cutouts.get(choice.cutouts):
            cutout = _posed(name, pool[random.integers(len(pool))], random)
            length_m = math.exp(random.uniform(*np.log(choice.lengths_m)))
            scale = length_m * spot.px_per_metre / max(cutout.codes.shape)
            if scale < MOST_ENLARGEMENT:
                _paste(sample, resized(cutout, *np.multiply(cutout.codes.shape[::-1], scale)), name, spot, random)
    return sample


def _posed(name: str, cutout: Cutout, random: np.random.Generator) -> Cutout:
    rows, columns = cutout.codes.shape
    if name == "lying":
        return turned(cutout, random.choice([-90, 90]) + random.normal(0, 7))
    if name == "child":
        return resized(cutout, 1.2 * columns, rows)
    if name == "box":
        return painted_box(cutout.pixels, CLASS_ID["unknown"], random)
    if name == "mark":
        return _foreshortened(cutout, 0.4, random)
    if name == "symbol":
        return _foreshortened(painted_symbol(random), 0.55, random)
    if name == "thing":  # a few hundred objects must stand for all
        cutout = resized(cutout, columns * random.uniform(0.7, 1.4), rows)
        cutout = (
            cutout._replace(pixels=cutout.pixels[..., random.integers(3, size=3)]) if random.random() < 0.5 else cutout
        )
    return turned(cutout, random.uniform(0, 360)) if name == "thing" and random.random() < 0.4 else cutout


def _foreshortened(cutout: Cutout, tallest: float, random: np.random.Generator) -> Cutout:
    """As it looks lying flat. `tallest` is a share of its width."""
    columns = cutout.codes.shape[1]
    return resized(cutout, columns, max(columns * random.uniform(0.08, tallest), 4))


def _paste(sample: Sample, cutout: Cutout, name: str, spot: Spot, random: np.random.Generator) -> None:
    """Unless it would leave the picture, hide a labelled object or stand behind one."""
    (height, width), (rows, columns), kind = cutout.codes.shape, sample.codes.shape, CHOICES[name].kind
    x0, y0 = round(spot.x - width / 2), round(spot.y - height)
    if min(x0, y0, columns - x0 - width, rows - y0 - height) < 0 or (kind and height < LEAST_HEIGHT_PX):
        return
    box, others = np.array([[x0, y0, x0 + width, y0 + height]], float), boxes_of(sample.objects)
    hidden = share_inside(others, box)[:, 0]
    if (hidden > np.where((others[:, 3] < spot.y) & bool(kind), MOST_HIDDEN, 0)).any():
        return
    if random.random() < 0.5:
        cutout = Cutout(cutout.pixels[:, ::-1], cutout.codes[:, ::-1])
    region, mask = np.s_[y0 : y0 + height, x0 : x0 + width], cutout.mask
    if kind:
        ground = sample.image[max(y0 + height - 8, 0) : y0 + height + 8, x0 : x0 + width].mean((0, 1)) + 1
        pixels = _relit(cutout.pixels, ground, random)
        if cv2.absdiff(pixels, sample.image[region])[mask].mean() < LEAST_CONTRAST:
            return  # to label what cannot be seen would teach phantoms
        _cast_shadow(sample.image, x0, y0 + height, width, random)
        sample.codes[region][mask] = cutout.codes[mask]
        depth = sample.focal_px / spot.px_per_metre if spot.is_measured else math.nan
        label = LabelledObject(tuple(box[0]), (kind,), nearest_z=depth, score=PASTED_SCORE)
        # With no distance, a child must not teach an adult's height.
        sample.objects.append(label if spot.is_measured else replace(label, occluded=1))
    else:
        pixels = _ground_mark(sample.image[region], name == "symbol", random)
    opacity = cv2.GaussianBlur(mask.astype(np.float32), (3, 3), random.uniform(0.4, 1.0))
    sample.image[region] = cv2.blendLinear(pixels, sample.image[region], opacity, 1 - opacity)


def _relit(pixels: np.ndarray, ground_bgr: np.ndarray, random: np.random.Generator) -> np.ndarray:
    brightness = np.clip((ground_bgr.mean() / DAYLIGHT_GROUND) ** 0.8, 0.3, 1.1) * random.uniform(0.75, 1.2)
    haze = random.uniform(0, 0.22)
    lit = (1 - haze) * brightness * (ground_bgr / ground_bgr.mean()) ** 0.6 * pixels + haze * ground_bgr
    return cv2.GaussianBlur(lit.clip(0, 255).astype(np.uint8), (3, 3), random.uniform(0.3, 0.9))


def _cast_shadow(image: np.ndarray, left: int, bottom: int, width: int, random: np.random.Generator) -> None:
    reach, start = max(width // 7, 2), left - width // 2 + int(random.normal(0, width / 8))
    part = image[max(bottom - 2 * reach, 0) : bottom + reach, max(start, 0) : max(start + 2 * width, 1)]
    if part.size:
        down, across = (np.linspace(-1, 1, side) for side in part.shape[:2])
        shade = random.uniform(0, 0.65) * np.exp(-(((1.6 * down[:, None]) ** 2 + (1.8 * across) ** 2) ** 2))
        part[:] = part * (1 - shade[..., None])


def _ground_mark(ground: np.ndarray, is_paint: bool, random: np.random.Generator) -> np.ndarray:
    """A repair, a shadow or paint. Without these the network would learn to find pasting."""
    looks = (random.uniform(0.75, 1.3), 0), (random.uniform(0.3, 0.7), 0), (0.6, 1)
    gain, lift = looks[-1 if is_paint else random.integers(3)]
    paint = lift * ground.mean() * random.uniform(0.8, 2) * np.array([random.choice([0.3, 1, 1]), 1, 1])
    return (gain * ground[::-1, ::-1] + paint).clip(0, 255).astype(np.uint8)
