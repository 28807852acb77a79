"""Nav2's rules, checked against its own monitor and layer. They take our messages' fields and Nav2's parameters."""

import json

import cv2
import numpy as np

from scene_nodes.geometry.place import Place, pairs_of
from scene_nodes.support.compiled import compiled, inlined

LEAST_POINTS = 4  # Jazzy's default min_points, and one more than Humble's max_points


def cloud_points(cloud):
    return np.frombuffer(cloud["data"], np.float32).reshape(-1, 3)


def monitored(parameters, speed, yaw_rate, cloud, zone=None):
    """The share of a command that the collision monitor lets through. `zone` is the message on a footprint_topic."""
    source, points = parameters["cameras"], cloud_points(cloud)
    points = points[(points[:, 2] >= source["min_height"]) & (points[:, 2] <= source["max_height"])]
    points, share = (points[:, 0] + 1j * points[:, 1]).astype(complex), 1.0
    for polygon in (parameters[name] for name in parameters["polygons"]):
        if polygon["type"] == "circle":
            share *= np.count_nonzero(np.abs(points) < polygon["radius"]) < LEAST_POINTS
        elif polygon["action_type"] == "stop":
            share *= not _holds(np.array(json.loads(polygon["points"]), float), points)
        elif zone:
            corners = [(each["x"], each["y"]) for each in zone["polygon"]["points"]]
            share = min(share, _approach(polygon, np.array(corners, float), points, speed, yaw_rate))
    return share


def _approach(polygon, corners, points, speed, yaw_rate):
    limit, step = polygon["time_before_collision"], polygon["simulation_time_step"]
    points = points[np.abs(points) < np.hypot(*corners.T).max() + abs(speed) * (limit + step)]
    if _holds(corners, points):
        return 0.0
    place, stride = Place(), Place.of(speed * step, 0, yaw_rate * step)
    for time in np.arange(0, limit + 1e-9, step) if len(points) else ():
        place = place.then(stride)
        if _holds(corners, place.inner(points)):
            return time / limit
    return 1.0


@compiled
def _holds(corners, points):
    """A point is inside if a ray from it crosses the outline an odd number of times."""
    count = 0
    for point in points:
        is_inside, x0, y0 = False, corners[-1, 0], corners[-1, 1]
        for corner in range(len(corners)):
            x1, y1 = corners[corner, 0], corners[corner, 1]
            if (point.imag <= y0) != (point.imag <= y1):
                is_inside ^= x0 + (point.imag - y0) * (x1 - x0) / (y1 - y0) > point.real
            x0, y0 = x1, y1
        count += is_inside
    return count >= LEAST_POINTS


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

    def centres(self, cells):
        return self.corner + (cells + 0.5 + 0.5j) * self.cell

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
