"""Colours and labels, the same in the video and in RViz."""

import math

import cv2
import numpy as np

from scene_nodes.classes import PEOPLE, TWO_WHEELERS
from scene_nodes.scene import Obstacle, Status

Colour = tuple[int, int, int]  # BGR

INK, PANEL, FAINT = (245, 245, 245), (36, 30, 27), (92, 84, 78)
FREE, BLOCKED = (120, 215, 70), (70, 110, 255)
VEHICLE, PERSON, TWO_WHEELER = (255, 190, 70), (60, 200, 255), (255, 140, 210)
STATUS_COLOURS = {Status.OK: FREE, Status.DEGRADED: (40, 170, 255), Status.BLIND: (60, 60, 240)}
FONT = cv2.FONT_HERSHEY_SIMPLEX


def colour_of(class_name: str) -> Colour:
    return PERSON if class_name in PEOPLE else TWO_WHEELER if class_name in TWO_WHEELERS else VEHICLE


def label_of(obstacle: Obstacle, *, with_speed: bool = False) -> str:
    label, speed = f"{obstacle.class_name} {obstacle.range:.1f} m", math.hypot(*obstacle.velocity)
    return f"{label} {speed:.1f} m/s" if with_speed and math.isfinite(speed) else label


def write(picture: np.ndarray, text: str, corner: tuple[int, int], colour: Colour = INK, size: float = 0.42) -> None:
    cv2.putText(picture, text.encode("ascii", "replace").decode(), corner, FONT, size, colour, 1, cv2.LINE_AA)
