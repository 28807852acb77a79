"""A user's own things, on FlickrLogos-27: the thesis's table of choices, and then what `recognise train` makes.

python -m benchmarks.logos LOGOS [choices] [five] [all]
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from benchmarks.tables import print_table
from scene_nodes.camera.image_files import image_files
from scene_nodes.learning.recognition.region_classifier import (
    BoxedPicture,
    Choices,
    contexts_of,
    train_region_classifier,
    tuned_threshold,
)
from scene_nodes.learning.recognition.thing_pictures import ThingPicture, read_thing_pictures
from scene_nodes.learning.recognition.things import STEPS, boxed_pictures, held_out, learn_things
from scene_nodes.recognition.classifier import PatchClassifier
from scene_nodes.recognition.names import UNKNOWN
from scene_nodes.recognition.regions import propose_regions
from scene_nodes.recognition.things import BATCH, ThingFinder, best_classes

NO_LOGO, TABLE_STEPS = "none", 800
ROWS = {
    "labelled boxes alone": Choices(False, False, False, False, False, False),
    "a background class": Choices(True, False, False, False, False, False),
    "proposals as positives": Choices(True, True, False, False, False, False),
    "random shifts": Choices(True, True, True, False, False, False),
    "balanced and normalised": Choices(True, True, True, True, False, False),
    "weighted by overlap": Choices(True, True, True, True, True, False),
}

Queries = list[tuple[str, np.ndarray]]


def scored(queries: Queries, names: list[str]) -> dict[str, float]:
    """The queries have no boxes, so each picture gets one name or none."""
    right = sum(truth == name != NO_LOGO for (truth, _), name in zip(queries, names, strict=True))
    named, logos = sum(name != NO_LOGO for name in names), sum(truth != NO_LOGO for truth, _ in queries)
    return {"precision": right / max(named, 1), "recall": right / logos, "F1": 2 * right / (named + logos)}


def choices_table(things: dict[str, list[ThingPicture]], queries: Queries) -> None:
    random, rows = np.random.default_rng(0), {}
    train, val = ([[], *part] for part in zip(*map(held_out, things.values()), strict=True))
    known = contexts_of(map(BoxedPicture._make, boxed_pictures(train, random)), sum(map(len, train)), random)
    held = list(map(BoxedPicture._make, boxed_pictures(val, random)))
    regions = [propose_regions(image) for _, image in queries]
    for row, choices in ROWS.items():
        model = train_region_classifier(known, TABLE_STEPS, choices, np.random.default_rng(0))
        (threshold, val_f1), network = (
            tuned_threshold(model, held, choices),
            PatchClassifier(model, choices.planes, BATCH),
        )
        answers = [
            best_classes(network.outputs(image, boxes)) for (_, image), boxes in zip(queries, regions, strict=True)
        ]
        names = [list(things)[best[odds.argmax()]] if odds.max() >= threshold else NO_LOGO for best, odds in answers]
        rows[row] = {"val F1": val_f1, **scored(queries, names)}
    print_table("choice, added in turn", rows)


def product(things: dict[str, list[ThingPicture]], queries: Queries, most: int | None = None) -> None:
    chosen = {name: held_out(each)[0][:most] if most else each for name, each in things.items()}
    finder, start = ThingFinder(learn_things(chosen, [], STEPS, 0)), time.process_time()
    names = [next((each.name for each in finder.find(image) if each.name != UNKNOWN), NO_LOGO) for _, image in queries]
    milliseconds = 1000 * (time.process_time() - start) / len(queries)
    print_table("pictures of each", {str(most or "all"): {**scored(queries, names), "CPU ms": milliseconds}})


PARTS: dict[str, Callable] = {"choices": choices_table, "five": partial(product, most=5), "all": product}

if __name__ == "__main__":
    cv2.setNumThreads(1)
    root = Path(sys.argv[1])
    folders = sorted((root / "queries").iterdir())
    asked = [(folder.name, ThingPicture(path).read()[0]) for folder in folders for path in image_files(folder)]
    for part in sys.argv[2:] or PARTS:
        PARTS[part](read_thing_pictures(root / "things")[0], asked)
