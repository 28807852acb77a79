"""Speed limits with other numbers. Without them, a limit of 40 would be read as the nearest that GTSDB has."""

import cv2
import numpy as np

from scene_nodes.learning.recognition.contexts import CONTEXT_MARGIN, CONTEXT_SIDE

SPEEDS = (5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 100, 110, 120, 130)
FINER = 4  # digits are drawn this much larger, and then reduced
FACE_SHARE, DIGIT_HEIGHT_SHARE, WIDTH_SHARES = 0.68, 0.37, (0.25, 0.5, 0.62)  # of the sign; by the count of digits


def repainted(context: np.ndarray, speed: int, random: np.random.Generator) -> np.ndarray:
    """`context` shows a speed limit. Its own paper and ink are kept."""
    side, sign = FINER * CONTEXT_SIDE, FINER * CONTEXT_SIDE / CONTEXT_MARGIN
    face, digits, text = (
        np.zeros((side, side), np.uint8),
        np.zeros((side, side), np.uint8),
        np.zeros((120, 260), np.uint8),
    )
    cv2.circle(face, (side // 2, side // 2), round(FACE_SHARE * sign / 2), 255, -1)
    for place, digit in enumerate(str(speed)):
        corner = 10 + 66 * place - 8 * (speed >= 100 and place > 0), 95
        cv2.putText(text, digit, corner, cv2.FONT_HERSHEY_SIMPLEX, 3, 255, int(random.integers(10, 14)))
    x, y, width, height = cv2.boundingRect(text)
    size = np.round(
        np.array([WIDTH_SHARES[len(str(speed)) - 1], DIGIT_HEIGHT_SHARE]) * sign * random.uniform(0.93, 1.07, 2)
    )
    (width_px, height_px), (left, top) = size.astype(int).tolist(), ((side - size) // 2).astype(int).tolist()
    digits[top : top + height_px, left : left + width_px] = cv2.resize(
        text[y : y + height, x : x + width], (width_px, height_px)
    )
    blur = random.uniform(0.4, 1.0)
    on_face, on_digits = (
        cv2.GaussianBlur(cv2.resize(each, context.shape[:2], interpolation=cv2.INTER_AREA), (0, 0), blur)[..., None]
        / 255
        for each in (face, digits)
    )
    pixels = context[on_face[..., 0] > 0.95]
    by_brightness = pixels[np.argsort(pixels.sum(1))]
    ink, paper = by_brightness[: len(pixels) // 12].mean(0), by_brightness[-len(pixels) // 3 :].mean(0)
    return (context + on_face * (paper + on_digits * (0.85 * ink - paper) - context)).clip(0, 255).astype(np.uint8)
