"""Obstacles and free space in the vehicle's frame, with z up from the ground."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from scene_nodes.classes import SHAPELESS
from scene_nodes.geometry.footprints import is_outlined, ray_distances
from scene_nodes.geometry.mounting import Mounting
from scene_nodes.scene import FreeSpace, Obstacle


def on_vehicle(obstacles: list[Obstacle], mounting: Mounting) -> list[Obstacle]:
    optical = np.array([(each.position, each.velocity) for each in obstacles]).reshape(-1, 2, 3)
    vectors = optical @ mounting.vehicle_from_optical.T
    vectors[:, 0] += mounting.position
    return [
        replace(each, position=tuple(position), velocity=tuple(velocity), yaw=each.yaw + mounting.yaw)
        for each, (position, velocity) in zip(obstacles, vectors.tolist(), strict=True)
    ]


class Fan(NamedTuple):
    """A camera's free ground: along each bearing, where it starts and ends. An end is NaN where unknown."""

    starts: np.ndarray
    ends: np.ndarray
    blocked: np.ndarray


def fan_of(space: FreeSpace, mounting: Mounting) -> Fan:
    """What blocks the first ground in view is put there, the farthest it can be."""
    nears, angles = space.near / np.maximum(np.cos(space.bearings), 0.2), space.bearings + mounting.yaw
    ranges = np.where(space.ranges == 0, nears, space.ranges)
    directions = np.column_stack([np.cos(angles), np.sin(angles)])
    starts, ends = (mounting.position[:2] + each[:, None] * directions for each in (np.minimum(nears, ranges), ranges))
    return Fan(starts, ends, space.blocked)


def footprints_of(obstacles: list[Obstacle]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The centres, sizes and yaws of obstacles in the vehicle's frame."""
    table = np.array([(*each.position[:2], *each.size[:2], each.yaw) for each in obstacles]).reshape(-1, 5)
    return table[:, :2], table[:, 2:4], table[:, 4]


def footprint_hits(obstacles: list[Obstacle], bearings: np.ndarray, mounting: Mounting, slack: float = 0) -> np.ndarray:
    """How far each of a camera's bearings goes before it meets one of its obstacles, grown by `slack`."""
    table = np.array([(*each.position, *each.size[:2], each.yaw) for each in obstacles])
    return ray_distances(bearings, table[:, :3] @ mounting.level_from_optical[:2].T, table[:, 3:5] + slack, table[:, 5])


def is_only_an_outline(obstacle: Obstacle, bearings: np.ndarray, ends: np.ndarray, mounting: Mounting) -> bool:
    """Whether it has no usual shape, and the `ends` of the ground mark it already."""
    return obstacle.class_name == SHAPELESS and is_outlined(footprint_hits([obstacle], bearings, mounting), ends)
