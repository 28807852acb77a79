"""Write ADE20K's rooms and streets in the indexed layout. Its masks have classes, but do not tell objects apart.

python -m datasets.ade REPOSITORIES OUT
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from datasets.convert import Folder, Picture, write_set
from scene_nodes.camera.image_files import JPEG_FILL
from scene_nodes.classes import UNLABELLED
from scene_nodes.learning.labelled.schemes import ADE

FOLDER = Folder("siddhantsomani/DeepLearning", "f3931836", "ADEChallengeData2016")
WEIGHT, LEAST_SIDE_PX, LEAST_GROUND_SHARE = 0.7, 380, 0.1
EVERY_HOME_ROOM = 3  # They are half of the set, and few robots work in them.
HOME_ROOMS = ("bedroom", "living_room", "bathroom", "kitchen", "dining_room", "hotel_room")
# The numbers of objectInfo150.txt. All others are furniture, rocks, water, stairs and the like.
NUMBERS = {
    "road": (7, 55),
    "floor": (4, 12, 29, 53),
    "soil": (10, 14, 30, 47, 92, 95),
    "wall": (1, 6, 9, 15, 19, 23, 28, 43, 59, 64, 101, 145),
    "building": (2, 26, 49, 62, 80, 85, 87),
    "fence": (33, 39, 96),
    "pole": (88, 94),
    "light": (137,),
    "plant": (5, 18, 67, 73),
    "sky": (3,),
    "person": (13,),
    "car": (21, 103),
    "truck": (84,),
    "bus": (81,),
    "motorcycle": (117,),
    "bicycle": (128,),
    "animal": (127,),
}
UNSURE_NUMBERS = (0, 44, 77, 91, 93, 104, 124, 133)  # none; signs and names; boats and planes; clothes and statues
# A part of a mask is taken for one object if it is this tall for its width, and fills this much of its box.
SINGLE = {"person": (2.0, 5.0, 0.45), "car": (0.65, 1.0, 0.75)}
IN_GROUPS = ("truck", "bus", "motorcycle", "bicycle", "animal")
LEAST_HEIGHT_PX, LEAST_PIXELS = 36, 12


def pictures(folder: Folder) -> Iterator[Picture]:
    table = np.full(256, list(ADE).index("other"), np.uint8)
    for name, numbers in NUMBERS.items():
        table[list(numbers)] = list(ADE).index(name)
    table[list(UNSURE_NUMBERS)] = UNLABELLED
    scenes = [row.split() for row in folder.read(f"{folder.path}/sceneCategories.txt").decode().splitlines()]
    for number, (name, scene) in enumerate(scenes):
        if "train" in name and not (scene in HOME_ROOMS and number % EVERY_HOME_ROOM):
            labels = table[folder.mask(f"{folder.path}/annotations/training/{name}.png")]
            ground = labels <= list(ADE).index("soil")
            if min(labels.shape) >= LEAST_SIDE_PX and ground.mean() >= LEAST_GROUND_SHARE:
                image = folder.image(f"{folder.path}/images/training/{name}.jpg")
                if not (image[-1] == JPEG_FILL).all():  # two were cut short, and then saved again
                    yield Picture(name, image, labels=labels, boxes=list(boxes_in(labels)))


def boxes_in(labels: np.ndarray) -> Iterator[tuple]:
    """A box for each part of a road user's mask. One that may hold several, or only a piece, is to be ignored."""
    for name in (*SINGLE, *IN_GROUPS):
        mask = (labels == list(ADE).index(name)).astype(np.uint8)
        for x, y, width, height, pixels in cv2.connectedComponentsWithStats(mask)[2][1:].tolist():
            least_aspect, most_aspect, least_fill = SINGLE.get(name, (np.inf, 0, 1))
            is_shaped = least_aspect < height / width < most_aspect and pixels > least_fill * width * height
            is_whole = mask[max(y - height // 2, 0) : y + 3 * height // 2, x : x + width].sum() < 1.05 * pixels
            if pixels >= LEAST_PIXELS:
                yield name, x, y, width, height, int(not (is_shaped and is_whole and height >= LEAST_HEIGHT_PX))


if __name__ == "__main__":
    FOLDER.root, out = Path(sys.argv[1]), Path(sys.argv[2], "ade")
    if not (out / "index.csv").exists():
        write_set(pictures(FOLDER), WEIGHT, out)
