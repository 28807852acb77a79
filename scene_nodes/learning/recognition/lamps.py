"""What the hue of its lamp says of a light whose set gives no colour."""

import cv2
import numpy as np

from scene_nodes.learning.recognition.contexts import CONTEXT_MARGIN, CONTEXT_SIDE
from scene_nodes.recognition.names import GREEN, OTHER_LIGHT, RED, YELLOW

_EDGE = round(CONTEXT_SIDE * (1 - 1 / CONTEXT_MARGIN) / 2)
PLAIN, FAINT = 32, 12  # grey levels by which a lamp's own colour leads
DOUBTFUL_CREDIT = 0.7


def colour_credits(context: np.ndarray) -> dict[int, float]:
    """One class where the lamp is plain. Otherwise it has no colour, and calling it one that it may be costs less."""
    blue, green, red = cv2.blur(context, (5, 5)).astype(np.float32).transpose(2, 0, 1)
    # A green lamp is nearly cyan, which parts it from leaves and from the sky. An orange one may be a painted housing.
    cyan = _lead(np.minimum(green - red, 2.5 * (green - blue) + green - red) * (blue > red - FAINT))
    pure_red = _lead(np.minimum(red - green, red - green - 1.3 * (green - blue)))
    warm = _lead(red - np.minimum(green, blue))
    if cyan > PLAIN and pure_red < PLAIN - FAINT:
        return {GREEN: 1.0}
    if pure_red > PLAIN and cyan < PLAIN:
        return {RED: 1.0}
    may_be = {GREEN: FAINT < cyan > pure_red, RED: pure_red > FAINT or warm > 2 * PLAIN, YELLOW: warm > 3 * PLAIN}
    return {OTHER_LIGHT: 1.0} | {colour: DOUBTFUL_CREDIT for colour, is_possible in may_be.items() if is_possible}


def _lead(tint: np.ndarray) -> float:
    """Of the most in the box, over what is usual around it."""
    around = np.sort(tint[::4, ::4], axis=None)
    return float(tint[_EDGE:-_EDGE, _EDGE:-_EDGE].max() - max(around[len(around) // 2], 0))
