"""What stands where in the rendered street. The street runs along x, and the camera's lane is at y = 0."""

import cmath
import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from scene_nodes.demo import shapes
from scene_nodes.demo.shapes import Face

LENGTH = 170.0
RIGHT_KERB, LEFT_KERB, PAVEMENT = -4.2, 5.4, 3.6
USUAL_SIZES = {"car": (4.2, 1.76, 1.5), "person": (0.5, 0.58, 1.75), "unknown": (0.6, 0.5, 0.4)}
LYING_THICKNESS = 0.26
NEAR_M = (0.9, 5.0)
BARRIER_CHANCE = 0.25
BARRIERS = ((0.7, 0.6, 0.2, 0.7, 0.5), (22.0, 3.5, 0.7, 2.5, 1.5))  # how far; the gap; a block's sides
BLOCK_SIDES = ((0.1, 0.1, 0.2), (0.8, 6.0, 1.4))  # the least and the most, in training
NEAR_BLOCK_SIDES = ((0.1, 0.1, 0.3), (0.9, 1.2, 2.0))

Placed = tuple[float, float, list[Face]]  # x, y and the faces around that point


@dataclass(frozen=True)
class Actor:
    """A car, a person or an `unknown` box, which starts at (x, y) and keeps a heading and a speed."""

    class_name: str
    x: float
    y: float
    heading: float
    speed: float
    colour: tuple[int, int, int]
    scale: float = 1.0  # of the usual size: a child is a small person
    lying: bool = False
    sides: tuple[float, float, float] | None = None  # in place of the usual size

    @property
    def size(self) -> tuple[float, float, float]:
        length, width, height = (self.scale * side for side in self.sides or USUAL_SIZES[self.class_name])
        return (height, width, LYING_THICKNESS * self.scale) if self.lying else (length, width, height)

    @property
    def rotation(self) -> np.ndarray:
        return Rotation.from_euler("z", self.heading).as_matrix()

    def position(self, time: float) -> np.ndarray:
        travelled = self.speed * time
        return np.array([self.x + travelled * math.cos(self.heading), self.y + travelled * math.sin(self.heading), 0])

    def faces(self, time: float) -> list[Face]:
        if self.class_name == "car":
            return shapes.car(self.size, self.colour)
        if self.class_name == "unknown":
            half = self.size[0] / 2, self.size[1] / 2
            return shapes.block(half, half, (0, self.size[2]), self.colour, "unknown")
        if self.lying:
            return shapes.lying_person(self.size[0], self.colour)
        return shapes.person(self.size[2], self.colour, math.sin(4 * self.speed * time + self.x))


@dataclass(frozen=True)
class Street:
    ground: list[Face]
    scenery: list[Placed]
    actors: tuple[Actor, ...]


DEMO_ACTORS = (
    Actor("car", 15.0, 0.0, 0.0, 5.5, (150, 84, 36)),
    Actor("car", 62.0, 3.5, math.pi, 5.0, (44, 44, 176)),
    Actor("car", 26.0, -3.1, 0.0, 0.0, (205, 205, 200)),
    Actor("car", 32.0, -3.1, 0.0, 0.0, (70, 70, 66)),
    Actor("car", 54.0, -3.1, 0.0, 0.0, (60, 150, 190)),
    Actor("person", 17.0, -5.3, 0.0, 1.2, (50, 60, 190)),
    Actor("person", 27.0, 6.6, math.pi, 1.1, (150, 110, 40)),
    Actor("person", 45.0, 6.4, -math.pi / 2, 0.7, (40, 160, 220)),
)


