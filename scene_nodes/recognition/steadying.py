"""A signal's name over frames. It is slow to turn green, and quick to stop being so."""

from typing import NamedTuple

import numpy as np

from scene_nodes.recognition.names import GREEN, NAMES, RED, YELLOW
from scene_nodes.support.compiled import compiled

SURE, SURE_OF_GREEN, STILL_LIKELY = 0.7, 0.9, 0.45  # chances: for a name, for green, and to keep a name
NEW_FRAME_SHARE = 0.4
GREEN_FRAMES = 2  # in a row
MOST_MISSED_FRAMES, LONGEST_GAP_S = 3, 1.0
FARTHEST_STEP = 2.0  # between frames, in the signal's own size
# `chances` is a running mean. `greens` and `missed` count frames in a row.
TRACK = np.dtype(
    {
        "names": ["box", "chances", "name", "greens", "missed", "is_sign"],
        "formats": [(float, 4), (float, len(NAMES)), int, int, int, bool],
    },
    align=True,
)


class Sightings(NamedTuple):
    """The signals of one frame."""

    boxes: np.ndarray
    is_sign: np.ndarray
    chances: np.ndarray  # of each of NAMES


def sure_names(chances: np.ndarray) -> np.ndarray:
    """Places in NAMES, by one frame alone. 0 is `unknown`."""
    return np.array([_sure_name(each) for each in chances], int)


class Steadier:
    """For one camera."""

    def __init__(self) -> None:
        self._stamp: float | None = None
        self._tracks = np.zeros(0, TRACK)

    def names(self, seen: Sightings, stamp: float | None) -> np.ndarray:
        """Places in NAMES."""
        is_jump = stamp is not None and self._stamp is not None and not 0 <= stamp - self._stamp <= LONGEST_GAP_S
        old, count = self._tracks[:0] if is_jump else self._tracks, len(seen.boxes)
        tracks = np.zeros(count + len(old), TRACK)
        tracks["box"][:count], tracks["is_sign"][:count], tracks["chances"][:count] = seen
        self._stamp, self._tracks = stamp, tracks[: _follow(tracks, count, old)]
        return tracks["name"][:count]


@compiled
def _sure_name(chances: np.ndarray) -> int:
    for name in range(1, len(chances)):
        if chances[name] >= (SURE_OF_GREEN if name == GREEN else SURE):
            return name
    return 0


@compiled
def _follow(tracks: np.ndarray, count: int, old: np.ndarray) -> int:
    """Name the first `count` tracks, which are this frame's, and add the old ones that it missed. Returns how many."""
    matches = _matches(tracks[:count], old)
    for index in range(count):
        track, now, held = tracks[index], _sure_name(tracks[index].chances), 0
        track.greens = int(now == GREEN)
        if matches[index] >= 0 and now not in (RED, YELLOW):  # a light that says stop is believed at once
            before = old[matches[index]]
            for name in range(len(track.chances)):
                track.chances[name] += (1 - NEW_FRAME_SHARE) * (before.chances[name] - track.chances[name])
            held = before.name if track.chances[before.name] >= STILL_LIKELY else 0
            track.greens += before.greens if now == GREEN and not before.missed else 0
        name = _sure_name(track.chances) or held
        track.name = GREEN if track.greens >= GREEN_FRAMES else 0 if name == GREEN else name
    for index in range(len(old)):
        if old[index].missed < MOST_MISSED_FRAMES and index not in matches:
            tracks[count] = old[index]
            tracks[count].missed += 1
            count += 1
    return count


@compiled
def _matches(new: np.ndarray, old: np.ndarray) -> np.ndarray:
    """Each new track's old one or -1, with the cheapest pairs first."""
    costs, matches = np.full((len(new), len(old)), np.inf), np.full(len(new), -1)
    for row, column in np.ndindex(costs.shape):
        box, step, change = new[row].box, 0.0, 0.0
        for side in range(4):
            step += (box[side] - old[column].box[side]) ** 2 / 2
        step = step**0.5 / max(box[2] - box[0], box[3] - box[1], 1.0)
        if step < FARTHEST_STEP and new[row].is_sign == old[column].is_sign:
            for name in range(len(new[row].chances)):  # signs on one pole are told apart by their names
                change += abs(new[row].chances[name] - old[column].chances[name])
            costs[row, column] = step + change
    while True:
        least, best_row, best_column = np.inf, 0, 0
        for row, column in np.ndindex(costs.shape):
            if costs[row, column] < least and matches[row] < 0 and column not in matches:
                least, best_row, best_column = float(costs[row, column]), row, column
        if least == np.inf:
            return matches
        matches[best_row] = best_column
