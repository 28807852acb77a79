"""The seeded scenes. A scene's number gives its kind, its vehicle and all its chances."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from benchmarks.closed_loop.vehicles import VEHICLES, Vehicle
from scene_nodes.demo.street import Actor
from scene_nodes.geometry.mounting import Mounting
from scene_nodes.geometry.place import Place

KINDS = (
    "empty",
    "standing person",
    "crossing person",
    "child",
    "low box",
    "pole",
    "glimpsed child",
    "gap",
    "turn",
    "ghost",
    "spoilt frames",
    "camera dies",
    "two cameras",
)
SPOILS = ("black", "defocused", "torn")
CHILD, GAP_M, DROPPED_SHARE = 0.6, 0.4, 0.05


@dataclass
class Scene:
    number: int
    kind: str
    vehicle: Vehicle
    goal: complex
    cameras: dict[str, Mounting]
    start: Place = field(default_factory=Place)
    actors: tuple[Actor, ...] = ()
    glimpse: Actor | None = None  # It shows in one frame, at `event`. Its x counts from the edge of the view then.
    is_glimpse_real: bool = False  # It stays there unseen, as a child who crouches does.
    spoil: str = ""  # of the frame at `event`
    event: float = math.inf
    outage: tuple[float, float] = (0.0, 0.0)


def scene_of(number):
    random = np.random.default_rng(number)
    kind, vehicle = KINDS[number // len(VEHICLES) % len(KINDS)], VEHICLES[number % len(VEHICLES)]
    scene = Scene(number, kind, vehicle, complex(vehicle.route, 0), {"front": vehicle.mounting})
    x, y = vehicle.route * random.uniform(0.45, 0.6), vehicle.width * random.uniform(-0.4, 0.4)
    side, heading = random.choice([-1, 1]), random.uniform(-math.pi, math.pi)
    colour = tuple(random.integers(25, 225, 3).tolist())
    person, moment = Actor("person", x, y, heading, 0, colour), round(random.uniform(1.5, 2.5), 1)
    if kind in ("standing person", "two cameras", "camera dies"):
        scene.actors = (person,)
    if kind == "child":
        scene.actors = (replace(person, scale=CHILD),)
    if kind == "crossing person":
        # They reach the middle of the way as the vehicle's front would, or up to a second and a half before.
        pace, due = (
            random.uniform(0.8, 1.5),
            (x - vehicle.front) / vehicle.speed + vehicle.speed / vehicle.acceleration / 2,
        )
        aside = side * pace * (due - random.uniform(0, 1.5))
        scene.actors = (replace(person, y=aside, heading=-side * math.pi / 2, speed=pace),)
    if kind == "low box":
        scene.actors = (Actor("unknown", x, y, heading, 0, colour, sides=(0.5, 0.4, random.uniform(0.2, 0.4))),)
    if kind == "pole":
        scene.actors = (Actor("unknown", x, y, 0, 0, colour, sides=(0.12, 0.12, 0.7 * vehicle.mounting.height)),)
    if kind == "gap":
        # The barriers reach the kerbs, so there is no other way.
        edge = (vehicle.width + GAP_M) / 2
        middles = [each * (edge + 0.5 + step) for each in (-1, 1) for step in range(5)]
        scene.actors = tuple(Actor("unknown", x, each, 0, 0, colour, sides=(0.4, 1.0, 1.0)) for each in middles)
    if kind == "turn":
        scene.start = Place.of(0, 0, side * random.uniform(0.6, 1) * (0.35 if vehicle.turning_radius else 2.0))
        scene.goal += 2j * side
        scene.actors = (Actor("car", x + 2, 1.5 * side, 0, 0, colour),)
        scene.goal += 3
    if kind == "glimpsed child":
        # A car at its full speed could not stop within the ground that it cannot see, so it is only setting off.
        scene.event = 0.5 if vehicle.turning_radius else moment
        scene.glimpse, scene.is_glimpse_real = replace(person, x=0.1, scale=CHILD), True
    if kind == "ghost":
        scene.event, scene.glimpse = moment, replace(person, x=vehicle.near * random.uniform(0.3, 1))
    if kind == "spoilt frames":
        scene.event, scene.spoil = moment, str(random.choice(SPOILS))
    if kind == "camera dies":
        scene.outage = (moment, moment + random.uniform(1, 2))
    if kind == "two cameras":
        scene.cameras = {
            name: replace(vehicle.mounting, yaw=0.45 * each, y=0.2 * vehicle.width * each)
            for name, each in (("left", 1), ("right", -1))
        }
    return scene
