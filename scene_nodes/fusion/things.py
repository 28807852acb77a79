"""Tracked things own marks of the grid, and take them along. A thing's marks are where it was last seen well."""

import cmath
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from scene_nodes.classes import ANY_VEHICLE, PEOPLE
from scene_nodes.fusion.grid import EvidenceGrid
from scene_nodes.fusion.marks import COAST_SECONDS, MARK, MOST_EVIDENCE, NOBODY, SURE, outlined
from scene_nodes.fusion.reckoning import FASTEST, Reckoning
from scene_nodes.fusion.report import Sector
from scene_nodes.geometry.place import Place
from scene_nodes.scene import Obstacle

SURE_SCORE = 0.6  # One sighting of this score is sure. Weaker ones count by their square.
SPEED_SIGMA, TURN_SIGMA = 0.15, 0.01  # of a track's velocity, any way; of the yaw rate that it is relative to
SETTLING_SECONDS = 1.5  # A range that settles by its own sigma in this time looks like a speed.
SCALE_SIGMA = (
    0.1  # at least. A range that is wrong by this share gives a still thing that share of the vehicle's speed.
)
MOSTLY_STILL = 2.0  # What is often parked needs this many times the evidence.
STARTS_SIGMAS, CUT_STARTS_SIGMAS, STOPS_SIGMAS = 2.0, 3.0, 1.2  # at which it counts as moving, and as still again
CUT_SHARE, CUT_RADIANS = 1.1, 0.03  # This near to the view's bottom or side, a footprint is partly a guess.
SAME_THING_M, STRIDE_M, LONGEST_WALK_SECONDS, SAME_HEIGHT_SHARE = 0.5, 0.5, 2.0, 0.25
SOLID_SHARE = 0.5  # of a vehicle's height, which it has at its lower end too
WALKERS = (*PEOPLE, "animal")


@dataclass
class _Thing:
    obstacle: Obstacle
    corners: list[complex]  # of its lasting marks
    velocity: complex
    evidence: float
    seen_at: float
    paced_at: float  # when its velocity was measured
    is_cut_below: bool
    is_cut_aside: bool


class Things:
    def __init__(self, grid: EvidenceGrid) -> None:
        self._grid = grid
        self._known: dict[int, _Thing] = {}

    def forget(self) -> None:
        self._known = {}

    def rebase(self, old_frame: Place) -> None:
        for thing in self._known.values():
            thing.corners = [old_frame.outer(corner) for corner in thing.corners]

    def see(
        self,
        camera: int,
        seen: list[tuple[int, Obstacle]],
        present: set[int],
        sector: Sector,
        vehicle: Place,
        reckoning: Reckoning,
        is_outlined: Callable[[Obstacle], bool],
    ) -> None:
        """`seen` is one camera's obstacles in the vehicle's frame, with their ids. `present` is all cameras' ids."""
        grid, eye = self._grid, vehicle.then(sector.eye)
        owners = grid.marks["owner"]
        lasting = _owners(owners[(grid.marks["evidence"] >= SURE) & (grid.marks["velocity"] == 0)])
        self._known = {
            owner: thing
            for owner, thing in self._known.items()
            if owner in lasting or owner in present or grid.clock - thing.seen_at < COAST_SECONDS
        }
        moved, outlines, rows = [], [], []
        for owner, obstacle in seen:
            before = self._known.get(owner)
            thing = _sighted(obstacle, before, sector, vehicle, reckoning)
            corners, velocity = thing.corners, thing.velocity
            # What the free space outlines needs marks of its own only to carry them along.
            if not velocity and is_outlined(obstacle):
                self._known[owner] = thing
                moved += [owner] if before else []
                continue
            is_newly_sure = (before.evidence if before else 0.0) < SURE <= thing.evidence
            if is_newly_sure and (lost := self._former_self(thing, present)) is not None:
                before = self._known.pop(lost)
                owners[owners == lost] = owner
                lasting |= {owner} if lost in lasting else set()
            # A cut-off sighting gives only bearings and a farthest range. A better one that agrees with it stands.
            is_walking = velocity != 0 and obstacle.class_name in WALKERS
            is_vague = thing.is_cut_below or (thing.is_cut_aside and not is_walking)
            stood = before if before and owner in lasting and not before.velocity else None
            if is_vague and stood and _in_line(stood.corners, corners, eye):
                thing.corners, thing.velocity, evidence = stood.corners, 0j, 0.0
            else:
                moved.append(owner)
                # What walks out by the side of the view has gone, and has not hidden below it.
                evidence = SURE / 2 if thing.is_cut_aside and velocity else thing.evidence
            self._known[owner] = thing
            outlines.append(corners)
            sigma = max(obstacle.range_sigma, 0.0)
            height = SOLID_SHARE * max(obstacle.size[2], 0.0) * (obstacle.class_name in ANY_VEHICLE)
            rows.append((corners[0], velocity, evidence, sigma, height, grid.clock, owner, camera))
        if moved:
            grid.marks["evidence"][np.isin(owners, moved, kind="sort")] = 0
        if rows:
            added = outlined(np.array(outlines), np.array(rows, MARK), eye.at)
            # numpy joins records field by field, and bytes many times faster.
            grid.marks = np.concatenate([grid.marks.view(np.uint8), added.view(np.uint8)]).view(MARK)

    def _former_self(self, new: _Thing, present: set[int]) -> int | None:
        """The lost thing that a new track most likely is, after a switch of id or a spell below the view."""
        gaps = {}
        for owner in self._known.keys() - present:
            old = self._known[owner]
            walked = abs(old.velocity) * min(new.seen_at - old.seen_at, LONGEST_WALK_SECONDS)
            gate = SAME_THING_M + STRIDE_M * (old.obstacle.class_name in WALKERS) + walked
            gap = abs(sum(new.corners) - sum(old.corners)) / 4
            if gap < gate and _are_alike(old.obstacle, new.obstacle):
                gaps[owner] = gap
        return min(gaps, key=gaps.__getitem__, default=None)


