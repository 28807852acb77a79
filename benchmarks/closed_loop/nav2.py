"""Nav2's rules, checked against its own monitor and layer. They take our messages' fields and Nav2's parameters."""

import json

import cv2
import numpy as np
from matplotlib.path import Path

from scene_nodes.geometry.place import Place, pairs_of
from scene_nodes.support.compiled import compiled, inlined

LEAST_POINTS = 4  # Jazzy's default min_points, and one more than Humble's max_points


def cloud_points(cloud):
    return np.frombuffer(cloud["data"], np.float32).reshape(-1, 3)


def monitored(parameters, speed, yaw_rate, cloud, zone=None):
    """The share of a command that the collision monitor lets through. `zone` is the message on a footprint_topic."""
    source, points = parameters["cameras"], cloud_points(cloud)
    points = points[(points[:, 2] >= source["min_height"]) & (points[:, 2] <= source["max_height"])]
    points, share = points[:, 0] + 1j * points[:, 1], 1.0
    for polygon in (parameters[name] for name in parameters["polygons"]):
        if polygon["type"] == "circle":
            share *= np.count_nonzero(np.abs(points) < polygon["radius"]) < LEAST_POINTS
        elif polygon["action_type"] == "stop":
            share *= not _holds(Path(json.loads(polygon["points"])), points)
        elif zone:
            corners = [(each["x"], each["y"]) for each in zone["polygon"]["points"]]
            share = min(share, _approach(polygon, Path(corners), points, speed, yaw_rate))
    return share


def _approach(polygon, shape, points, speed, yaw_rate):
    limit, step, place = polygon["time_before_collision"], polygon["simulation_time_step"], Place()
    points = points[np.abs(points) < np.hypot(*shape.vertices.T).max() + abs(speed) * (limit + step)]
    if _holds(shape, points):
        return 0.0
    for time in np.arange(0, limit + 1e-9, step) if len(points) else ():
        place = place.then(Place.of(speed * step, 0, yaw_rate * step))
        if _holds(shape, place.inner(points)):
            return time / limit
    return 1.0


def _holds(shape, points):
    return np.count_nonzero(shape.contains_points(pairs_of(points))) >= LEAST_POINTS


class ObstacleLayer:
    """It clears along every source's beams, then marks their ends, and then clears the footprint."""

    def __init__(self, parameters, corner, rows, columns, cell):
        self.parameters, self.corner, self.cell = parameters, corner, cell
        self.lethal = np.zeros((rows, columns), np.uint8)

    def update(self, messages, vehicle, footprint=None):
        """`messages` are LaserScans by the last part of their topics."""
        marks = [np.empty(0, complex)]
        for source in (self.parameters[name] for name in self.parameters["observation_sources"].split()):
            scan = messages[source["topic"].rpartition("/")[2]]
            ranges = scan["ranges"].astype(float)
            if source.get("inf_is_valid"):
                ranges[np.isposinf(ranges)] = scan["range_max"] - 1e-4
            kept = np.flatnonzero((ranges >= scan["range_min"]) & (ranges < scan["range_max"]))
            ranges, directions = ranges[kept], np.exp(1j * (scan["angle_min"] + scan["angle_increment"] * kept))
            if source["clearing"]:
                ends = vehicle.outer(np.minimum(ranges, source["raytrace_max_range"]) * directions)
                _clear(self.lethal, (vehicle.at - self.corner) / self.cell, (ends - self.corner) / self.cell)
            if source["marking"]:
                marks.append(vehicle.outer((ranges * directions)[ranges <= source["obstacle_max_range"]]))
        self.mark(np.concatenate(marks))
        if footprint is not None:
            cv2.fillConvexPoly(self.lethal, self.cells(vehicle.outer(footprint)), 0)

    def mark(self, points):
        cells = self.cells(points)
        cells = cells[((cells >= 0) & (cells < self.lethal.shape[::-1])).all(1)]
        self.lethal[cells[:, 1], cells[:, 0]] = 1

    def cells(self, points):
        return np.floor(pairs_of(points - self.corner) / self.cell).astype(np.int32)


@compiled
def _clear(lethal, origin, ends):
    """Each beam is first cut at the map's edge, which moves its Bresenham line."""
    rows, columns = lethal.shape
    if not (0 <= origin.real < columns and 0 <= origin.imag < rows):
        return
    x, y = int(origin.real), int(origin.imag)
    for end in ends:
        way = end - origin
        way *= min(_share_inside(origin.real, way.real, columns), _share_inside(origin.imag, way.imag, rows))
        across, up = min(int((origin + way).real), columns - 1) - x, min(int((origin + way).imag), rows - 1) - y
        steps = max(abs(across), abs(up))
        for step in range(steps + 1):
            lethal[y + _stepped(up, step, steps), x + _stepped(across, step, steps)] = 0


@inlined
def _share_inside(start, way, size):
    return -start / way if start + way < 0 else (size - start) / way if start + way > size else 1.0


@inlined
def _stepped(length, step, steps):
    return np.sign(length) * ((steps // 2 + step * abs(length)) // max(steps, 1))
