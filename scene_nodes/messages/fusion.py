"""The topics of the fusion node: for Nav2, for Autoware and for RViz."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from scene_nodes.frame import NANOSECONDS
from scene_nodes.fusion import scan
from scene_nodes.fusion.grid import CELL_M
from scene_nodes.fusion.surroundings import Surroundings
from scene_nodes.messages.autoware import AUTOWARE_TYPE, detected_objects
from scene_nodes.messages.basics import Fields, header, upright_pose, vector
from scene_nodes.messages.markers import MARKERS_TYPE, Markers
from scene_nodes.messages.obstacles import OBSTACLES_TYPE, obstacle_array
from scene_nodes.settings import VehicleFrame

# A collision monitor's zone needs four points, and by default it keeps those from 0.05 to 0.5 m up.
POINT_HEIGHTS = (0.1, 0.2, 0.3, 0.4)
FLOAT32 = 7
SWEEPS_PER_SECOND = 6.18  # ten over the golden ratio, so that no usual costmap rate keeps in step with it
CLOUD_TYPE, SCAN_TYPE = "sensor_msgs/msg/PointCloud2", "sensor_msgs/msg/LaserScan"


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
        return draw(around.stamp_ns, around.status, around.reason, found, around.fans())

    def grid(around: Surroundings) -> Fields:
        corner, values = around.grid()
        origin = upright_pose((corner.at.real, corner.at.imag, 0 if around.grid_frame else ground_z), corner.yaw)
        return {
            "header": header(around.stamp_ns, around.grid_frame or vehicle.base_frame),
            "info": {"resolution": CELL_M, "width": len(values), "height": len(values), "origin": origin},
            "data": values.ravel(),
        }

    def clearing(around: Surroundings) -> Fields:
        """Fixed beams miss some of a costmap's cells, where a walker would leave a trail. These sweep the gaps."""
        turn = (around.stamp_ns / NANOSECONDS * SWEEPS_PER_SECOND % 1 - 0.5) * scan.ANGLE_INCREMENT
        return _laser_scan(head(around), around.clearing, around.scan_range, turn)

    def zone(around: Surroundings) -> Fields | None:
        if around.zone is None:
            return None
        return {"header": head(around), "polygon": {"points": [vector(each) for each in around.zone.corners.tolist()]}}

    return {
        "points": (CLOUD_TYPE, lambda around: point_cloud(head(around), around.points, ground_z)),
        "scan": (SCAN_TYPE, lambda around: _laser_scan(head(around), around.scan, around.scan_range)),
        "clearing": (SCAN_TYPE, clearing),
        "grid": ("nav_msgs/msg/OccupancyGrid", grid),
        "zone": ("geometry_msgs/msg/PolygonStamped", zone),
        "obstacles": (OBSTACLES_TYPE, obstacles),
        "objects": (AUTOWARE_TYPE, lambda around: detected_objects(head(around), around, ground_z)),
        "markers": (MARKERS_TYPE, markers),
    }


def _laser_scan(head: Fields, ranges: np.ndarray, range_max: float, turn: float = 0.0) -> Fields:
    return {
        "header": head,
        "angle_min": scan.ANGLE_MIN + turn,
        "angle_max": math.pi - scan.ANGLE_INCREMENT + turn,
        "angle_increment": scan.ANGLE_INCREMENT,
        "range_min": scan.RANGE_MIN / 2,
        "range_max": range_max,
        "ranges": ranges.astype(np.float32),
    }


def point_cloud(head: Fields, points: np.ndarray, ground_z: float) -> Fields:
    cloud = np.empty((len(points), len(POINT_HEIGHTS), 3), np.float32)
    x, y = points.T.astype(np.float32, order="C")
    for layer, height in enumerate(POINT_HEIGHTS):  # numpy is slow to broadcast over so short an axis.
        cloud[:, layer, 0], cloud[:, layer, 1], cloud[:, layer, 2] = x, y, height + ground_z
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
