"""Rectangles on the ground: a centre (x, y), a length and width, and a yaw."""

import math
from typing import TypeVar

import numpy as np

from scene_nodes.support.compiled import compiled

Distance = TypeVar("Distance", float, np.ndarray)

_CORNERS = np.array([[0.5, 0.5], [0.5, -0.5], [-0.5, -0.5], [-0.5, 0.5]])

OUTLINED_SHARE, OUTLINE_RANGE_SHARE = 0.7, 1.5


def turned(points: np.ndarray, angles: np.ndarray | float) -> np.ndarray:
    """Points (..., 2) rotated to the left."""
    return ((points[..., :1] + 1j * points[..., 1:2]) * np.exp(1j * np.asarray(angles, float))[..., None]).view(float)


def corner_offsets(sizes: np.ndarray, yaws: np.ndarray) -> np.ndarray:
    """(n, 4, 2), in order around each rectangle."""
    corners = (sizes[:, :1] * _CORNERS[:, 0] + 1j * sizes[:, 1:2] * _CORNERS[:, 1]) * np.exp(1j * yaws)[:, None]
    return corners.view(float).reshape(-1, 4, 2)


def nearest_distances(centres: np.ndarray, sizes: np.ndarray, yaws: np.ndarray) -> np.ndarray:
    """From the origin to each rectangle."""
    outside = (np.abs(turned(centres, -yaws)) - sizes[:, :2] / 2).clip(0)
    return np.hypot(outside[:, 0], outside[:, 1])


def ray_distances(bearings: np.ndarray, centres: np.ndarray, sizes: np.ndarray, yaws: np.ndarray) -> np.ndarray:
    """From the origin along each bearing to the first rectangle, or infinity."""
    rectangles = np.column_stack([centres, sizes[:, :2], yaws]).astype(float)
    return _ray_distances(np.cos(bearings), np.sin(bearings), rectangles)


def is_outlined(hits: np.ndarray, ends: np.ndarray) -> bool:
    """Whether the ground `ends` at or before a footprint, on most of the bearings that hit it."""
    crossing = np.isfinite(hits)
    return bool((ends[crossing] < OUTLINE_RANGE_SHARE * hits[crossing]).sum() > OUTLINED_SHARE * crossing.sum())


def warm_up_footprints() -> None:
    ray_distances(np.zeros(1), np.zeros((1, 2)), np.ones((1, 2)), np.zeros(1))


@compiled
def _ray_distances(aheads: np.ndarray, lefts: np.ndarray, rectangles: np.ndarray) -> np.ndarray:
    nearest = np.full(len(aheads), np.inf)
    for x, y, length, width, yaw in rectangles:
        cosine, sine = math.cos(yaw), math.sin(yaw)
        for ray in range(len(aheads)):
            enters, leaves = 0.0, np.inf
            for axis_x, axis_y, half in ((cosine, sine, length / 2), (-sine, cosine, width / 2)):
                middle, direction = x * axis_x + y * axis_y, aheads[ray] * axis_x + lefts[ray] * axis_y + 1e-12
                first, second = (middle - half) / direction, (middle + half) / direction
                enters, leaves = max(enters, min(first, second)), min(leaves, max(first, second))
            if enters <= leaves:
                nearest[ray] = min(nearest[ray], enters)
    return nearest


def polar_covariances(centres: np.ndarray, along: np.ndarray, across: np.ndarray) -> np.ndarray:
    """(n, 2, 2) from standard deviations along and across the line of sight."""
    sight = centres / np.maximum(np.hypot(centres[:, 0], centres[:, 1]), 1e-6)[:, None]
    outer = sight[:, :, None] * sight[:, None, :]
    return (along**2)[:, None, None] * outer + (across**2)[:, None, None] * (np.eye(2) - outer)


def sigmas_apart(gaps: np.ndarray, covariances: np.ndarray) -> np.ndarray:
    """The Mahalanobis lengths of gaps (..., 2)."""
    x, y = gaps[..., 0], gaps[..., 1]
    xx, xy, yy = covariances[..., 0, 0], covariances[..., 0, 1], covariances[..., 1, 1]
    return np.sqrt((x * x * yy - 2 * x * y * xy + y * y * xx) / (xx * yy - xy * xy))


def across_sigma(distance: Distance) -> Distance:
    """One standard deviation of a position across the line of sight."""
    return 0.15 + 0.01 * distance