def corners_of(obstacle: Obstacle) -> list[complex]:
    centre, heading = complex(*obstacle.position[:2]), cmath.rect(0.5, obstacle.yaw)
    along, across = heading * obstacle.size[0], heading * 1j * obstacle.size[1]
    return [centre + along + across, centre + along - across, centre - along - across, centre - along + across]


def _owners(owners: np.ndarray) -> set[int]:
    """Each owner's marks lie together, so only the first of a run is read."""
    return {*owners[:1].tolist(), *owners[1:][owners[1:] != owners[:-1]].tolist()} - {NOBODY}


def _sighted(obstacle: Obstacle, before: _Thing | None, sector: Sector, vehicle: Place, reckoning: Reckoning) -> _Thing:
    corners, clock = corners_of(obstacle), reckoning.clock
    in_view = [sector.eye.inner(corner) for corner in corners]
    is_cut_below = min(corner.real for corner in in_view) < CUT_SHARE * sector.near
    is_cut_aside = not all(sector.holds_bearing(cmath.phase(each), -CUT_RADIANS) for each in in_view)
    is_cut = is_cut_below or is_cut_aside
    velocity, sigmas = _own_velocity(obstacle, sector.eye.at, reckoning)
    # The middle of a long thing that is cut off slides about, so its velocity says nothing.
    sigmas *= obstacle.class_name in WALKERS or not is_cut
    velocity, paced_at = _pace(vehicle.heading * velocity, sigmas, before, is_cut, clock)
    gathered = (before.evidence if before else 0.0) + SURE * min(obstacle.score / SURE_SCORE, 2) ** 2
    evidence = min(max(SURE * obstacle.confirmed, gathered), MOST_EVIDENCE)
    placed = [vehicle.outer(corner) for corner in corners]
    return _Thing(obstacle, placed, velocity, evidence, clock, paced_at, is_cut_below, is_cut_aside)


def _own_velocity(obstacle: Obstacle, eye: complex, reckoning: Reckoning) -> tuple[complex, float]:
    """Over the ground, along the vehicle's axes; and how many sigmas that is from standing still."""
    at, motion = complex(*obstacle.position[:2]), reckoning.steady_motion
    travel = complex(motion.forward, motion.left)
    velocity = complex(*obstacle.velocity[:2]) + travel + 1j * motion.yaw_rate * at
    if not abs(velocity) < FASTEST:
        return 0j, 0.0
    sight = at - eye
    errors = (
        cmath.rect(obstacle.range_sigma / SETTLING_SECONDS, cmath.phase(sight)),
        max(SCALE_SIGMA, obstacle.range_sigma / max(abs(sight), 0.1)) * travel,
        1j * at * (TURN_SIGMA + abs(reckoning.motion.yaw_rate - motion.yaw_rate)),
    )
    way = cmath.rect(1, -cmath.phase(velocity))
    sigma = math.hypot(SPEED_SIGMA, *((way * each).real for each in errors))
    return velocity, abs(velocity) / sigma / (1 if obstacle.class_name in WALKERS else MOSTLY_STILL)


def _pace(velocity: complex, sigmas: float, before: _Thing | None, is_cut: bool, clock: float) -> tuple[complex, float]:
    """The velocity to act on, which is zero unless the thing surely moves, and when that was measured."""
    if sigmas > (CUT_STARTS_SIGMAS if is_cut else STARTS_SIGMAS):
        return velocity, clock
    # What shows of a thing that is leaving the view seems to stand at its edge.
    if before and before.velocity and is_cut and clock - before.paced_at < COAST_SECONDS:
        return before.velocity, before.paced_at
    return velocity if before and before.velocity and sigmas > STOPS_SIGMAS else 0j, clock


def _in_line(first: list[complex], second: list[complex], eye: Place) -> bool:
    """Whether two footprints share a bearing."""
    middle = (sum(second) / 4 - eye.at).conjugate()
    ones, others = ([cmath.phase((corner - eye.at) * middle) for corner in each] for each in (first, second))
    return min(ones) <= max(others) and min(others) <= max(ones)


def _are_alike(first: Obstacle, second: Obstacle) -> bool:
    same_family = all((first.class_name in each) == (second.class_name in each) for each in (WALKERS, ANY_VEHICLE))
    return same_family and abs(first.size[2] - second.size[2]) <= SAME_HEIGHT_SHARE * max(first.size[2], second.size[2])
