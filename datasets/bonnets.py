"""Give BDD100K's training pictures model-labelled bonnets, as a column of their index. No set labels them.

python -m datasets.bonnets WIDER
"""

import csv
import sys
from pathlib import Path

import cv2
import numpy as np
from scipy.optimize import least_squares
from tqdm import tqdm

from scene_nodes.classes import CLASS_ID
from scene_nodes.frame import Frame
from scene_nodes.learning.labelled.sets import read_examples
from scene_nodes.learning.labelled.tables import read_table
from scene_nodes.network.backends import open_runner
from scene_nodes.network.contract import OWN_VEHICLE
from scene_nodes.network.reference import cropped
from scene_nodes.pipeline.prepare import Preparer
from scene_nodes.settings import Settings
from scene_nodes.support.files import replacing

EVERY, PIXELS = 3, 300_000
SUSPECT_CHANCE, SURE_CHANCE = 0.02, 0.3
HIGHEST, LEAST_HEIGHT, TOLERANCE = 0.6, 0.04, 0.02  # of the picture's height
LEAST_AGREEING = 0.55  # of the columns


def outline(chances: np.ndarray, classes: np.ndarray) -> np.ndarray | None:
    """The rows of a parabola at the left, middle and right. The network may suspect a bonnet, or call it pavement."""
    chances = cv2.resize(chances, classes.shape[::-1])
    body = np.logical_and.accumulate(((chances > SUSPECT_CHANCE) | (classes == CLASS_ID["sidewalk"]))[::-1])[::-1]
    tops, powers = 1 - body.mean(0), np.vander(np.linspace(-1, 1, body.shape[1]), 3)
    fit = least_squares(lambda terms: powers @ terms - tops, (0, 0, np.median(tops)), loss="cauchy", f_scale=TOLERANCE)
    rows, agreeing = np.polyval(fit.x, (-1, 0, 1)), np.mean(np.abs(fit.fun) < TOLERANCE)
    is_shaped = HIGHEST < rows[1] < 1 - LEAST_HEIGHT and fit.x[0] > -TOLERANCE
    return rows if is_shaped and agreeing > LEAST_AGREEING and chances[body].max() > SURE_CHANCE else None


def main(folder: Path) -> None:
    rows, settings = read_table(folder / "index.csv", ("name", "split")), Settings(pixel_budget=PIXELS)
    if "bonnet" in rows[0]:
        return
    runner, preparer, found = open_runner(settings), Preparer(settings), {}
    for example in tqdm(read_examples(folder, ("train",))[::EVERY], "bonnets", disable=None):
        (maps,) = runner.run([prepared := preparer.prepare(Frame(example.read_image()))])
        maps = cropped(maps, *prepared.view.size)
        if (heights := outline(maps.seen[OWN_VEHICLE], maps.classes)) is not None:
            found[example.name] = " ".join(f"{each:.3f}" for each in heights)
    with replacing(folder / "index.csv") as partial, partial.open("w", newline="") as file:
        table = csv.DictWriter(file, [*rows[0], "bonnet"])
        table.writeheader()
        table.writerows(row | {"bonnet": found.get(row["name"], "")} for row in rows)


if __name__ == "__main__":
    main(Path(sys.argv[1], "bdd100k_boxes"))
