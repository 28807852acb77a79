"""A shortest-path search on the costmap, pure pursuit along it, and backing up when stuck, as Nav2's recovery does."""

import cmath
import heapq
import math

import cv2
import numpy as np

from benchmarks.closed_loop.nav2 import ObstacleLayer
from scene_nodes.demo.street import LEFT_KERB, RIGHT_KERB
from scene_nodes.support.compiled import compiled

BEHIND_M = 4.0
STRIDE = 2  # costmap cells to a cell of the search
CLOSENESS_COST, BLOCKED_COST = 6.0, 200.0
STRAYING_COST, STRAYING_WIDTHS = 1.25, 0.5  # of leaving the last path by that much, so that it keeps to one side
MOST_YAW_RATE, TURN_ON_THE_SPOT = 1.2, 0.8
STUCK_SHARE, BACKING_SECONDS, BACKING_SHARE = 0.08, 2.0, 0.3
BLOCKED_SECONDS, HELD_SECONDS = 1.0, 3.0  # before it backs up, with something in its way or with nothing
ARC_SECONDS, ARC_STEPS, WANTED_GAP_M = 0.6, 10, 0.4
# A car may steer off the pursuit's arc by these shares of its lock. It gives up this much gap to stay on it.
CORRECTIONS, GAP_FOR_A_LOCK_M = np.linspace(-1, 1, 31) ** 3, 0.15


