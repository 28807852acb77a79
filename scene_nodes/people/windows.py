"""The candidate windows: those of OpenCV's detectMultiScale with a stride of 8 and a scale step of 1.1."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

CELL = 8
WINDOW_COLUMNS, WINDOW_ROWS = 8, 16
WINDOW_WIDTH, WINDOW_HEIGHT = CELL * WINDOW_COLUMNS, CELL * WINDOW_ROWS
SCALE_STEP = 1.1
PERSON_HEIGHT_SHARE = 0.8  # The model was trained with a margin around each person.
PERSON_ASPECT = 0.41
LARGE_PIXELS = 4_200_000


@dataclass(frozen=True, eq=False)
class Windows:
    """Ordered by level, row and column."""

    scales: np.ndarray  # One pixel of each level covers this many of the image's.
    level_sizes: np.ndarray  # Each row is a level's width and height.
    places: np.ndarray  # Each row is a window's level, and the row and column of its top left cell.
    people: np.ndarray  # Each row is the box, in the image's pixels, that a person would fill.

    def __len__(self) -> int:
        return len(self.places)

    @cached_property
    def cell_starts(self) -> np.ndarray:
        """Where each level begins, and the last ends, when all their cells lie in one array by rows."""
        return np.cumsum([0, *np.prod(self.level_sizes // CELL, axis=1)])

    @cached_property
    def corners(self) -> np.ndarray:
        """(windows, 2): in that array, the top left cell and the length of a row."""
        levels, rows, columns = self.places.T
        row_lengths = self.level_sizes[levels, 0] // CELL
        return np.column_stack([self.cell_starts[levels] + rows * row_lengths + columns, row_lengths]).astype(np.int32)

    @cached_property
    def rows(self) -> tuple[np.ndarray, np.ndarray]:
        """The first window of each row of each level, and each window's row among those."""
        is_first = self.places[:, 2] == 0
        return np.flatnonzero(is_first), np.cumsum(is_first) - 1

    @cached_property
    def every(self) -> np.ndarray:
        return np.arange(len(self))


def windows_of(width: int, height: int, first_scale: float = 1.0) -> Windows:
    """They are kept for each camera's size. A large image's take much memory, so only the latest of those is kept."""
    return (_kept_windows if width * height <= LARGE_PIXELS else _latest_windows)(width, height, first_scale)


def _list_windows(width: int, height: int, first_scale: float) -> Windows:
    scales: list[float] = []
    sizes, places, people = [], [np.empty((0, 3), np.int32)], [np.empty((0, 4))]
    scale = first_scale
    while (size := (round(width / scale), round(height / scale)))[0] >= WINDOW_WIDTH and size[1] >= WINDOW_HEIGHT:
        rows, columns = np.indices(window_grid(*size), np.int32).reshape(2, -1)
        places.append(np.column_stack([np.full_like(rows, len(scales)), rows, columns]))
        corners = CELL * np.column_stack([columns, rows])
        people.append(person_boxes(np.hstack([corners, corners + (WINDOW_WIDTH, WINDOW_HEIGHT)]) * scale))
        scales.append(scale)
        sizes.append(size)
        scale *= SCALE_STEP
    level_sizes = np.array(sizes, np.int32).reshape(-1, 2)
    return Windows(np.array(scales), level_sizes, np.concatenate(places), np.concatenate(people))


_kept_windows, _latest_windows = lru_cache(maxsize=16)(_list_windows), lru_cache(maxsize=1)(_list_windows)


def window_grid(width: int, height: int) -> tuple[int, int]:
    """The rows and columns of windows on a level of this size."""
    return height // CELL - WINDOW_ROWS + 1, width // CELL - WINDOW_COLUMNS + 1


def person_boxes(windows: np.ndarray, height_share: float = PERSON_HEIGHT_SHARE) -> np.ndarray:
    """Boxes of a standing person's shape, about the same centres."""
    centres = (windows[:, :2] + windows[:, 2:]) / 2
    half = height_share * (windows[:, 3:] - windows[:, 1:2]) / 2 * (PERSON_ASPECT, 1)
    return np.hstack([centres - half, centres + half])
