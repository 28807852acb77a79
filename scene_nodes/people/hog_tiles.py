"""HOG's blocks, from resampled tiles of a pyramid level, with OpenCV's own arithmetic."""

from functools import cache
from typing import Any

import numpy as np

from scene_nodes.people.gradients import BINS, bin_place
from scene_nodes.people.lanes import (
    LANES,
    add_product,
    aligned_empty,
    floor,
    if_above,
    load,
    pixel_pairs,
    root,
    spread,
    store,
    total_of,
)
from scene_nodes.people.windows import CELL
from scene_nodes.support.compiled import compiled, exact, inlined

TILE_FLOATS = (BINS + 2) * LANES  # The last two bins wrap round to the first two.
GAUSSIAN_SIGMA = 4.0
KEPT_ROWS = 16  # A row of tiles needs ten rows of pixels.
RUN = 16  # So many tiles are binned at once.
BLOCK, CLIP = 4 * BINS, 0.2
UNWANTED, WANTED, DONE = 0, 1, 3  # DONE has the bit of WANTED, so that wanting it again changes nothing.


@cache
def cell_weights() -> np.ndarray:
    """A tile lies in four blocks of four cells. For each of its pixels, the weight in those 16 cells."""
    place = np.arange(2 * CELL)
    gaussian = np.exp(-((place - CELL) ** 2) / (2 * GAUSSIAN_SIGMA**2))
    bilinear = (1 - np.abs((place[:, None] + 0.5) / CELL - 0.5 - np.arange(2))).clip(0)
    along = (gaussian[:, None] * bilinear).reshape(2, CELL, 2)  # The axes are the block's half, the pixel and the cell.
    return np.ascontiguousarray(np.einsum("ayr,bxc->yxabcr", along, along), np.float32).ravel()


