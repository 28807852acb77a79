"""Selective search (Uijlings et al.): boxes that may hold a thing, whatever it is."""

import cv2
import numpy as np

from scene_nodes.geometry.boxes import distinct
from scene_nodes.support.compiled import compiled, inlined

SEARCHED_PIXELS = 90_000
COARSENESS, LEAST_SEGMENT_PX = 120.0, 24  # of Felzenszwalb and Huttenlocher's segments
BINS = 12  # for each channel
LEAST_SIDE_PX, LEAST_AREA_PX, MOST_ASPECT = 8, 250, 9.0
SAME_REGION_IOU, MOST_REGIONS = 0.75, 160


def propose_regions(image: np.ndarray) -> np.ndarray:
    """Boxes in the image's pixels."""
    height, width = image.shape[:2]
    scale = (SEARCHED_PIXELS / (width * height)) ** 0.5
    size = max(round(scale * width), 2), max(round(scale * height), 2)
    small = cv2.GaussianBlur(cv2.resize(image, size, interpolation=cv2.INTER_AREA), (3, 3), 0.6)
    lab = cv2.cvtColor(small, cv2.COLOR_BGR2Lab)
    lab[..., 1:] = cv2.addWeighted(lab[..., 1:], 2, lab[..., 1:], 0, -128)  # or lightness would drown the colours
    own, colours, touching = _described(lab, _segments(lab))
    found = [np.vstack([own, _grouped(own.copy(), colours.copy(), touching, gaps)]) for gaps in (False, True)]
    boxes = np.vstack(found)
    lateness = np.concatenate([np.linspace(0, 1, len(each)) for each in found])
    sides = boxes[:, 2:] - boxes[:, :2]
    is_usable = (sides.min(1) >= np.maximum(sides.max(1) / MOST_ASPECT, LEAST_SIDE_PX)) & (
        sides.prod(1) >= LEAST_AREA_PX
    )
    kept = distinct(boxes, np.where(is_usable, lateness, -1), 0.0, SAME_REGION_IOU)[:MOST_REGIONS]
    return boxes[kept] * np.tile((width / size[0], height / size[1]), 2)


@compiled
def _segments(lab: np.ndarray) -> np.ndarray:
    """Each pixel's segment, numbered from 0."""
    height, width, _ = lab.shape
    pixels, count = lab.reshape(-1, 3), height * width
    steps, starts = np.full(2 * count, 511), np.zeros(513, np.int64)  # edge 2p goes right from pixel p, and 2p + 1 down
    for edge in range(2 * count):
        here, there = _ends(edge, width)
        if there < count and (edge % 2 or there % width):
            squares = 0.0
            for channel in range(3):
                squares += (float(pixels[here, channel]) - float(pixels[there, channel])) ** 2
            steps[edge] = int(squares**0.5)
        starts[steps[edge] + 1] += 1
    starts, order = np.cumsum(starts), np.empty(2 * count, np.int64)
    for edge in range(2 * count):  # a counting sort
        order[starts[steps[edge]]] = edge
        starts[steps[edge]] += 1
    parents, sizes, limits = np.arange(count), np.ones(count), np.full(count, COARSENESS)
    for is_tidying in (False, True):
        for edge in order[: starts[510]]:
            here, there = _ends(edge, width)
            here, there = _root(parents, here), _root(parents, there)
            is_small = min(sizes[here], sizes[there]) < LEAST_SEGMENT_PX
            if here != there and (is_small if is_tidying else steps[edge] <= min(limits[here], limits[there])):
                parents[there] = here
                sizes[here] += sizes[there]
                limits[here] = steps[edge] + COARSENESS / sizes[here]
    numbers, segments = np.cumsum(parents == np.arange(count)) - 1, np.empty(count, np.int64)
    for pixel in range(count):
        segments[pixel] = numbers[_root(parents, pixel)]
    return segments.reshape(height, width)


