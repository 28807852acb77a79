"""One evidence grid around the vehicle, in the odometry frame. Each cell holds when it was last seen free, and marks.

A mark keeps its exact place within its cell, so that the cells' size closes no gap. The invariants:

1. What a camera's latest report shows is marked, whatever other cameras say.
2. A mark that is not sure is gone GLIMPSE_SECONDS after it was last seen. One that moves goes on for
   COAST_SECONDS, unless it is sure and passes below the view, where it stays.
3. A sure mark that stands still goes only when views contradict or renew it, when its owner is seen elsewhere, when it
   is left out of reach, or by `forget`. No time and no turn removes it.
4. A cell is free only if a camera's cautious range has covered it, and no mark has been in or beside it since.
"""

import cmath
import math
from typing import NamedTuple

import cv2
import numpy as np

from scene_nodes.fusion.marks import COAST_SECONDS, GLIMPSE_SECONDS, MARK, NOBODY, SURE, Sight, weighed
from scene_nodes.geometry.place import Place, pairs_of
from scene_nodes.support.compiled import compiled

CELL_M = 0.1
SCROLL_CELLS = 10  # The window moves in steps, so that most reports copy nothing.
NEVER, LONG_AGO = -np.inf, -1e9  # when a cell was free: nothing is known of it; it has held a mark or the vehicle
FREE_SECONDS = 30.0  # Then the ground is unknown again, since anything may have come.
FRACTION_BITS = 4


class Occupancy(NamedTuple):
    """As nav_msgs/OccupancyGrid has it: -1 is unknown, 0 free, 100 sure, and 50 to 99 a glimpse."""

    corner: Place
    values: np.ndarray


