"""The star cascade on HOG's blocks, beside the plain sum. Times are the thread's own, and the two take turns.

HOG's margin is a sum over 105 blocks. A window is dropped once its partial sum falls below the least that any
training window which fired had there. The parts are ordered greedily, by the windows that each drops.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.tables import print_table
from scene_nodes.learning.labelled.sets import read_examples
from scene_nodes.people.evidence import Evidence
from scene_nodes.people.gate import read_gate
from scene_nodes.people.grouping import LEAST_MARGIN
from scene_nodes.people.hog import WINDOW_BLOCKS, SparseHog, svm_by_rows
from scene_nodes.people.hog_tiles import BLOCK
from scene_nodes.people.windows import Windows, windows_of
from scene_nodes.support.compiled import compiled

ROWS, COLUMNS = WINDOW_BLOCKS
PARTS = {"a block": (1, 1), "a row": (1, COLUMNS), "three rows": (3, COLUMNS), "a column": (ROWS, 1)}
TRAINING_FRAMES, TIMED_FRAMES, QUIET_WINDOWS = 80, 60, 60
WEIGHTS = np.ascontiguousarray(svm_by_rows()[0][:, : COLUMNS * BLOCK])

Candidates = tuple[np.ndarray, Windows, np.ndarray]  # an image, its windows, and those that reach HOG


@dataclass(frozen=True)
class Star:
    shape: tuple[int, int]  # of a part, in blocks
    parts: np.ndarray  # Each row is a part's top and left.
    floors: np.ndarray

    @classmethod
    def fit(cls, shape: tuple[int, int], terms: np.ndarray) -> "Star":
        """`terms` is (windows, rows, columns): each block's part in each training window's margin."""
        fired = terms.sum((1, 2)) + svm_by_rows()[1] > LEAST_MARGIN
        terms = terms.reshape(len(terms), ROWS // shape[0], shape[0], -1, shape[1]).sum((2, 4))
        left, parts, floors = list(np.ndindex(terms.shape[1:])), [], []
        sums, alive = np.zeros(len(terms)), ~fired
        while left:
            trials = sums[:, None] + terms[(slice(None), *np.transpose(left))]
            least = trials[fired].min(0)
            best = int((trials[alive] < least).sum(0).argmax())
            sums, alive = trials[:, best], alive & (trials[:, best] >= least[best])
            parts.append(np.multiply(left.pop(best), shape))
            floors.append(least[best])
        return cls(shape, np.array(parts), np.array(floors))

    def scores(self, hog: SparseHog, windows: Windows, chosen: np.ndarray, *, lazily: bool) -> np.ndarray:
        """`lazily` computes a part's blocks only for the windows that reach it."""
        sums, places = np.zeros(len(chosen)), windows.places[chosen]
        if not lazily:
            corners = hog.fill(places, WINDOW_BLOCKS, windows.cell_starts)
            _add_parts(hog.blocks, corners, WEIGHTS, self.shape, self.parts, self.floors, sums)
            return sums + svm_by_rows()[1]
        corners = windows.corners[chosen].astype(np.int64)
        for part, floor in zip(self.parts, self.floors, strict=True):
            hog.fill(places[sums > -np.inf] + np.array([0, *part], np.int32), self.shape, windows.cell_starts)
            _add_parts(hog.blocks, corners, WEIGHTS, self.shape, part[None], floor[None], sums)
        return sums + svm_by_rows()[1]


@compiled
def _add_parts(
    blocks: np.ndarray,
    corners: np.ndarray,
    weights: np.ndarray,
    shape: tuple[int, int],
    parts: np.ndarray,
    floors: np.ndarray,
    sums: np.ndarray,
) -> None:
    flat = blocks.ravel()
    for window in range(len(corners)):
        for part in range(len(parts)):
            if sums[window] == -np.inf:
                break
            total, left = np.float32(0), parts[part, 1]
            for row in range(parts[part, 0], parts[part, 0] + shape[0]):
                first = (corners[window, 0] + row * corners[window, 1] + left) * BLOCK
                for at in range(shape[1] * BLOCK):
                    total += flat[np.uint64(first + at)] * weights[row, np.uint64(left * BLOCK + at)]
            sums[window] = sums[window] + total if sums[window] + total >= floors[part] else -np.inf


def candidates(data: Path, split: str, count: int, cascade: str) -> list[Candidates]:
    examples, gate, found = read_examples(data / "people", (split,)), read_gate(cascade), []
    for index in np.linspace(0, len(examples) - 1, count, dtype=int):
        windows = windows_of(*(image := examples[index].read_image()).shape[1::-1])
        found.append((image, windows, gate.passed(Evidence(image, windows)) if gate else windows.every))
    return found


def block_terms(frames: list[Candidates]) -> np.ndarray:
    """Of every window that fires, and a sample of the rest."""
    hog, terms, random = SparseHog(), [], np.random.default_rng(0)
    for image, windows, chosen in frames:
        hog.start(image, windows)
        kept = (hog.scores(chosen) > LEAST_MARGIN) | (random.random(len(chosen)) * len(chosen) < QUIET_WINDOWS)
        first, stride = windows.corners[chosen[kept]].T[..., None, None]
        blocks = hog.blocks[first + np.arange(ROWS)[:, None] * stride + np.arange(COLUMNS)]
        terms.append(np.einsum("wrcb,rcb->wrc", blocks, WEIGHTS.reshape(ROWS, COLUMNS, BLOCK)))
    return np.concatenate(terms)


def compare(data: Path, cascade: str) -> dict[str, dict[str, float]]:
    terms, hog = block_terms(candidates(data, "train", TRAINING_FRAMES, cascade)), SparseHog()
    stars = {name: Star.fit(shape, terms) for name, shape in PARTS.items()}
    ways: dict[str, Callable] = {"the plain sum": lambda _, chosen: hog.scores(chosen)}
    for name in ("a block", "a row"):
        ways[name] = partial(stars[name].scores, hog, lazily=False)
    for name in ("a row", "three rows", "a column"):
        ways[f"{name}, computed when reached"] = partial(stars[name].scores, hog, lazily=True)
    frames, totals = candidates(data, "test", TIMED_FRAMES, cascade), {name: np.zeros(3) for name in ways}
    for number, (image, windows, chosen) in enumerate([frames[0], *frames]):
        for name in np.roll(list(ways), number):  # The first to read an image finds it out of the cache.
            hog.start(image, windows)
            start = time.thread_time()
            fired = np.count_nonzero(ways[name](windows, chosen) > LEAST_MARGIN)
            totals[name] += np.multiply((time.thread_time() - start, hog.tiles_done, fired), number > 0)
    columns = ("time %", "tiles %", "firing windows kept %")
    return {
        name: dict(zip(columns, (100 * each / totals["the plain sum"]).tolist(), strict=True))
        for name, each in totals.items()
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cascade", default="image", help="A gate that needs no network, or none.")
    arguments = parser.parse_args()
    print_table(f"behind `{arguments.cascade}`", compare(arguments.data, arguments.cascade))
