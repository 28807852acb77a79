"""The topics of the fusion node: for Nav2, for Autoware and for RViz."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from scene_nodes.fusion import scan
from scene_nodes.fusion.surroundings import Surroundings
from scene_nodes.messages.autoware import AUTOWARE_TYPE, detected_objects
from scene_nodes.messages.basics import Fields, header
from scene_nodes.messages.markers import MARKERS_TYPE, Markers
from scene_nodes.messages.obstacles import OBSTACLES_TYPE, obstacle_array
from scene_nodes.settings import VehicleFrame

# A collision monitor's zone needs four points, and by default it keeps those from 0.05 to 0.5 m up.
POINT_HEIGHTS = (0.1, 0.2, 0.3, 0.4)
FLOAT32 = 7


def fusion_topics(vehicle: VehicleFrame) -> dict[str, tuple[str, Callable[[Surroundings], Fields | None]]]:
    draw, ground_z = Markers(vehicle), -vehicle.base_height

    def head(around: Surroundings) -> Fields:
        return header(around.stamp_ns, vehicle.base_frame)

    def obstacles(around: Surroundings) -> Fields:
        found = [each.obstacle for each in around.obstacles]
        lowered = [replace(each, position=(*each.position[:2], each.position[2] + ground_z)) for each in found]
        return obstacle_array(head(around), around.status, around.reason, lowered)

    def markers(around: Surroundings) -> Fields:
        found = [each.obstacle for each in around.obstacles]
        return draw(around.stamp_ns, around.status, around.reason, found, around.fans)

    return {
        "points": ("sensor_msgs/msg/PointCloud2", lambda around: _point_cloud(head(around), around.points, ground_z)),
        "scan": ("sensor_msgs/msg/LaserScan", lambda around: _laser_scan(head(around), around)),
        "obstacles": (OBSTACLES_TYPE, obstacles),
        "objects": (AUTOWARE_TYPE, lambda around: detected_objects(head(around), around, ground_z)),
        "markers": (MARKERS_TYPE, markers),
    }


def _laser_scan(head: Fields, around: Surroundings) -> Fields:
    return {
        "header": head,
        "angle_min": scan.ANGLE_MIN,
        "angle_max": math.pi - scan.ANGLE_INCREMENT,
        "angle_increment": scan.ANGLE_INCREMENT,
        "range_min": scan.RANGE_MIN / 2,
        "range_max": around.scan_range,
        "ranges": around.scan.astype(np.float32),
    }


def _point_cloud(head: Fields, points: np.ndarray, ground_z: float) -> Fields:
    cloud = np.empty((len(points), len(POINT_HEIGHTS), 3), np.float32)
    cloud[..., :2], cloud[..., 2] = points[:, None], np.add(POINT_HEIGHTS, ground_z)
    return {
        "header": head,
        "height": 1,
        "width": cloud.size // 3,
        "fields": [
            {"name": name, "offset": 4 * place, "datatype": FLOAT32, "count": 1} for place, name in enumerate("xyz")
        ],
        "point_step": 12,
        "row_step": cloud.nbytes,
        "data": cloud.ravel().view(np.uint8),
        "is_dense": True,
    }