class Driver:
    def __init__(self, vehicle, goal, layer):
        self.vehicle, self.goal, cell = vehicle, goal, vehicle.cell
        # The kerbs are the edges of its map.
        rows, columns = int((LEFT_KERB - RIGHT_KERB) / cell), int((goal.real + 2 * BEHIND_M) / cell)
        self.costmap = ObstacleLayer(layer, complex(-BEHIND_M, RIGHT_KERB), rows, columns, cell)
        self.path = np.empty(0, complex)
        self._moved_at, self._backs_until = 0.0, -1.0

    def command(self, time, place, motion):
        """A speed and a yaw rate."""
        vehicle = self.vehicle
        if abs(motion.forward) / vehicle.speed + abs(motion.yaw_rate) / MOST_YAW_RATE > STUCK_SHARE:
            self._moved_at = time
        self.path = self._plan(place)
        look_ahead = vehicle.front + 0.4 * vehicle.speed
        target = place.inner(self.path[np.argmax(np.append(np.abs(self.path[:-1] - place.at) >= look_ahead, True))])
        curvature, gap = self._steer(place, 2 * target.imag / max(abs(target) ** 2, 1e-6))
        if time - max(self._moved_at, self._backs_until) > (BLOCKED_SECONDS if gap < WANTED_GAP_M else HELD_SECONDS):
            self._backs_until = time + BACKING_SECONDS
        if time < self._backs_until:  # A car swings its nose towards the way as it backs.
            backing = BACKING_SHARE * vehicle.speed
            return -backing, math.copysign(0.5 * backing / (vehicle.turning_radius or math.inf), target.imag)
        if not vehicle.turning_radius and abs(cmath.phase(target)) > TURN_ON_THE_SPOT:
            return 0.0, math.copysign(MOST_YAW_RATE, target.imag)
        speed = min(vehicle.speed, MOST_YAW_RATE / max(abs(curvature), 1e-6))
        return speed, speed * curvature

    def _steer(self, place, pursuit):
        """A curvature, and the gap that it leaves. Pure pursuit alone would cut a corner with a car's long nose."""
        vehicle, costmap = self.vehicle, self.costmap
        lock, length = 1 / (vehicle.turning_radius or 0.3), ARC_SECONDS * vehicle.speed
        corrections = CORRECTIONS if vehicle.turning_radius else np.zeros(1)
        curvatures = np.clip(np.clip(pursuit, -lock, lock) + lock * corrections, -lock, lock)
        rows, columns = np.nonzero(costmap.lethal)
        points = place.inner(costmap.centres(columns + 1j * rows))
        points = points[np.abs(points) < length + vehicle.front + vehicle.width]
        gaps = _gaps(points, curvatures, length, vehicle.front, vehicle.back, vehicle.width)
        best = np.argmax(gaps - GAP_FOR_A_LOCK_M * np.abs(corrections))
        return curvatures[best], gaps[best]

    def _plan(self, place):
        """Where the costmap leaves no way, it is the least blocked one: a nearer view may open it."""
        costmap, half_width = self.costmap, self.vehicle.width / 2
        free = 1 - costmap.lethal
        free[[0, -1]] = 0
        rooms = cv2.distanceTransform(free, cv2.DIST_L2, cv2.DIST_MASK_PRECISE) * costmap.cell
        spare = rooms[::STRIDE, ::STRIDE] - half_width
        comfort = half_width + 0.2 + self.vehicle.front / 2  # A long vehicle cuts corners.
        costs = 1 + CLOSENESS_COST * np.square(np.clip(1 - spare / comfort, 0, None))
        costs += BLOCKED_COST * (spare < 0) * (1 - spare / half_width)
        if len(self.path):
            kept, thickness = np.zeros(costs.shape, np.uint8), STRAYING_WIDTHS * 4 * half_width / costmap.cell / STRIDE
            cv2.polylines(kept, [costmap.cells(self.path) // STRIDE], False, 1, round(thickness))
            costs[kept == 0] *= STRAYING_COST
        start, goal = costmap.cells(np.array([place.at, self.goal])) // STRIDE
        start = start.clip(0, np.subtract(costs.shape[::-1], 1))
        cells = STRIDE * _search(costs.astype(float), *start.tolist(), *goal.tolist())
        # The search's cells are too coarse to find the middle of a gap.
        rows = (cells.imag.astype(int) + np.array([[0], [-1], [1]])).clip(0, len(rooms) - 1)
        roomiest = rooms[rows, cells.real.astype(int)].clip(0, half_width + comfort).argmax(0)
        return costmap.centres(cells.real + 1j * np.choose(roomiest, rows))


@compiled
def _gaps(points, curvatures, length, front, back, width):
    """The least gap from the body to the points along each arc, up to WANTED_GAP_M."""
    gaps = np.full(len(curvatures), WANTED_GAP_M)
    for arc, curvature in enumerate(curvatures):
        at, heading, half_turn = 0j, 1 + 0j, cmath.rect(1.0, curvature * length / ARC_STEPS / 2)
        for _ in range(ARC_STEPS):
            at, heading = at + heading * half_turn * length / ARC_STEPS, heading * half_turn * half_turn
            for point in points:
                own = (point - at) * heading.conjugate()
                along, aside = max(own.real - front, -back - own.real, 0.0), max(abs(own.imag) - width / 2, 0.0)
                gaps[arc] = min(gaps[arc], math.sqrt(along * along + aside * aside))
    return gaps


@compiled
def _search(costs, start_x, start_y, goal_x, goal_y):
    """A*, from the goal. Steps of a knight's move keep paths near to straight."""
    best, towards = np.full(costs.shape, np.inf), np.zeros(costs.shape, np.complex128)
    best[goal_y, goal_x] = 0
    queue = [(0.0, goal_x, goal_y)]
    while queue:
        _, x, y = heapq.heappop(queue)
        if (x, y) == (start_x, start_y):
            path = [complex(x, y)]
            while path[-1] != complex(goal_x, goal_y):
                path.append(towards[int(path[-1].imag), int(path[-1].real)])
            return np.array(path)
        for to_y in range(max(y - 1, 0), min(y + 2, costs.shape[0])):
            for to_x in range(max(x - 2, 0), min(x + 3, costs.shape[1])):
                cost = best[y, x] + math.hypot(to_x - x, to_y - y) * costs[to_y, to_x]
                if cost < best[to_y, to_x] - 1e-9:
                    best[to_y, to_x], towards[to_y, to_x] = cost, complex(x, y)
                    heapq.heappush(queue, (cost + math.hypot(to_x - start_x, to_y - start_y), to_x, to_y))
    return np.empty(0, np.complex128)
