"""Boxes stretched to squares, for a classifier."""

import numpy as np

from scene_nodes.support.compiled import compiled

SIDE = 32
MARGIN = 4 / 3  # the patch's side over the box's
LEAST_CONTRAST = 6.0  # grey levels, so that a blank patch's noise is not stretched
MOST_TAPS = 3  # along each side of a patch's pixel


def square_planes(image: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    return normalise(cut_squares(image, boxes, SIDE, MARGIN))


def cut_squares(image: np.ndarray, boxes: np.ndarray, side: int, margin: float) -> np.ndarray:
    """(boxes, 3, side, side) grey levels. Beyond the image, its edge goes on."""
    return _cut(np.require(image, requirements=("C", "W")), np.array(boxes, float, order="C"), side, float(margin))


@compiled
def normalise(planes: np.ndarray) -> np.ndarray:
    """In place. The channels share one mean: with their own, a red lamp's white core would turn cyan."""
    for number in range(len(planes)):
        values, total, squares = planes[number].reshape(-1), np.float32(0), np.float32(0)
        for index in range(len(values)):
            total += values[index]
        mean = total / np.float32(len(values))
        for index in range(len(values)):
            values[index] -= mean
            squares += values[index] * values[index]
        factor = np.float32(1 / (np.sqrt(squares / len(values)) + LEAST_CONTRAST))
        for index in range(len(values)):
            values[index] *= factor
    return planes


@compiled
def _cut(image: np.ndarray, boxes: np.ndarray, side: int, margin: float) -> np.ndarray:
    height, width, _ = image.shape
    planes, line = np.zeros((len(boxes), 3, side, side), np.float32), np.empty(3 * width + 3, np.float32)
    rows_of_samples = image.reshape(height, 3 * width)
    for number in range(len(boxes)):
        columns, rights = _taps(boxes[number, 0], boxes[number, 2], side, margin, width)
        rows, downs = _taps(boxes[number, 1], boxes[number, 3], side, margin, height)
        across, down = len(columns) // side, len(rows) // side
        first, last, share = 3 * columns[0], min(3 * columns[-1] + 6, 3 * width), np.float32(1 / (across * down))
        for y in range(side):
            # Rows are blended first, since that vectorises.
            line[: last - first + 3] = 0
            for tap in range(y * down, (y + 1) * down):
                above = rows_of_samples[rows[tap], first:last]
                below = rows_of_samples[min(rows[tap] + 1, height - 1), first:last]
                lower, upper = share * downs[tap], share * (np.float32(1) - downs[tap])
                for index in range(len(above)):
                    line[index] += upper * np.float32(above[index]) + lower * np.float32(below[index])
            for x in range(side):
                for tap in range(x * across, (x + 1) * across):
                    for channel in range(3):
                        at = np.uint32(3 * columns[tap] - first + channel)
                        left = line[at]
                        planes[number, channel, y, x] += left + rights[tap] * (line[at + np.uint32(3)] - left)
    return planes


@compiled
def _taps(low: float, high: float, side: int, margin: float, limit: int) -> tuple[np.ndarray, np.ndarray]:
    """Along one axis, the pixel before each place that is sampled, and the share of the pixel after it."""
    span = margin * max(high - low, 0.0)
    count = side * min(max(round(span / side), 1), MOST_TAPS)
    pixels, shares = np.empty(count, np.int64), np.empty(count, np.float32)
    for tap in range(count):
        place = min(max((low + high - span) / 2 + (tap + 0.5) * span / count - 0.5, 0.0), limit - 1.0)
        pixels[tap] = int(place)
        shares[tap] = place - int(place)
    return pixels, shares
