"""Colours and labels, the same in the video and in RViz."""

import math
from collections.abc import Iterable

import cv2
import numpy as np

from scene_nodes.classes import ANY_VEHICLE, PEOPLE, TWO_WHEELERS
from scene_nodes.scene import Obstacle, Signal, Status

Colour = tuple[int, int, int]  # BGR

INK, PANEL, FAINT = (245, 245, 245), (36, 30, 27), (92, 84, 78)
FREE, BLOCKED = (120, 215, 70), (70, 110, 255)
VEHICLE, PERSON, TWO_WHEELER = (255, 190, 70), (60, 200, 255), (255, 140, 210)
ANIMAL, OTHER_THING, SIDEWALK, ALARM = (200, 230, 90), (150, 150, 255), (220, 150, 170), (60, 60, 240)
SIGNAL = (200, 255, 255)
LIGHT_COLOURS = {"red": (80, 80, 255), "yellow": (0, 220, 255), "green": (120, 255, 60)}
STATUS_COLOURS = {Status.OK: FREE, Status.DEGRADED: (40, 170, 255), Status.BLIND: ALARM}
CLASS_COLOURS = {
    **dict.fromkeys(PEOPLE, PERSON),
    **dict.fromkeys(TWO_WHEELERS, TWO_WHEELER),
    **dict.fromkeys(ANY_VEHICLE, VEHICLE),
    "animal": ANIMAL,
}
FONT, FONT_SIZE = cv2.FONT_HERSHEY_SIMPLEX, 0.42
TAG_HEIGHT, TAG_PADDING = 16, 4
LEAST_ARROW_SPEED = 0.3  # metres a second


def colour_of(class_name: str) -> Colour:
    return CLASS_COLOURS.get(class_name, OTHER_THING)


def signal_colour(signal: Signal) -> Colour:
    return LIGHT_COLOURS.get(signal.name, SIGNAL) if signal.kind == "light" else SIGNAL


def id_of(obstacle: Obstacle) -> str:
    return "" if obstacle.id is None else f"#{obstacle.id}"


def label_of(obstacle: Obstacle, *, with_speed: bool = False) -> str:
    label = f"{id_of(obstacle)} {obstacle.class_name} {obstacle.range:.1f} m".strip()
    speed = math.hypot(*obstacle.velocity)
    return f"{label} {speed:.1f} m/s" if with_speed and math.isfinite(speed) else label


def write(
    picture: np.ndarray, text: str, corner: tuple[int, int], colour: Colour = INK, size: float = FONT_SIZE
) -> None:
    cv2.putText(picture, text.encode("ascii", "replace").decode(), corner, FONT, size, colour, 1, cv2.LINE_AA)


def tag_width(text: str) -> int:
    return cv2.getTextSize(text, FONT, FONT_SIZE, 1)[0][0] + 2 * TAG_PADDING


class Labels:
    """Labels that never cover each other. One that finds no free place is left out, so put the nearest first."""

    def __init__(self, picture: np.ndarray) -> None:
        self._picture = picture
        self._taken = np.zeros(picture.shape[:2], bool)

    def put(self, text: str, corners: Iterable[tuple[int, int]], ink: Colour, background: Colour | None = None) -> None:
        """At the first top left corner that is free, moved to lie within the picture."""
        width, (picture_height, picture_width) = tag_width(text), self._picture.shape[:2]
        for left, top in corners:
            left, top = max(min(left, picture_width - width), 0), max(min(top, picture_height - TAG_HEIGHT), 0)
            if not self._taken[tag := np.s_[top : top + TAG_HEIGHT, left : left + width]].any():
                self._taken[tag] = True
                if background:
                    self._picture[tag] = background
                write(self._picture, text, (left + TAG_PADDING, top + TAG_HEIGHT - TAG_PADDING), ink)
                return
