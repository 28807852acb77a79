"""Lights, signs and markers, painted for the tests."""

import cv2
import numpy as np

from scene_nodes.network.contract import OBJECT_STRIDE

LAMPS = {"red": (40, 30, 255), "yellow": (20, 190, 255), "green": (190, 255, 30)}


def paint_light(image, x, y, colour, width=16):
    """Its box."""
    cv2.rectangle(image, (x, y), (x + width - 1, y + 3 * width - 1), (35, 35, 35), -1)
    for place, (name, lit) in enumerate(LAMPS.items()):
        centre = x + width // 2, y + width * place + width // 2
        cv2.circle(image, centre, round(0.38 * width), lit if name == colour else (55, 55, 55), -1, cv2.LINE_AA)
    return x, y, x + width, y + 3 * width


def paint_no_entry(image, x, y, radius=18):
    cv2.circle(image, (x, y), radius, (45, 40, 190), -1, cv2.LINE_AA)
    long, thick = round(0.75 * radius), round(0.17 * radius)
    cv2.rectangle(image, (x - long, y - thick), (x + long, y + thick), (235, 235, 235), -1)
    return x - radius, y - radius, x + radius + 1, y + radius + 1


def propose(cells, box, kind, score=0.6):
    """As the network would."""
    column, row = (int((box[axis] + box[axis + 2]) / 2 // OBJECT_STRIDE) for axis in (0, 1))
    cells[("light", "sign").index(kind), row, column] = score
    cells[2:, row, column] = (np.array(box) - (np.array([column, row] * 2) + 0.5) * OBJECT_STRIDE) * (-1, -1, 1, 1)


def marker(seed):
    """A label with random print."""
    random, image = np.random.default_rng(seed), np.full((120, 160, 3), 240, np.uint8)
    for _ in range(24):
        letter, corner = chr(random.integers(65, 91)), random.integers((0, 20), (145, 120)).tolist()
        cv2.putText(image, letter, corner, 0, random.uniform(0.6, 1.4), random.integers(150, size=3).tolist(), 3)
    return image


def paste(image, thing, x, y, scale=1.0, degrees=0.0):
    """About its middle. The result is its box."""
    height, width = thing.shape[:2]
    placing = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, scale)
    placing[:, 2] += (x - width / 2, y - height / 2)
    cv2.warpAffine(thing, placing, image.shape[1::-1], image, borderMode=cv2.BORDER_TRANSPARENT)
    corners = np.array([[0, 0, 1], [width, 0, 1], [0, height, 1], [width, height, 1]]) @ placing.T
    return *corners.min(0), *corners.max(0)


def write_folders(root, **pictures):
    for name, images in pictures.items():
        (root / name).mkdir(parents=True)
        for number, image in enumerate(images):
            cv2.imwrite(str(root / name / f"{number}.png"), image)
    return root