class EvidenceGrid:
    def __init__(self) -> None:
        self.marks = np.empty(0, MARK)
        self.free_at = np.full((1, 1), NEVER)  # by row and column
        self.corner, self.clock = 0j, 0.0

    @property
    def remembered(self) -> int:
        """How many marks no camera sees now."""
        return int(np.count_nonzero(self.marks["camera"] == NOBODY))

    def forget(self) -> None:
        self.marks = self.marks[self.marks["camera"] != NOBODY]
        self.marks["evidence"] = 0

    def rebase(self, old_frame: Place) -> None:
        """The marks keep their places around the vehicle. What was free is found again."""
        self.marks["at"] = old_frame.outer(self.marks["at"])
        self.marks["velocity"] *= old_frame.heading
        self.free_at[:] = NEVER

    def advance(self, clock: float, centre: complex, reach: float) -> None:
        """Carry what moves, and keep the window around the vehicle."""
        self.marks["at"] += self.marks["velocity"] * (clock - self.clock)
        self.clock, half = clock, math.ceil(reach / CELL_M) + 2 * SCROLL_CELLS
        shift = (centre - self.corner) / CELL_M - complex(half, half)
        if len(self.free_at) != 2 * half or abs(shift) > SCROLL_CELLS:
            columns, rows = round(shift.real), round(shift.imag)
            self.free_at = _scrolled(self.free_at, rows, columns, 2 * half)
            self.corner += complex(columns, rows) * CELL_M

    def release(self, camera: int) -> None:
        """The camera's latest report no longer counts as the present."""
        cameras = self.marks["camera"]
        cameras[cameras == camera] = NOBODY

    def see(self, camera: int, sight: Sight) -> None:
        self.marks = weighed(self.marks, sight, camera, self.clock)
        rims, runs = _clear_rims(sight, self.corner, len(self.free_at) * CELL_M)
        if polygons := [np.concatenate([rims[0, a:b], rims[1, a:b][::-1]]) for a, b in runs.tolist()]:
            cv2.fillPoly(self.free_at, polygons, [self.clock], cv2.LINE_8, FRACTION_BITS)

    def tread(self, points: np.ndarray) -> None:
        """The vehicle stands on these. That makes their cells known, but not free: no camera has seen them."""
        cells = self._cells(points)
        self.free_at[cells] = np.maximum(self.free_at[cells], LONG_AGO)

    def knows(self, points: np.ndarray) -> np.ndarray:
        """Whether each has ever been seen or stood on."""
        return self.free_at[self._cells(points)] > NEVER

    def _cells(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        cells, last = (points - self.corner) / CELL_M, len(self.free_at) - 1
        return cells.imag.astype(int).clip(0, last), cells.real.astype(int).clip(0, last)

    def settle(self) -> None:
        """Drop what has faded or is out of reach. The cells at a mark are not free."""
        self.marks = _settled(self.marks, self.free_at, self.corner, self.clock)

    def occupancy(self) -> Occupancy:
        values = (self.clock - self.free_at <= FREE_SECONDS).astype(np.int8) - 1
        cells = np.floor(pairs_of(self.marks["at"] - self.corner) / CELL_M).astype(int)
        inside = ((cells >= 0) & (cells < len(values))).all(1)
        chances = 50 + 50 * np.minimum(self.marks["evidence"][inside] / SURE, 1)
        np.maximum.at(values, (cells[inside, 1], cells[inside, 0]), chances.astype(np.int8))
        return Occupancy(Place(self.corner), values)


def _scrolled(cells: np.ndarray, rows: int, columns: int, side: int) -> np.ndarray:
    moved = np.full((side, side), NEVER)
    kept = cells[max(rows, 0) : max(rows + side, 0), max(columns, 0) : max(columns + side, 0)]
    moved[max(-rows, 0) :, max(-columns, 0) :][: kept.shape[0], : kept.shape[1]] = kept
    return moved


@compiled
def _clear_rims(sight: Sight, corner: complex, farthest: float) -> tuple[np.ndarray, np.ndarray]:
    """Where each bearing's clear ground starts and ends, in OpenCV's fixed point, and the runs that have any."""
    count, total, was_clear = len(sight.clear), 0, False
    rims, runs = np.empty((2, count, 2), np.int32), np.empty((count, 2), np.int64)
    for index in range(count):
        way = cmath.rect(1.0, sight.angle_min + sight.angle_increment * index)
        # A polygon's rim is painted too, so it is drawn a cell inside the clear ground.
        start, end = sight.near / max(way.real, 0.2) + CELL_M, sight.clear[index] - CELL_M
        is_clear = end > start and farthest > start
        if is_clear:
            if not was_clear:
                runs[total, 0], total = index, total + 1
            runs[total - 1, 1] = index + 1
            for rim, distance in enumerate((start, min(end, farthest))):
                cell = ((sight.eye - corner + distance * sight.axis * way) / CELL_M - 0.5 - 0.5j) * 2**FRACTION_BITS
                rims[rim, index, 0], rims[rim, index, 1] = round(cell.real), round(cell.imag)
        was_clear = is_clear
    return rims, runs[:total]


@compiled
def _settled(marks: np.ndarray, free_at: np.ndarray, corner: complex, clock: float) -> np.ndarray:
    kept, total = np.empty_like(marks), 0
    for mark in marks:
        cell = (mark.at - corner) / CELL_M
        is_inside = 1 <= cell.real < len(free_at) - 1 and 1 <= cell.imag < len(free_at) - 1
        is_lasting = mark.evidence >= SURE and mark.velocity == 0
        is_recent = mark.evidence > 0 and clock - mark.seen_at < (
            GLIMPSE_SECONDS if mark.velocity == 0 else COAST_SECONDS
        )
        if mark.camera != NOBODY or (is_inside and (is_lasting or is_recent)):
            kept[total] = mark
            total += 1
            for around in range(9 if is_inside else 0):
                free_at[int(cell.imag) + around // 3 - 1, int(cell.real) + around % 3 - 1] = LONG_AGO
    return kept[:total]
