"""The camera's picture with what was found in it."""

import cv2
import numpy as np

from scene_nodes.camera.view import halved_down_to
from scene_nodes.classes import CLASS_ID, CLASS_NAMES, FIRST_OBJECT_ID, UNLABELLED
from scene_nodes.drawing import style
from scene_nodes.drawing.birds_eye import BirdsEye
from scene_nodes.network.contract import CLASS_STRIDE
from scene_nodes.scene import Scene

WIDTHS = (640, 1280)  # A picture is scaled to within these, so that its labels can be read.
BLIND_SHAPE: tuple[int, ...] = (360, 640, 3)
BANNER_HEIGHT = 26
TINT = 0.3

_TINTS = np.zeros((256, 1, 3), np.uint8)
_TINTS[CLASS_ID["road"]], _TINTS[CLASS_ID["sidewalk"]] = style.FREE, style.SIDEWALK
for _name in CLASS_NAMES[FIRST_OBJECT_ID:]:
    _TINTS[CLASS_ID[_name]] = style.colour_of(_name)


def annotated(scene: Scene, blind_shape: tuple[int, ...] = BLIND_SHAPE) -> np.ndarray:
    if scene.frame.image is None:
        picture = np.zeros(blind_shape, np.uint8)
    else:
        width, height = scene.frame.size
        scale = min(float(np.clip(width, *WIDTHS)) / width, WIDTHS[1] / height)
        size = max(round(scale * width), 2), max(round(scale * height), 2)
        picture = cv2.resize(halved_down_to(scene.frame.bgr, size[0]), size)
        if scene.maps and scene.view:
            halved = size[0] // 2, size[1] // 2
            _tint(picture, scene.view.map_to_input(scene.maps.classes, CLASS_STRIDE, UNLABELLED, halved))
        labels = style.Labels(picture)
        _draw_obstacles(picture, scene, scale, labels)
        _draw_signals(picture, scene, scale, labels)
    _draw_banner(picture, scene)
    return picture


class Dashboard:
    """The annotated picture beside the bird's-eye panel, for one camera's scenes in order."""

    def __init__(self) -> None:
        self._birds_eye, self._shape = BirdsEye(), BLIND_SHAPE

    def __call__(self, scene: Scene) -> np.ndarray:
        """A frame with no picture takes the last one's shape."""
        picture = annotated(scene, self._shape)
        self._shape = picture.shape
        return np.hstack([picture, self._birds_eye(scene, len(picture))])


def _tint(picture: np.ndarray, classes: np.ndarray) -> None:
    colours = cv2.applyColorMap(cv2.medianBlur(classes, 3), _TINTS)
    tints = cv2.resize(colours, picture.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    cv2.copyTo(cv2.addWeighted(picture, 1 - TINT, tints, TINT, 0), cv2.cvtColor(tints, cv2.COLOR_BGR2GRAY), picture)


def _draw_obstacles(picture: np.ndarray, scene: Scene, scale: float, labels: style.Labels) -> None:
    boxes = [[round(scale * edge) for edge in each.box] for each in scene.obstacles]
    for obstacle, (x0, y0, x1, y1) in zip(scene.obstacles[::-1], boxes[::-1], strict=True):
        thickness = 2 if y1 - y0 > 40 else 1
        cv2.rectangle(picture, (x0, y0), (x1, y1), style.colour_of(obstacle.class_name), thickness, cv2.LINE_AA)
    for obstacle, (x0, y0, _, y1) in zip(scene.obstacles, boxes, strict=True):
        above, below = (x0 - 1, max(y0 - style.TAG_HEIGHT, BANNER_HEIGHT)), (x0 - 1, y1)
        labels.put(style.label_of(obstacle), (above, below), style.PANEL, style.colour_of(obstacle.class_name))


def _draw_signals(picture: np.ndarray, scene: Scene, scale: float, labels: style.Labels) -> None:
    for signal in scene.signals:
        x0, y0, x1, y1 = (round(scale * edge) for edge in signal.box)
        colour = style.signal_colour(signal)
        cv2.rectangle(picture, (x0, y0), (x1, y1), colour, 1, cv2.LINE_AA)
        if signal.name != "unknown":
            above, beside = (x0, max(y0 - style.TAG_HEIGHT, BANNER_HEIGHT)), (x1 + 1, max(y0, BANNER_HEIGHT))
            labels.put(signal.name, (above, beside, (x0, y1 + 1)), style.PANEL, colour)


def _draw_banner(picture: np.ndarray, scene: Scene) -> None:
    picture[:BANNER_HEIGHT] //= 3
    cv2.circle(picture, (14, BANNER_HEIGHT // 2), 6, style.STATUS_COLOURS[scene.status], -1, cv2.LINE_AA)
    summary = f"obstacles: {len(scene.obstacles)}"
    if scene.obstacles:
        summary += f"   nearest: {style.label_of(scene.obstacles[0])}"
    style.write(picture, f"{scene.status.value.upper()}   {scene.reason or summary}", (28, 18), size=0.48)