@exact
def fill_blocks(
    image: np.ndarray, size: np.ndarray, first_row: int, states: np.ndarray, blocks: np.ndarray, weights: np.ndarray
) -> int:
    """Fill the wanted blocks of some rows of a level, from its `first_row`. It returns the number of tiles binned.

    Only two rows of tiles and a few of pixels are kept, so that they stay in the processor's cache.
    """
    (rows, columns), binned = states.shape, 0
    strips = columns * CELL // LANES + 2
    lefts, right_shares = _taps(image.shape[1] // 3, size[0], 0, strips * LANES)
    tops, bottom_shares = _taps(image.shape[0], size[1], first_row * CELL, (rows + 1) * CELL + 2)
    lefts *= 3
    # Pixels are resampled in upright strips of 16, and each strip goes on from the row that it had reached.
    roots, reached = np.empty((KEPT_ROWS, 3, strips * LANES), np.float32), np.zeros(strips, np.int64)
    bins, votes = np.empty(CELL * CELL * RUN, np.int32), np.empty((3, CELL * CELL * RUN + LANES), np.float32)
    tiles, needed = aligned_empty(2 * columns + 1, TILE_FLOATS), np.zeros(columns + 1, np.bool_)
    for row in range(rows + 1):
        above, below, top = np.uint64(max(row - 1, 0)), np.uint64(min(row, rows - 1)), row * CELL
        any_needed = False
        for column in range(columns):
            needed[column] = (states[above, column] == WANTED) | (states[below, column] == WANTED)
            any_needed |= needed[column]
        if not any_needed:
            continue
        end = 0
        while end < columns:
            start = end
            while end - start < RUN and (needed[np.uint64(end)] or (end and needed[np.uint64(end - 1)])):
                end += 1
            if end == start:
                end += 1
                continue
            for strip in range(start * CELL // LANES, (end * CELL + 1) // LANES + 1):
                new, reached[strip] = range(max(reached[strip], top), top + CELL + 2), top + CELL + 2
                _resample(image, lefts, right_shares, tops, bottom_shares, strip * LANES, new, roots)
            _votes(roots, top, start * CELL, (end - start) * CELL, bins, votes)
            _add_votes(bins, votes, weights, row % 2 * columns + start, end - start, tiles)
            binned += end - start
        if row:
            _finish_blocks(tiles, row - 1, states, blocks)
    return binned


@exact
def _taps(source: int, target: int, first: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    """For pixels of a level's side, which has a mirrored one at each end: the first of two source pixels, and the
    second's share. This is the arithmetic of OpenCV's INTER_LINEAR_EXACT."""
    firsts, shares = np.empty(count, np.int32), np.empty(count, np.float32)
    for index in range(count):
        pixel = target - 1.0 - abs(target - 1.0 - abs(np.float64(np.int32(first + index - 1))))
        place = min(max((pixel + 0.5) * (source / target) - 0.5, 0.0), source - 1.0)
        whole = min(np.floor(place), source - 2.0)
        firsts[index] = np.int32(whole)
        shares[index] = np.rint((place - whole) * 256) / 256
    return firsts, shares


@inlined
def _resample(
    image: np.ndarray,
    lefts: np.ndarray,
    right_shares: np.ndarray,
    tops: np.ndarray,
    bottom_shares: np.ndarray,
    x: int,
    rows: range,
    roots: np.ndarray,
) -> None:
    """The square roots of some rows of a strip. No sum has over 24 bits, so floats are exact."""
    share, span, last = load(right_shares, x), roots.shape[2], -1
    above = below = share, share, share
    for y in rows:
        top = tops[np.uint64(y)]
        for source in range(top + (top == last), top + 2):
            pairs = pixel_pairs(image, source * image.shape[1], lefts, x)
            above = below
            below = _mix(pairs[0], pairs[3], share), _mix(pairs[1], pairs[4], share), _mix(pairs[2], pairs[5], share)
        last = top + 1
        at, down = y % KEPT_ROWS * 3 * span + x, bottom_shares[np.uint64(y)]
        store(roots, at, root(floor(_mix(above[0], below[0], down) + 0.5)))
        store(roots, at + span, root(floor(_mix(above[1], below[1], down) + 0.5)))
        store(roots, at + 2 * span, root(floor(_mix(above[2], below[2], down) + 0.5)))


@inlined
def _mix(first: Any, second: Any, share: Any) -> Any:
    return add_product(first, second - first, share)


@inlined
def _votes(roots: np.ndarray, top: int, left: int, width: int, bins: np.ndarray, votes: np.ndarray) -> None:
    """Each pixel's strongest gradient among the colours, split between a bin and the next.

    Colours often tie, so both their order and the rounding must be OpenCV's. Short loops overlap their steps
    better than a long one.
    """
    span, plane, end = roots.shape[2], votes.shape[1], 0
    for y in range(top, top + CELL):
        above, here, below = y % KEPT_ROWS * 3 * span, (y + 1) % KEPT_ROWS * 3 * span, (y + 2) % KEPT_ROWS * 3 * span
        for x in range(left, left + width, LANES):
            dx, dy, energy = _gradient(roots, above + x, here + x, below + x)
            for at in (x + span, x + 2 * span):
                across, down, strength = _gradient(roots, above + at, here + at, below + at)
                dx, dy = if_above(strength, energy, across, dx), if_above(strength, energy, down, dy)
                energy = if_above(strength, energy, strength, energy)
            store(votes, end + x - left, dx)
            store(votes, plane + end + x - left, dy)
            store(votes, 2 * plane + end + x - left, root(energy))
        end += width
    for at in range(0, end, LANES):
        store(votes, at, bin_place(load(votes, at), load(votes, plane + at)))
    for at in range(0, end, LANES):
        place, magnitude = load(votes, at), load(votes, 2 * plane + at)
        share = magnitude * (place - floor(place))
        store(bins, at, floor(place) * LANES)
        store(votes, at, magnitude - share)
        store(votes, plane + at, share)


@inlined
def _gradient(roots: np.ndarray, above: int, here: int, below: int) -> tuple[Any, Any, Any]:
    dx, dy = load(roots, here + 2) - load(roots, here), load(roots, below + 1) - load(roots, above + 1)
    return dx, dy, dx * dx + dy * dy


@inlined
def _add_votes(
    bins: np.ndarray, votes: np.ndarray, weights: np.ndarray, first: int, count: int, tiles: np.ndarray
) -> None:
    """Neighbours share a bin, and would wait on each other's sums: so go tile by tile."""
    for at in range(first * TILE_FLOATS, (first + count) * TILE_FLOATS, LANES):
        store(tiles, at, spread(0))
    for y in range(CELL):
        for x in range(CELL):
            weight = load(weights, (y * CELL + x) * LANES)
            for tile in range(count):
                pixel = np.uint64((y * count + tile) * CELL + x)
                at, lower, upper = (first + tile) * TILE_FLOATS + bins[pixel], votes[0, pixel], votes[1, pixel]
                store(tiles, at, add_product(load(tiles, at), weight, lower))
                store(tiles, at + LANES, add_product(load(tiles, at + LANES), weight, upper))


@compiled
def _finish_blocks(tiles: np.ndarray, row: int, states: np.ndarray, blocks: np.ndarray) -> None:
    """Sum and normalise, by L2-Hys, the wanted blocks of a row. Each step is a loop, so that blocks overlap in time."""
    columns = states.shape[1]
    wanted, count = np.empty(columns, np.int64), 0
    for column in range(columns):
        wanted[count] = column
        count += states[row, column] == WANTED
    sums, gains = np.empty((count, 4 * LANES), np.float32), np.empty(count + LANES, np.float32)
    for index in range(count):
        states[row, wanted[index]] = DONE
        upper, lower = row % 2 * columns + wanted[index], (row + 1) % 2 * columns + wanted[index]
        for orientation in range(BINS):
            cells = _cells_of_block(tiles, upper, lower, orientation)
            cells = cells + _cells_of_block(tiles, upper, lower, orientation + BINS) if orientation < 2 else cells
            store(sums, 4 * (index * LANES + orientation), cells)
        store(sums, 4 * index * LANES + BLOCK, spread(0))
    _gains(sums, 0.1 * BLOCK, gains)
    for index in range(count):
        for at in range(4 * index * LANES, 4 * index * LANES + BLOCK, LANES):
            scaled = load(sums, at) * gains[index]
            store(sums, at, if_above(scaled, CLIP, CLIP, scaled))
    _gains(sums, 1e-3, gains)
    for index in range(count):
        first = (row * columns + wanted[index]) * BLOCK
        for at in (0, LANES, BLOCK - LANES):
            store(blocks, first + at, load(sums, 4 * index * LANES + at) * gains[index])


@inlined
def _cells_of_block(tiles: np.ndarray, upper: int, lower: int, orientation: int) -> Any:
    """In the first four lanes. Each of a block's four tiles holds them in another quarter of its own."""
    top, bottom = upper * TILE_FLOATS + orientation * LANES, lower * TILE_FLOATS + orientation * LANES + 8
    return (
        load(tiles, top)
        + load(tiles, top + TILE_FLOATS + 4)
        + load(tiles, bottom)
        + load(tiles, bottom + TILE_FLOATS + 4)
    )


@inlined
def _gains(sums: np.ndarray, epsilon: float, gains: np.ndarray) -> None:
    for index in range(len(sums)):
        squares = spread(0)
        for at in range(4 * index * LANES, 4 * index * LANES + BLOCK, LANES):
            squares = add_product(squares, load(sums, at), load(sums, at))
        gains[index] = total_of(squares)
    store(gains, len(sums), spread(1))
    for at in range(0, len(sums), LANES):
        store(gains, at, 1 / (root(load(gains, at)) + epsilon))
