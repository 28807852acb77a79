"""Evidence that something stands at a point of the ground, and what one view of the ground does to it."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from scene_nodes.support.compiled import compiled, inlined

MARK = np.dtype(
    [
        ("at", complex),  # in the grid's frame
        ("velocity", complex),
        ("evidence", float),  # With none, it lasts only until its camera's next report.
        ("sigma", float),  # of the range that put it there
        ("height", float),  # that it surely has. Most things may be flat, as a person who lies down is.
        ("seen_at", float),
        ("owner", np.int64),  # the id of the tracked thing that it is part of
        ("camera", np.int64),  # that sees it in its latest report
    ]
)
NOBODY = -1
SURE, MOST_EVIDENCE = 1.0, 3.0
FOR, AGAINST = 0.4, 0.7  # So three good views make a mark sure, and three that contradict it remove any.
GOOD_SIGMA_M = 0.25  # A range that is spread wider than this gives its own place that much less evidence.
VAGUE_SIGMA_M, VAGUE_NEARS = 0.35, 2.0  # Beyond both, a mark is too vague to be remembered.
GLIMPSE_SECONDS, COAST_SECONDS = 0.5, 1.5  # for which an unseen mark lasts if it is not sure; if it moves
GATE_SIGMAS = 2.0
SPACING_M, SPACING_SHARE = 0.05, 0.008  # Far away, marks need be no closer than a scan's beams.
MOST_ON_A_SIDE = 400
ASIDE_M = 0.1  # Between two views, odometry and the outline of a thing each stray sideways.
EDGE_SHARE = 0.03  # by which `near` varies across the view and from frame to frame


class Sight(NamedTuple):
    """One camera's view of the ground, by bearing, in the grid's frame."""

    eye: complex
    axis: complex
    angle_min: float
    angle_increment: float
    near: float
    height: float
    clear: np.ndarray  # cautious; NaN where unseen
    ends: np.ndarray  # the best estimate; NaN where nothing ends the bearing
    sigmas: np.ndarray  # of `ends`
    tracked: np.ndarray  # where what ends it is a tracked thing, which has marks of its own


@compiled
def weighed(marks: np.ndarray, sight: Sight, camera: int, clock: float) -> np.ndarray:
    """The marks after a view, followed by those that it adds. One that is spent has a negative evidence.

    A mark within the gate of a bearing's end is the same thing seen again, and passes its evidence on to the new mark.
    One well before the end is contradicted. One behind the end, beside the view or below it is left alone.
    """
    count, ends, sigmas = len(sight.ends), sight.ends, sight.sigmas
    inherited, screened = np.zeros(count), np.zeros(count, np.bool_)
    result = np.empty(len(marks) + count, marks.dtype)
    for number in range(len(marks)):
        result[number] = marks[number]
        mark = result[number]
        offset = (mark.at - sight.eye) * sight.axis.conjugate()
        own, distance = round((cmath.phase(offset) - sight.angle_min) / sight.angle_increment), abs(offset)
        if not 0 <= own < count:
            continue
        aside = 1 + int(ASIDE_M / max(distance, ASIDE_M) / sight.angle_increment)
        beside = range(max(own - aside, 0), min(own + aside + 1, count))
        is_ground = mark.owner == NOBODY
        # A thing that is within its own sigma of the edge may be below the view, where nothing can contradict it.
        edge = sight.near * (1 - EDGE_SHARE - mark.height / sight.height)
        is_below = offset.real - (0.0 if is_ground or mark.height else mark.sigma) < edge
        # An end at the edge is only a farthest range. If it renewed nearer marks, a slow vehicle would push them on.
        if is_below or (is_ground and _is_at_edge(sight, own) and distance < ends[own]):
            if mark.camera == NOBODY and mark.evidence >= SURE:
                mark.velocity = 0
            if mark.evidence > 0 and is_ground:
                for index in beside:
                    screened[index] = True
                if _is_at_edge(sight, own) and not sight.tracked[own]:
                    mark.evidence, mark.seen_at = min(mark.evidence + FOR, MOST_EVIDENCE), clock
            continue
        is_passed, is_renewed = not math.isnan(sight.clear[own]), False
        for index in beside:
            if math.isnan(ends[index]):
                is_passed &= not distance >= sight.clear[index]
                continue
            gap = distance - ends[index]
            is_passed &= gap < -GATE_SIGMAS * sigmas[index]
            gate = GATE_SIGMAS * (max(sigmas[index], mark.sigma) if gap > 0 else sigmas[index])
            if is_ground and abs(gap) <= gate and not sight.tracked[index]:
                inherited[index] = max(inherited[index], mark.evidence)
                # What was seen from much nearer keeps its better place.
                is_renewed |= sigmas[index] < 2 * mark.sigma and not (gap < 0 and _is_at_edge(sight, index))
        if mark.camera == NOBODY and is_renewed:
            mark.evidence = -1
        elif mark.camera == NOBODY and is_passed:
            mark.evidence = mark.evidence - AGAINST if mark.evidence >= SURE + AGAINST else -1

    total, last = len(marks), complex(np.inf, 0)
    for index in range(count):
        at = sight.eye + sight.axis * cmath.rect(ends[index], sight.angle_min + index * sight.angle_increment)
        if math.isnan(ends[index]) or abs(at - last) < SPACING_M / 2:
            continue
        # What blocks the first ground in view may be anywhere nearer, so a mark below the view explains it.
        is_explained = sight.tracked[index] or (screened[index] and _is_at_edge(sight, index))
        is_well_placed = sigmas[index] < VAGUE_SIGMA_M or ends[index] < VAGUE_NEARS * sight.near
        evidence = inherited[index] + FOR * min(GOOD_SIGMA_M / sigmas[index], 1.0)
        evidence = min(evidence, MOST_EVIDENCE if is_well_placed else SURE - FOR / 2)
        new = result[total]
        new.at, new.velocity, new.evidence, new.sigma = at, 0j, 0.0 if is_explained else evidence, sigmas[index]
        new.height, new.seen_at, new.owner, new.camera = 0.0, clock, NOBODY, camera
        total, last = total + 1, at
    return result[:total]


def outlined(corners: np.ndarray, things: np.ndarray, eye: complex) -> np.ndarray:
    """Copies of each of `things`, which are marks, all around its four corners."""
    sides = corners[:, [1, 2, 3, 0]] - corners
    spacings = np.maximum(SPACING_M, SPACING_SHARE * np.abs(corners - eye).min(1, keepdims=True, initial=np.inf))
    counts = np.minimum(np.abs(sides) / spacings + 1, MOST_ON_A_SIDE).astype(int)
    marks, counts = things.repeat(counts.sum(1)), counts.ravel()
    steps = np.arange(len(marks)) - (counts.cumsum() - counts).repeat(counts)
    marks["at"] = corners.repeat(counts) + steps * (sides.ravel() / counts).repeat(counts)
    return marks


@inlined
def _is_at_edge(sight: Sight, index: int) -> bool:
    ahead = sight.ends[index] * math.cos(sight.angle_min + index * sight.angle_increment)
    return ahead < (1 + EDGE_SHARE) * sight.near