def build_street(actors: tuple[Actor, ...] = DEMO_ACTORS, seed: int = 0) -> Street:
    random = np.random.default_rng(seed)
    ground = [
        shapes.slab(-300, 900, -600, 600, (88, 128, 104), "terrain"),
        shapes.slab(-40, 900, RIGHT_KERB - PAVEMENT, LEFT_KERB + PAVEMENT, (158, 162, 168), "sidewalk"),
        shapes.slab(-40, 900, RIGHT_KERB, LEFT_KERB, (98, 96, 95), "road"),
        *(shapes.slab(x, x + 3, 1.7, 1.82, (225, 228, 228), "road") for x in np.arange(-20, LENGTH, 7)),
    ]
    scenery: list[Placed] = []
    for kerb, outward in ((RIGHT_KERB, -1), (LEFT_KERB, 1)):
        x = -20.0
        while x < LENGTH:
            length = random.uniform(9, 18)
            colour = random.uniform(135, 215) * random.uniform((0.7, 0.9, 1), (1, 1, 1.1))
            building = shapes.building(length, random.uniform(7, 14), colour)
            scenery.append((x + length / 2, kerb + outward * (PAVEMENT + 4), building))
            scenery.append((x + length, kerb + outward * 2.7, shapes.tree(random)))
            x += length + random.uniform(0, 3)
    return Street(ground, scenery, actors)


def random_street(random: np.random.Generator) -> Street:
    """Another street with other traffic, for training."""

    def colour() -> tuple[int, int, int]:
        blue, green, red = random.integers(25, 225, 3).tolist()
        return blue, green, red

    actors = []
    for y, heading in ((-3.1, 0.0), (0.0, 0.0), (3.5, math.pi)):
        for x in 2 + np.cumsum(5 + random.exponential(10, random.integers(4))):
            actors.append(Actor("car", x, y + random.normal(0, 0.15), heading + random.normal(0, 0.04), 0, colour()))
    for y in random.choice([-5.8, -5.0, -1.6, 1.8, 6.0, 6.8], 6):
        actors.append(Actor("person", random.uniform(4, 40), y, random.uniform(-math.pi, math.pi), 0, colour()))
    for name in random.choice(["person", "person", "unknown", "unknown", "car"], random.integers(3)).tolist():
        # So near that the frame cuts them off.
        at = cmath.rect(math.exp(random.uniform(*np.log(NEAR_M))) + 2.2 * (name == "car"), random.normal(0, 0.5))
        heading, scale = random.uniform(-math.pi, math.pi), random.choice([0.6, 0.95, 1, 1.05])
        sides = tuple(np.exp(random.uniform(*np.log(NEAR_BLOCK_SIDES))).tolist()) if name == "unknown" else None
        actors.append(Actor(name, at.real, at.imag, heading, 0, colour(), 1 if name == "car" else scale, sides=sides))
    for scales, lying in (((0.55, 0.8), False), ((0.8, 1), True)):
        for x, y, heading in random.uniform((2.5, -6, -math.pi), (22, 6, math.pi), (random.integers(3), 3)):
            actors.append(Actor("person", x, y, heading, 0, colour(), random.uniform(*scales), lying))
    for x, y, heading in random.uniform((1.5, -4, -math.pi), (16, 4, math.pi), (random.integers(5), 3)):
        length, width, height = np.exp(random.uniform(*np.log(BLOCK_SIDES))).tolist()  # a box, a post or a barrier
        actors.append(Actor("unknown", x + width / 2, y, heading, 0, colour(), sides=(length, width, height)))
    if random.random() < BARRIER_CHANCE:
        actors = _barrier(random, colour()) + [each for each in actors if random.random() < 0.3]
    return build_street(tuple(actors), int(random.integers(1, 2**31)))


def _barrier(random: np.random.Generator, colour: tuple[int, int, int]) -> list[Actor]:
    """Blocks across the street with a way through, as at road works."""
    x, gap, length, width, height = np.exp(random.uniform(*np.log(BARRIERS))).tolist()
    middle = random.normal(0, 0.2 + x / 10)
    offsets = (gap + width) / 2 + width * np.arange(math.ceil(5 / width))
    return [Actor("unknown", x, middle + y, 0, 0, colour, sides=(length, width, height)) for y in (*offsets, *-offsets)]
