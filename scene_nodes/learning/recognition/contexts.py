"""Boxes are stored with their surroundings, so that training can cut a different patch each time."""

import cv2
import numpy as np
import torch
from torch.nn import functional

from scene_nodes.geometry.boxes import iou, share_inside
from scene_nodes.recognition.patches import MARGIN, SIDE, cut_squares

CONTEXT_SIDE, CONTEXT_MARGIN = 72, 2.25
UNIT_BOX = np.array([-0.5, -0.5, 0.5, 0.5])  # a context's own box, in the units of `jittered_boxes`


def cut_contexts(image: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """(boxes, side, side, 3) bytes."""
    planes = cut_squares(image, boxes.reshape(-1, 4), CONTEXT_SIDE, CONTEXT_MARGIN)
    return np.ascontiguousarray((planes + 0.5).astype(np.uint8).transpose(0, 2, 3, 1))


def are_apart(boxes: np.ndarray, labels: np.ndarray, most_iou: float) -> np.ndarray:
    """Which boxes miss every label, and are no part of one."""
    return np.logical_and.reduce((iou(boxes, labels) < most_iou) & (share_inside(boxes, labels) < 0.5), 1)


def jittered_boxes(spreads: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A box near the unit box for each spread, which is the deviation of its centre."""
    shifts, stretches, scales = (spreads[:, None] * random.normal(size=(len(spreads), count)) for count in (2, 2, 1))
    sizes = np.exp(stretches + scales)
    return np.hstack([shifts - sizes / 2, shifts + sizes / 2])


def patches_at(contexts: np.ndarray, boxes: np.ndarray, turns: np.ndarray | float = 0.0) -> np.ndarray:
    """Grey levels, as `cut_squares` gives them. Each patch is turned about its middle, in radians."""
    sizes, centres = (boxes[:, 2:] - boxes[:, :2]) * MARGIN, boxes[:, :2] + boxes[:, 2:]
    cos, sin = np.cos(turns), np.sin(turns)
    (width, height), (x, y) = sizes.T, centres.T
    maps = np.array([[width * cos, -height * sin, x], [width * sin, height * cos, y]]) / CONTEXT_MARGIN
    grid = functional.affine_grid(torch.from_numpy(maps).permute(2, 0, 1).float(), [len(boxes), 3, SIDE, SIDE], False)
    planes = torch.from_numpy(contexts).permute(0, 3, 1, 2).float()
    return functional.grid_sample(planes, grid, padding_mode="border", align_corners=False).contiguous().numpy()


def as_other_cameras(planes: np.ndarray, random: np.random.Generator, blurred_share: float) -> np.ndarray:
    """With another sharpness, saturation, tint, exposure and noise. No change is large enough to alter a colour."""
    count = len(planes)
    for patch in np.flatnonzero(random.random(count) < blurred_share):
        across, down = random.uniform(0.4, 1.1) * random.uniform(0.8, 1.25, 2)
        planes[patch] = cv2.GaussianBlur(planes[patch].transpose(1, 2, 0), (5, 5), across, sigmaY=down).transpose(
            2, 0, 1
        )

    def factors(deviation: float, channels: int = 1) -> np.ndarray:
        return np.exp(random.normal(0, deviation, (count, channels, 1, 1))).astype(np.float32)

    grey = planes.mean(1, keepdims=True)
    planes = ((grey + factors(0.25) * (planes - grey)) * factors(0.07, 3) * factors(0.3) / 255).clip(1e-4, 1)
    noise = random.standard_normal((SIDE, SIDE), np.float32) * factors(0.7)
    return np.ascontiguousarray(255 * planes ** factors(0.2) + noise, np.float32)
