"""Examples for the `seen` head: the camera's own vehicle, and spoilt pictures."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from scene_nodes.classes import CLASS_ID, UNLABELLED
from scene_nodes.learning.labelled.objects import LabelledObject
from scene_nodes.learning.labelled.schemes import SCENERY, code_of
from scene_nodes.learning.network.samples import Sample
from scene_nodes.network.contract import OWN_VEHICLE, SEEN_STATES, SPOILT, WORLD

WORLD_OR_VEHICLE = len(SEEN_STATES)  # a seen code, like the states themselves
BONNET_SHARE = 0.3  # of a picture's height, from the bottom
OUTLINE_MARGIN, ROAD_AHEAD = 0.025, 0.07  # of its height
SURELY_HIDDEN, SURELY_CLEAR = 0.8, 0.2  # opacities
MOST_HIDDEN = 0.35
CHANGE_SPAN_PX, LEAST_CHANGE = 65, 3  # in grey levels, on average

Random = np.random.Generator
Cover = tuple[np.ndarray, np.ndarray]  # a picture, and its opacity


def seen_codes(sample: Sample) -> np.ndarray:
    """An unlabelled band right across the bottom of a labelled picture is a bonnet."""
    seen, top = np.full_like(sample.codes, WORLD), round((1 - BONNET_SHARE) * len(sample.codes))
    unlabelled = sample.codes[top:] == UNLABELLED
    seen[top:][unlabelled] = WORLD_OR_VEHICLE
    if unlabelled[-2].mean() > 0.95 and unlabelled[0].mean() < 0.2:
        seen[top:][np.logical_and.accumulate(unlabelled[::-1])[::-1]] = OWN_VEHICLE
    for each in sample.objects:
        if each.kinds:
            seen[each.region(seen.shape, 0.8)] = WORLD
    return seen


def with_bonnet_marked(sample: Sample) -> Sample:
    """Its class is road, as is what lies just ahead of it, so that a bonnet that `seen` misses ends no free space."""
    if not sample.bonnet:
        return sample
    assert sample.seen is not None
    (rows, columns), seen, codes = sample.codes.shape, sample.seen.copy(), sample.codes.copy()
    across = np.linspace(-1, 1, columns)
    tops = rows * np.polyval(np.polyfit((-1, 0, 1), sample.bonnet, 2), across)
    start = max(int(tops.min() - rows * ROAD_AHEAD), 0)
    below = (np.arange(start, rows)[:, None] - tops) / rows
    unboxed = codes[start:] == code_of(SCENERY)
    seen[:start], seen[start:][below < -OUTLINE_MARGIN] = WORLD, WORLD
    seen[start:][unboxed & (np.abs(below) <= OUTLINE_MARGIN)] = WORLD_OR_VEHICLE
    seen[start:][unboxed & (below > OUTLINE_MARGIN)] = OWN_VEHICLE
    codes[start:][unboxed & (below > -ROAD_AHEAD * (np.abs(across) < 0.25))] = CLASS_ID["road"]
    return replace(sample, seen=seen, codes=codes)


def with_own_vehicle(crop: Sample, random: Random) -> Sample:
    return _covered(crop, _bonnet(crop.image, random), OWN_VEHICLE)


def spoilt(crop: Sample, random: Random) -> Sample:
    """A plain floor looks the same out of focus, so where a cover changes nothing it teaches nothing."""
    covered = _covered(crop, SPOILERS[random.integers(len(SPOILERS))](crop.image, random), SPOILT)
    change = cv2.blur(cv2.absdiff(covered.image, crop.image), (CHANGE_SPAN_PX,) * 2).max(2)
    assert covered.seen is not None
    covered.seen[(covered.seen == SPOILT) & (change < LEAST_CHANGE)] = UNLABELLED
    return covered


def _covered(crop: Sample, cover: Cover, state: int) -> Sample:
    assert crop.seen is not None
    picture, opacity = cover[0].clip(0, 255).astype(np.uint8), cover[1].astype(np.float32)
    touched = opacity > SURELY_CLEAR

    def readable(labels: list[LabelledObject]) -> list[LabelledObject]:
        parts = [touched[each.region(touched.shape)] for each in labels]
        shares = [part.mean() if part.size else 0 for part in parts]
        kept = [(each, share) for each, share in zip(labels, shares, strict=True) if share < 0.97]
        return [replace(each, kinds=()) if share > MOST_HIDDEN else each for each, share in kept]

    return replace(
        crop,
        image=cv2.blendLinear(picture, crop.image, opacity, 1 - opacity),
        codes=np.where(touched, UNLABELLED, crop.codes).astype(np.uint8),
        seen=np.where(opacity > SURELY_HIDDEN, state, np.where(touched, UNLABELLED, crop.seen)).astype(np.uint8),
        objects=readable(crop.objects),
        signals=crop.signals and readable(crop.signals),
    )


def _bonnet(image: np.ndarray, random: Random) -> Cover:
    """Paint that mirrors the scene, or a dull dashboard, with seams and at times a wiper."""
    rows, columns = image.shape[:2]
    across = np.linspace(-1, 1, columns) - random.uniform(-0.8, 0.8)
    edge = rows * (random.uniform(0.62, 0.92) + random.uniform(0, 0.12) * np.abs(across) ** random.uniform(2, 3))
    below = np.arange(rows)[:, None] - edge
    mirrored = cv2.resize(cv2.resize(image[: int(edge.min())][::-1], (48, 40)), (columns, rows // 3))
    gloss, paint = random.uniform(0, 0.6) * random.integers(2), _colour(random) * random.random() ** 2
    body = gloss * np.resize(np.roll(np.tile(mirrored, (4, 1, 1)), int(edge.min()), 0), image.shape) + paint
    bands = np.searchsorted(np.sort(random.uniform(2, 0.3 * rows, 4)), below)
    body = body * (random.uniform(0.35, 1.3, 5)[bands] * (0.7 + 0.6 * _clouds(image, 4, random)))[..., None]
    opacity = (below / random.uniform(1, 5) + 0.5).clip(0, 1).astype(np.float32)
    if random.random() < 0.3:
        ends = [(int(x), int(edge.min() + random.uniform(-0.1, 0.15) * rows)) for x in random.uniform(0, columns, 2)]
        for layer, value in ((body, (12, 12, 12)), (opacity, (1,))):
            cv2.line(layer, *ends, value, rows // 40)
    return cv2.GaussianBlur(body.astype(np.float32), (5, 5), 1.2), opacity


def _dirt(image: np.ndarray, random: Random) -> Cover:
    """Mud, a leaf or a finger: too near the lens to be sharp."""
    shading = random.uniform(0.2, 1.2) * (0.5 + _clouds(image, int(random.integers(2, 14)), random))
    return _colour(random) * shading[..., None] + 0.2 * _blurred(image, 6), _patches(image, random)


def _defocus(image: np.ndarray, random: Random) -> Cover:
    return _blurred(image, int(random.integers(8, 22))), _patches(image, random)


def _glare(image: np.ndarray, random: Random) -> Cover:
    return _blurred(image, 6) * 0.1 + random.uniform(228, 255, 3), _patches(image, random)


def _card(image: np.ndarray, random: Random) -> Cover:
    """What a driver shows in place of a picture: a plain field or bars, with words."""
    rows, columns = image.shape[:2]
    bars = random.integers(0, 256, (random.integers(1, 4), random.choice([1, 1, 4, 8]), 3), np.uint8)
    card = cv2.resize(bars, (columns, rows), interpolation=cv2.INTER_NEAREST)
    for _ in range(random.integers(4)):
        words, corner = "".join(map(chr, random.integers(48, 91, 12))), random.integers([columns // 2, rows]).tolist()
        cv2.putText(card, words, corner, int(random.integers(5)), random.uniform(0.5, 2), _colour(random).tolist(), 2)
    return card, np.ones((rows, columns))


def _tear(image: np.ndarray, random: Random) -> Cover:
    """A transfer that broke off, so that the rest is a smear, a plain colour, noise or scrambled."""
    start = int(random.uniform(0, 0.85) * len(image))
    fills = (lambda *_: image[start], lambda *_: _colour(random), _noise, _tiles, _slipped, _misread)
    opacity = np.broadcast_to(np.arange(len(image))[:, None] >= start, image.shape[:2])
    return np.broadcast_to(fills[random.integers(len(fills))](image, random), image.shape), opacity


def _noise(image: np.ndarray, random: Random) -> np.ndarray:
    return random.integers(0, 256, image.shape, np.uint8)


def _tiles(image: np.ndarray, random: Random) -> np.ndarray:
    """The picture's own pixels from the wrong places, so that sharp edges remain."""
    ys, xs = np.indices(image.shape[:2])
    side, shape = random.choice([8, 16, 32, 48]), np.reshape(image.shape[:2], (2, 1, 1))
    starts = random.integers(shape, size=(2, *image.shape[:2]))[:, ys // side, xs // side]
    tiles = (starts + random.integers(2) * np.stack([ys % side, xs % side])) % shape
    return image[tiles[0], tiles[1]]


def _slipped(image: np.ndarray, random: Random) -> np.ndarray:
    ys, xs = np.indices(image.shape[:2])
    slips = (random.choice([-1, 1]) * random.uniform(3, 16) * ys).astype(int)
    return image[ys, (xs + slips) % image.shape[1]]


def _misread(image: np.ndarray, random: Random) -> np.ndarray:
    """Samples of one layout, read as another."""
    colours = cv2.cvtColor(image, int(random.choice([cv2.COLOR_BGR2YUV, cv2.COLOR_BGR2RGBA, cv2.COLOR_BGR2GRAY])))
    return np.resize(
        np.atleast_3d(colours).transpose(2, 0, 1) if random.random() < 0.5 else colours[..., 1:], image.shape
    )


def _pattern(image: np.ndarray, random: Random) -> Cover:
    """Waves, as interference gives, or flat facets, as foil and ice do."""
    if random.random() < 0.5:
        phases = np.tensordot(random.normal(0, 0.25, 2), np.indices(image.shape[:2]), 1)
        shading = 1 + random.uniform(0.3, 1) * np.sin(phases + 6 * random.random() * _clouds(image, 3, random))
    else:
        levels = sum(
            np.round(random.uniform(2, 7) * _clouds(image, cells, random)) for cells in random.integers(3, 12, 2)
        )
        shading = 0.7 + random.uniform(0.04, 0.15) * levels
    return _colour(random) * shading[..., None] + 0.15 * _blurred(image, 16), _patches(image, random)


def _fabric(image: np.ndarray, random: Random) -> Cover:
    """Cloth, tape or frost, far enough from the lens to be sharp. It has no perspective, as a floor has."""
    grain = random.random(np.exp(random.uniform(1.5, 5, 2)).astype(int), np.float32)
    pattern = cv2.resize(
        grain, image.shape[1::-1], interpolation=int(random.choice([cv2.INTER_CUBIC, cv2.INTER_LINEAR]))
    )
    shading = 1 + random.uniform(0.3, 1.5) * (pattern - 0.5) + 0.4 * (_clouds(image, 4, random) - 0.5)
    return _colour(random) * shading[..., None], _patches(image, random)


def _inverted(image: np.ndarray, _random: Random) -> Cover:
    return image[::-1], np.ones(image.shape[:2])


SPOILERS: tuple[Callable[[np.ndarray, Random], Cover], ...]
SPOILERS = (*[_dirt, _defocus, _fabric, _tear, _pattern] * 2, _tear, _glare, _card, _inverted)


def _colour(random: Random) -> np.ndarray:
    return random.uniform(10, 200) * random.uniform(0.6, 1.25, 3)


def _blurred(image: np.ndarray, coarseness_px: int) -> np.ndarray:
    small = cv2.resize(image, None, fx=1 / coarseness_px, fy=1 / coarseness_px, interpolation=cv2.INTER_AREA)
    return cv2.resize(cv2.GaussianBlur(small, (5, 5), 1), image.shape[1::-1], interpolation=cv2.INTER_CUBIC)


def _clouds(image: np.ndarray, cells: int, random: Random) -> np.ndarray:
    return cv2.resize(random.random((cells, cells), np.float32), image.shape[1::-1], interpolation=cv2.INTER_CUBIC)


def _patches(image: np.ndarray, random: Random) -> np.ndarray:
    """An opacity that covers some of the picture, or all of it."""
    level = random.uniform(-0.3, 0.75)
    return ((_clouds(image, int(random.integers(2, 6)), random) - level) * random.uniform(5, 25)).clip(0, 1)
