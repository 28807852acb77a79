"""Learn a user's own things. Each joins the image search, and those with many pictures the classifier too."""

import logging
from collections.abc import Iterator

import cv2
import numpy as np
from tqdm import tqdm

from scene_nodes.errors import Refusal
from scene_nodes.geometry.boxes import areas
from scene_nodes.learning.recognition.indexing import build_index, described
from scene_nodes.learning.recognition.thing_pictures import BACKGROUND, ThingPicture
from scene_nodes.recognition.regions import propose_regions
from scene_nodes.recognition.things import RegionClassifier, Things

FEW_PICTURES, MOST_INDEXED, HELD_OUT_EVERY = 5, 30, 5
STEPS = 4000
PASTED_SHARES = (0.12, 0.5)  # of the background's shorter side

log = logging.getLogger(__name__)


def suited_to_classifier(things: dict[str, list[ThingPicture]], background: list[ThingPicture]) -> list[str]:
    """It must see what surrounds a thing, and what is no thing."""
    return [
        name
        for name, pictures in things.items()
        if len(pictures) > FEW_PICTURES and (background or all(each.boxes is not None for each in pictures))
    ]


def learn_things(
    things: dict[str, list[ThingPicture]], background: list[ThingPicture], steps: int, seed: int
) -> Things:
    random, classified, views = np.random.default_rng(seed), suited_to_classifier(things, background), []
    for number, (name, pictures) in enumerate(tqdm(things.items(), "indexing", disable=None)):
        spread = pictures[:: -(-len(pictures) // MOST_INDEXED)]
        own = [(number, *view) for each in spread if (view := described(_largest_crop(each)))]
        if len(pictures) > FEW_PICTURES and name not in classified:
            log.warning(
                "%s is only searched for: a classifier needs pictures in %s/, or a box for each", name, BACKGROUND
            )
        if not own and name not in classified:
            raise Refusal(
                f"{name} has too little detail for the image search: "
                f"give over {FEW_PICTURES} pictures of it, and some without it in {BACKGROUND}/"
            )
        views += own
    index = build_index(views, random) if views else None
    return Things(
        list(things), index, _classifier(things, classified, background, steps, random) if classified else None
    )


def held_out(pictures: list[ThingPicture]) -> tuple[list[ThingPicture], list[ThingPicture]]:
    """Those to train on, and every fifth, from the second."""
    return [each for number, each in enumerate(pictures) if number % HELD_OUT_EVERY != 1], pictures[1::HELD_OUT_EVERY]


def boxed_pictures(pictures: list[list[ThingPicture]], random: np.random.Generator) -> Iterator[tuple]:
    """The fields of a BoxedPicture for each. The first list is the background, on which close pictures are pasted."""
    for label, each in tqdm(
        [(label, each) for label, row in enumerate(pictures) for each in row], "regions", disable=None
    ):
        image, boxes = each.read()
        if label and each.boxes is None:
            image, boxes = _pasted(image, pictures[0][random.integers(len(pictures[0]))].read()[0], random)
        yield image, label, boxes if label else boxes[:0], propose_regions(image)


def _classifier(
    things: dict[str, list[ThingPicture]],
    names: list[str],
    background: list[ThingPicture],
    steps: int,
    random: np.random.Generator,
) -> RegionClassifier:
    from scene_nodes.learning.recognition import region_classifier as regions  # Only this needs torch.

    train, val = map(list, zip(*map(held_out, [background, *(things[name] for name in names)]), strict=True))
    val[0] = val[0] or background
    train_pictures, val_pictures = (
        map(regions.BoxedPicture._make, boxed_pictures(each, random)) for each in (train, val)
    )
    known = regions.contexts_of(train_pictures, sum(map(len, train)), random)
    model = regions.train_region_classifier(known, steps, regions.Choices(), random)
    least_log_odds, f1 = regions.tuned_threshold(model, val_pictures, regions.Choices())
    log.info("the classifier has an F1 of %.2f on the fifth of the pictures that it did not train on", f1)
    return RegionClassifier(model, [list(things).index(name) for name in names], least_log_odds)


def _largest_crop(picture: ThingPicture) -> np.ndarray:
    image, boxes = picture.read()
    x0, y0, x1, y1 = boxes[areas(boxes).argmax()]
    return image[int(y0) : int(np.ceil(y1)), int(x0) : int(np.ceil(x1))]


def _pasted(crop: np.ndarray, background: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    scale = random.uniform(*PASTED_SHARES) * min(background.shape[:2]) / max(crop.shape[:2])
    width, height = (max(round(scale * side), 1) for side in crop.shape[1::-1])
    x, y = random.integers(np.subtract(background.shape[1::-1], (width, height)) + 1)
    background[y : y + height, x : x + width] = cv2.resize(crop, (width, height), interpolation=cv2.INTER_AREA)
    return background, np.array([[x, y, x + width, y + height]], float)
