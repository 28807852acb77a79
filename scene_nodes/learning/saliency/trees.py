"""Genetic programming over trees that fuse maps."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, reduce
from random import Random

import cv2
import numpy as np
from tqdm import trange

from scene_nodes.learning.saliency.measures import measure
from scene_nodes.saliency.fusion import INPUTS

WINDOW = 5
_SQUARE = np.ones((WINDOW, WINDOW), np.uint8)
FILTERS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "erode": lambda levels: cv2.erode(levels, _SQUARE),
    "dilate": lambda levels: cv2.dilate(levels, _SQUARE),
    "median_filter": lambda levels: cv2.medianBlur(levels, WINDOW),
}
ACROSS_MAPS: dict[str, Callable[[list[np.ndarray]], np.ndarray]] = {
    "min": lambda maps: reduce(np.minimum, maps),
    "max": lambda maps: reduce(np.maximum, maps),
    "median": lambda maps: np.clip(maps[0], np.minimum(*maps[1:]), np.maximum(*maps[1:])),
    "mean": lambda maps: np.asarray(np.sum(maps, 0, np.uint16) // len(maps), np.uint8),
}
BRANCHES = dict.fromkeys((*FILTERS, "threshold"), (1,)) | dict.fromkeys(ACROSS_MAPS, (2, 3)) | {"median": (3,)}
ERROR_WEIGHT = 0.01
MOST_NODES, FIRST_DEPTH, LEAF_CHANCE = 16, 3, 0.3
TOURNAMENT, ELITE, CROSSOVER_CHANCE = 3, 2, 0.6


@dataclass(frozen=True)
class Tree:
    operation: str  # one of INPUTS for a leaf, or else of BRANCHES
    children: tuple["Tree", ...] = ()
    level: int = 0  # A threshold passes what is above it.

    def __call__(self, maps: np.ndarray) -> np.ndarray:
        """From one image's maps (INPUTS, rows, columns) to its fused map, all in bytes."""
        if not self.children:
            return maps[INPUTS.index(self.operation)]
        below = [child(maps) for child in self.children]
        if self.operation == "threshold":
            return (below[0] > self.level) * np.uint8(255)
        return FILTERS[self.operation](*below) if self.operation in FILTERS else ACROSS_MAPS[self.operation](below)

    def __str__(self) -> str:
        arguments = [*map(str, self.children), *([str(self.level)] if self.operation == "threshold" else [])]
        return f"{self.operation}({', '.join(arguments)})" if arguments else self.operation

    def nodes(self) -> Iterator["Tree"]:
        yield self
        for child in self.children:
            yield from child.nodes()

    @property
    def size(self) -> int:
        return sum(1 for _ in self.nodes())

    def grafted(self, place: int, branch: "Tree") -> "Tree":
        """With `branch` instead of the node at `place` among `nodes`."""
        if place == 0:
            return branch
        children, place = [], place - 1
        for child in self.children:
            children.append(child.grafted(place, branch) if 0 <= place < child.size else child)
            place -= child.size
        return replace(self, children=tuple(children))


def random_tree(depth: int, random: Random) -> Tree:
    if depth == 0 or random.random() < LEAF_CHANCE:
        return Tree(random.choice(INPUTS))
    operation = random.choice(list(BRANCHES))
    children = tuple(random_tree(depth - 1, random) for _ in range(random.choice(BRANCHES[operation])))
    return Tree(operation, children, random.randrange(16, 240) if operation == "threshold" else 0)


def search(maps: np.ndarray, masks: np.ndarray, population: int, generations: int, seed: int = 0) -> Tree:
    """The fittest tree for the images' `maps`. Each input competes alone too, so the result is never less fit."""
    random = Random(seed)

    @cache
    def fitness(tree: Tree) -> tuple[float, int]:
        if tree.size > MOST_NODES:
            return -math.inf, -tree.size
        found = measure(map(tree, maps), masks)
        return math.sqrt(found.f) - ERROR_WEIGHT * found.mean_absolute_error, -tree.size

    def offspring(trees: list[Tree]) -> Tree:
        parent, donor = (max(random.sample(trees, TOURNAMENT), key=fitness) for _ in range(2))
        is_crossed = random.random() < CROSSOVER_CHANCE
        branch = random.choice(list(donor.nodes())) if is_crossed else random_tree(2, random)
        return parent.grafted(random.randrange(parent.size), branch)

    trees = [*map(Tree, INPUTS), *(random_tree(FIRST_DEPTH, random) for _ in range(population))]
    for _ in trange(generations, desc="genetic search", disable=None):
        # Copies are dropped, or the best input alone would soon be the whole population.
        bred = dict.fromkeys(sorted(trees, key=fitness)[-ELITE:])
        while len(bred) < population:
            bred[offspring(trees)] = None
        trees = list(bred)
    return max(trees, key=fitness)
