"""Integral HOG: rough orientation histograms for every cell of every level, from one pass over the image halved."""

import numpy as np

from scene_nodes.people.gradients import BINS, bin_place
from scene_nodes.people.lanes import (
    LANES,
    add_product,
    aligned_empty,
    if_above,
    load,
    products,
    root,
    spread,
    store,
    total_of,
)
from scene_nodes.people.windows import CELL, Windows
from scene_nodes.support.compiled import compiled, inlined

CHANNELS = BINS + 1  # A cell holds its bins and then their sum.
CELL_STEP = 1 / 2048  # Cells are int16, so that a frame's fit in the processor's cache. No channel is over 9.
SPARE_CELLS = 4  # Lanes reach this far past the last cell.
QUIET_GRADIENT = 0.08  # This keeps the noise of flat areas from being normalised into edges.
CLIP = 0.4
# What a gradient adds to a cell, by its nearest bin. The last row is the first bin again, half a turn on.
_VOTES = (np.eye(LANES)[np.arange(BINS + 1) % BINS] + np.eye(LANES)[BINS]).astype(np.float32)
_CLIPS = np.array([CLIP / CELL_STEP] * BINS + [2**15 - 1] * (LANES - BINS), np.float32)


def cell_histograms(halved: np.ndarray, windows: Windows) -> np.ndarray:
    """(cells, CHANNELS) in steps of CELL_STEP, laid out as `windows.cell_starts` says.

    `halved` is the image in grey, at half its size. Each cell is L1-normalised over its 3x3 block.
    """
    return _histograms(halved, windows.level_sizes // CELL, windows.scales * CELL / 2, windows.cell_starts)


@compiled
def _histograms(grey: np.ndarray, grids: np.ndarray, cell_sides: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """The integral image is never stored: each of its rows is read by the levels that have a cell edge there."""
    (height, width), levels, most = grey.shape, len(grids), grids[:, 0].max()
    cells = np.empty((starts[-1] + SPARE_CELLS, CHANNELS), np.int16)
    cells[starts[-1] :] = 0
    columns, integral = aligned_empty(width, LANES), aligned_empty(width + 1, LANES)
    # A row of cells is normalised once the next is known, so each level keeps two rows and three of their energies.
    above, raw = aligned_empty(levels * most, LANES), aligned_empty(2 * levels * most, LANES)
    energies, gains = np.empty((levels, 3, most + 2 + LANES), np.float32), np.empty(most + LANES, np.float32)
    columns[:] = integral[0] = above[:] = energies[:] = 0
    edges, per_width = np.empty((levels, most + 1), np.int32), np.empty((levels, most), np.float32)
    for level in range(levels):
        for x in range(grids[level, 0] + 1):
            edges[level, x] = min(int(x * cell_sides[level] + 0.5), width)
        for x in range(grids[level, 0]):
            per_width[level, x] = 1 / (edges[level, x + 1] - edges[level, x])
    next_rows, last_edges = np.zeros(levels, np.int64), np.zeros(levels, np.int64)
    roots = np.zeros((3, width + LANES), np.float32)
    bins, magnitudes = np.zeros(width + LANES, np.int32), np.zeros(width + LANES, np.float32)
    for y in range(-1, height):
        if y + 1 < height:
            for x in range(width):
                roots[(y + 1) % 3, x] = np.sqrt(np.float32(grey[y + 1, x]))
        if y < 0:
            continue
        _row_gradients(roots, y, height, width, bins, magnitudes)
        total = spread(0)
        for x in range(width):
            column = add_product(load(columns, x * LANES), load(_VOTES, bins[x] * LANES), magnitudes[x])
            store(columns, x * LANES, column)
            total = total + column
            store(integral, (x + 1) * LANES, total)
        for level in range(levels):
            row, count, rows = next_rows[level], grids[level, 0], grids[level, 1]
            if row == rows or min(int((row + 1) * cell_sides[level] + 0.5), height) != y + 1:
                continue
            per_depth, first = np.float32(1 / (y + 1 - last_edges[level])), (2 * level + row % 2) * most
            left, turn = spread(0), np.uint64(row % 3)
            for x in range(count):
                right, kept = load(integral, edges[level, x + 1] * LANES), (level * most + x) * LANES
                strip, left = right - left, right
                store(raw, (first + x) * LANES, (strip - load(above, kept)) * (per_width[level, x] * per_depth))
                store(above, kept, strip)
                energies[level, turn, x + 1] = raw[np.uint64(first + x), BINS]
            energies[level, turn, 0] = energies[level, turn, 1]
            energies[level, turn, count + 1] = energies[level, turn, count]
            for done in range(max(row - 1, 0), row + (row + 1 == rows)):
                _row_gains(energies, level, done, rows, count, gains)
                _normalise(raw, (2 * level + done % 2) * most, gains, cells, starts[level] + done * count, count)
            next_rows[level], last_edges[level] = row + 1, y + 1
    return cells


@inlined
def _row_gradients(
    roots: np.ndarray, y: int, height: int, width: int, bins: np.ndarray, magnitudes: np.ndarray
) -> None:
    span = roots.shape[1]
    up, here, down = max(y - 1, 0) % 3 * span, y % 3 * span, min(y + 1, height - 1) % 3 * span
    for x in range(1, width - 1, LANES):
        dx, dy = load(roots, here + x + 1) - load(roots, here + x - 1), load(roots, down + x) - load(roots, up + x)
        store(bins, x, bin_place(dx, dy) + 0.5)
        store(magnitudes, x, root(dx * dx + dy * dy))
    magnitudes[width - 1] = 0


@inlined
def _row_gains(energies: np.ndarray, level: int, row: int, rows: int, count: int, gains: np.ndarray) -> None:
    for x in range(0, count, LANES):
        total = spread(9 * QUIET_GRADIENT)
        for near in (max(row - 1, 0), row, min(row + 1, rows - 1)):
            at = (3 * level + near % 3) * energies.shape[2] + x
            total = total + load(energies, at) + load(energies, at + 1) + load(energies, at + 2)
        store(gains, x, (9 / CELL_STEP) / total)


@inlined
def _normalise(raw: np.ndarray, first: int, gains: np.ndarray, cells: np.ndarray, start: int, count: int) -> None:
    """Each cell's spare lanes fall on the next, so what follows the row is put back."""
    end = (start + count) * CHANNELS
    following = load(cells, end)
    for x in range(count):
        cell, clips = add_product(0.5, load(raw, (first + x) * LANES), gains[x]), load(_CLIPS, 0)
        store(cells, (start + x) * CHANNELS, if_above(cell, clips, clips, cell))
    store(cells, end, following)


def weights_in_steps(weights: np.ndarray) -> tuple[np.ndarray, float]:
    """Weights (rows, columns, CHANNELS) as `linear_scores` takes them, and the score of one step."""
    step = (float(np.abs(weights).max()) or 1.0) / (2**15 - 1)
    rows = np.rint(weights / step).astype(np.int16).reshape(len(weights), -1)
    return np.pad(rows, ((0, 0), (0, -rows.shape[1] % (2 * LANES)))), step * CELL_STEP


@compiled
def linear_scores(
    cells: np.ndarray, corners: np.ndarray, chosen: np.ndarray, weights: np.ndarray, step: float, top: int, left: int
) -> np.ndarray:
    """`weights` applied at (top, left) of each window. `corners` is Windows.corners."""
    rows, length = weights.shape
    scores = np.empty(len(chosen), np.float32)
    for index, window in enumerate(chosen):
        stride = corners[window, 1] * CHANNELS
        first, total = (corners[window, 0] + left) * CHANNELS + top * stride, spread(0)
        for offset in range(0, length, 2 * LANES):
            part = spread(0)
            for row in range(rows):
                part = part + products(cells, first + row * stride + offset, weights, row * length + offset)
            total = total + part
        scores[index] = total_of(total) * step
    return scores