@inlined
def _ends(edge: int, width: int) -> tuple[int, int]:
    return edge // 2, edge // 2 + (width if edge % 2 else 1)


@inlined
def _root(parents: np.ndarray, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@compiled
def _described(lab: np.ndarray, segments: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each segment's box and counts of colours, and which segments touch."""
    count = segments.max() + 1
    boxes, colours, touching = np.zeros((count, 4)), np.zeros((count, 3 * BINS)), np.zeros((count, count), np.bool_)
    boxes[:, :2] = np.inf
    for y, x in np.ndindex(segments.shape):
        own = segments[y, x]
        boxes[own, 0], boxes[own, 1] = min(boxes[own, 0], x), min(boxes[own, 1], y)
        boxes[own, 2], boxes[own, 3] = max(boxes[own, 2], x + 1), y + 1
        for channel in range(3):
            colours[own, channel * BINS + lab[y, x, channel] * BINS // 256] += 1
        for other in (segments[max(y - 1, 0), x], segments[y, max(x - 1, 0)]):
            touching[min(own, other), max(own, other)] = True
    return boxes, colours, touching


@compiled
def _grouped(boxes: np.ndarray, colours: np.ndarray, touching: np.ndarray, across_gaps: bool) -> np.ndarray:
    """A box for each joining of the two most alike. `across_gaps` joins a word's letters."""
    count, sizes = 0, colours[:, :BINS].sum(1)
    found, whole = np.zeros((len(boxes), 4)), sizes.sum()
    pairs = [
        (first, second)
        for first in range(len(boxes))
        for second in range(first + 1, len(boxes))
        if touching[first, second] or (across_gaps and _are_near(boxes, first, second))
    ]
    likeness = np.array([_likeness(boxes, colours, sizes, whole, first, second) for first, second in pairs])
    while len(pairs) and likeness.max() > -np.inf:
        kept, gone = pairs[likeness.argmax()]
        for side in range(4):
            edges = boxes[kept, side], boxes[gone, side]
            found[count, side] = boxes[kept, side] = min(edges) if side < 2 else max(edges)
        for index in range(3 * BINS):
            colours[kept, index] += colours[gone, index]
        sizes[kept] += sizes[gone]
        count += 1
        is_linked = np.zeros(len(boxes), np.bool_)
        is_linked[kept] = is_linked[gone] = True
        for index in range(len(pairs)):
            first, second = pairs[index]
            if likeness[index] > -np.inf and (first in (kept, gone) or second in (kept, gone)):
                other = second if first in (kept, gone) else first
                pairs[index] = kept, other
                likeness[index] = -np.inf if is_linked[other] else _likeness(boxes, colours, sizes, whole, kept, other)
                is_linked[other] = True
    return found[:count]


@inlined
def _are_near(boxes: np.ndarray, first: int, second: int) -> bool:
    across = max(boxes[first, 0], boxes[second, 0]) - min(boxes[first, 2], boxes[second, 2])
    down = max(boxes[first, 1], boxes[second, 1]) - min(boxes[first, 3], boxes[second, 3])
    return max(across, down) < 0.6 * min(boxes[first, 3] - boxes[first, 1], boxes[second, 3] - boxes[second, 1])


@compiled
def _likeness(
    boxes: np.ndarray, colours: np.ndarray, sizes: np.ndarray, whole: float, first: int, second: int
) -> float:
    """Regions join sooner if their colours agree, they are small, and they fill their joint box."""
    shared = 0.0
    for index in range(colours.shape[1]):
        shared += min(colours[first, index] / sizes[first], colours[second, index] / sizes[second]) / 3
    width = max(boxes[first, 2], boxes[second, 2]) - min(boxes[first, 0], boxes[second, 0])
    height = max(boxes[first, 3], boxes[second, 3]) - min(boxes[first, 1], boxes[second, 1])
    return shared - 2 * width * height / whole
