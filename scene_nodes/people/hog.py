"""Scores of OpenCV's default HOG people model for chosen windows.

A block of a pyramid level is computed only when a window needs it, and once for all the windows that share it.
A large image is scored in bands, which bounds the memory.
"""

from functools import cache

import cv2
import numpy as np

from scene_nodes.errors import Refusal
from scene_nodes.people.gradients import BINS
from scene_nodes.people.hog_tiles import BLOCK, UNWANTED, WANTED, cell_weights, fill_blocks
from scene_nodes.people.lanes import LANES, add_product, load, spread, total_of
from scene_nodes.people.windows import CELL, WINDOW_COLUMNS, WINDOW_ROWS, Windows
from scene_nodes.support.compiled import compiled

WINDOW_BLOCKS = WINDOW_ROWS - 1, WINDOW_COLUMNS - 1
WINDOW_ROW_FLOATS = 256  # A row of 7 blocks is 252 floats, and is padded with zero weights.
MOST_BLOCKS = 200_000  # These take 29 MB, and hold the whole pyramid of a 1080p image.


class SparseHog:
    """It keeps its buffers from frame to frame, so each camera needs its own."""

    def __init__(self) -> None:
        self._windows: Windows | None = None

    def start(self, image: np.ndarray, windows: Windows) -> None:
        """Forget the last image. Work is shared between the calls to `scores` that follow."""
        if windows is not self._windows:
            self._windows = windows
            widest_band = 2 * WINDOW_ROWS * image.shape[1] // CELL
            count = min(windows.cell_starts[-1], max(MOST_BLOCKS, widest_band))
            self.blocks = np.zeros((count + 1, BLOCK), np.float32)
            self._states = np.empty(count, np.uint8)
        self._image = np.require(image, requirements=("C", "W")).reshape(len(image), -1)
        self._states[:], self.tiles_done = UNWANTED, 0

    def scores(self, chosen: np.ndarray) -> np.ndarray:
        assert self._windows is not None
        places, starts = self._windows.places[chosen], self._windows.cell_starts
        return self._scored(places, starts, 0) if starts[-1] == len(self._states) else self._scored_in_bands(places)

    def _scored_in_bands(self, places: np.ndarray) -> np.ndarray:
        """Each band of a level's rows uses the buffers in turn."""
        assert self._windows is not None
        scores, grids = np.empty(len(places), np.float32), self._windows.level_sizes // CELL
        for level in np.unique(places[:, 0]).tolist():
            (columns, rows), on_level = grids[level].tolist(), np.flatnonzero(places[:, 0] == level)
            band_rows = len(self._states) // columns
            step = band_rows - WINDOW_ROWS + 1
            first_rows = places[on_level, 1] // step * step
            for first_row in np.unique(first_rows).tolist():
                band, self._states[:] = on_level[first_rows == first_row], UNWANTED
                starts = (np.arange(len(grids) + 1) > level) * columns * min(band_rows, rows - first_row)
                scores[band] = self._scored(places[band] - np.array([0, first_row, 0], np.int32), starts, first_row)
        return scores

    def _scored(self, places: np.ndarray, starts: np.ndarray, first_row: int) -> np.ndarray:
        return _scores(self.blocks, self.fill(places, WINDOW_BLOCKS, starts, first_row), *svm_by_rows())

    def fill(self, places: np.ndarray, shape: tuple[int, int], starts: np.ndarray, first_row: int = 0) -> np.ndarray:
        """Compute `shape` blocks from each place. It returns each one's first block, and the length of its rows."""
        assert self._windows is not None
        sizes, buffers = self._windows.level_sizes, (self.blocks, self._states)
        corners, tiles = _fill(self._image, places, shape, sizes, starts, first_row, *buffers, cell_weights())
        self.tiles_done += tiles
        return corners


def opencv_people_model() -> np.ndarray:
    if not hasattr(cv2, "HOGDescriptor"):
        raise Refusal(f"OpenCV {cv2.__version__} has no HOG people model: install OpenCV 4")
    return np.ravel(cv2.HOGDescriptor.getDefaultPeopleDetector())


@cache
def svm_by_rows() -> tuple[np.ndarray, np.float32]:
    """OpenCV lists blocks by column, and bins within cells. Here they lie as in memory: by row, cells within bins."""
    model = opencv_people_model()
    by_column = model[:-1].reshape(WINDOW_COLUMNS - 1, WINDOW_ROWS - 1, 4, BINS)
    by_row = by_column.transpose(1, 0, 3, 2).reshape(WINDOW_ROWS - 1, -1)
    return np.ascontiguousarray(np.pad(by_row, ((0, 0), (0, WINDOW_ROW_FLOATS - by_row.shape[1])))), model[-1]


@compiled
def _scores(blocks: np.ndarray, corners: np.ndarray, svm: np.ndarray, bias: np.float32) -> np.ndarray:
    """Each corner is a window's top left block, and the length of its level's rows."""
    scores = np.empty(len(corners), np.float32)
    for index in range(len(corners)):
        even = odd = spread(0)
        for row in range(WINDOW_ROWS - 1):
            first = (corners[index, 0] + row * corners[index, 1]) * BLOCK
            for offset in range(0, WINDOW_ROW_FLOATS, 2 * LANES):
                weights = row * WINDOW_ROW_FLOATS + offset
                even = add_product(even, load(blocks, first + offset), load(svm, weights))
                odd = add_product(odd, load(blocks, first + offset + LANES), load(svm, weights + LANES))
        scores[index] = total_of(even + odd) + bias
    return scores


@compiled
def _fill(
    image: np.ndarray,
    places: np.ndarray,
    shape: tuple[int, int],
    sizes: np.ndarray,
    starts: np.ndarray,
    first_row: int,
    blocks: np.ndarray,
    states: np.ndarray,
    pixel_weights: np.ndarray,
) -> tuple[np.ndarray, int]:
    """The buffers hold each level from `first_row` on, and `places` count their rows from there."""
    corners, tops, bottoms = (
        np.empty((len(places), 2), np.int64),
        np.full(len(sizes), 2**31),
        np.zeros(len(sizes), np.int64),
    )
    for index in range(len(places)):
        level, top = places[index, 0], places[index, 1]
        tops[level], bottoms[level] = min(tops[level], top), max(bottoms[level], top + shape[0])
        corners[index, 1] = columns = sizes[level, 0] // CELL
        corners[index, 0] = first = starts[level] + top * columns + places[index, 2]
        for row in range(shape[0]):
            for column in range(shape[1]):
                states[np.uint64(first + row * columns + column)] |= WANTED
    tiles = 0
    for level in range(len(sizes)):
        if bottoms[level]:
            columns = sizes[level, 0] // CELL
            part = slice(starts[level] + tops[level] * columns, starts[level] + bottoms[level] * columns)
            wanted = states[part].reshape(-1, columns)
            tiles += fill_blocks(image, sizes[level], first_row + tops[level], wanted, blocks[part], pixel_weights)
    return corners, tiles
