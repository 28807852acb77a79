"""What comes out of a pipeline. docs/records.md defines each field. Unknown numbers are NaN."""

import math
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

import numpy as np

from scene_nodes.camera.view import View
from scene_nodes.classes import FIRST_OBJECT_ID, UNLABELLED
from scene_nodes.frame import Frame, Motion
from scene_nodes.geometry.mounting import Mounting
from scene_nodes.network.contract import CLASS_STRIDE, OBJECT_STRIDE, NetworkMaps
from scene_nodes.support.plain import plain

UNKNOWN_VECTOR = (math.nan,) * 3
TIMED_STAGES = ("network", "pedestrians", "obstacles", "total")

Vector = tuple[float, ...]


class Status(str, Enum):
    OK = "ok"
    DEGRADED = "degraded"
    BLIND = "blind"


@dataclass
class Obstacle:
    class_name: str
    score: float
    box: Vector
    depth: float
    range: float
    range_sigma: float
    position: Vector
    size: Vector
    yaw: float  # Its length points this far left of the camera's heading. Front and back are not told apart.
    sources: tuple[str, ...]
    id: int | None = None
    velocity: Vector = UNKNOWN_VECTOR
    ttc: float = math.nan
    age: float = 0.0
    confirmed: bool = False

    @classmethod
    def unranged(cls, class_name: str, score: float, box: Vector, sources: tuple[str, ...]) -> "Obstacle":
        """One that is known only as a box."""
        unknown = math.nan
        return cls(class_name, score, box, unknown, unknown, unknown, UNKNOWN_VECTOR, UNKNOWN_VECTOR, unknown, sources)

    def rescaled(self, factor: float, log_sigma: float, **changes: Any) -> "Obstacle":
        """What fills the same box from `factor` times as far."""
        scaled: dict[str, Any] = {
            "depth": factor * self.depth,
            "range": factor * self.range,
            "range_sigma": factor * log_sigma * max(self.range, self.depth),
            "position": tuple(factor * each for each in self.position),
            "size": tuple(factor * each for each in self.size),
        }
        return Obstacle(**(vars(self) | scaled | changes))


@dataclass(frozen=True)
class Signal:
    box: Vector
    score: float
    kind: str  # This is "light", "sign" or "custom".
    name: str = "unknown"


@dataclass(frozen=True)
class Thing(Signal):
    """One of a user's own."""

    candidates: tuple[str, ...] = ()  # what an unknown one may be, with the likeliest first


@dataclass(frozen=True)
class FreeSpace:
    angle_min: float
    angle_increment: float
    ranges: np.ndarray  # The ground is clear up to here, with margins. NaN is a bearing that was not seen.
    blocked: np.ndarray
    near: float
    obstacle_ranges: np.ndarray  # Something is here, with no margin. It is NaN where nothing ends the bearing.

    @property
    def bearings(self) -> np.ndarray:
        return self.angle_min + self.angle_increment * np.arange(len(self.ranges))


@dataclass
class Scene:
    frame: Frame
    status: Status
    reason: str = ""
    obstacles: list[Obstacle] = field(default_factory=list)
    free_space: FreeSpace | None = None
    mounting: Mounting | None = None
    mounting_source: str = ""  # This is "given", "partly given" or "estimated".
    warning: str = ""
    windows_left: int = 0
    timing_ms: dict[str, float] = field(default_factory=lambda: dict.fromkeys(TIMED_STAGES, 0.0))
    view: View | None = None
    maps: NetworkMaps | None = None
    signals: list[Signal] = field(default_factory=list)
    direction_given: bool = False  # or else the camera is assumed to face forward
    motion: Motion | None = None  # as the pictures show it, whatever odometry says

    def class_mask(self) -> np.ndarray:
        """Train ids at the input's size: 255 where the network did not look."""
        if self.view is None or self.maps is None:
            return np.full(self.frame.size[::-1], UNLABELLED, np.uint8)
        return self.view.map_to_input(self.maps.classes, CLASS_STRIDE, UNLABELLED)

    def depth_image(self) -> np.ndarray:
        """At the input's size, the depth of the object that each pixel shows. real_size holds for no other class."""
        if self.view is None or self.maps is None:
            return np.full(self.frame.size[::-1], np.nan, np.float32)
        classes, repeats = self.maps.classes, OBJECT_STRIDE // CLASS_STRIDE
        depth = (self.maps.real_size[0] * np.float32(self.view.intrinsics.fy)).repeat(repeats, 0).repeat(repeats, 1)
        depth[(classes < FIRST_OBJECT_ID) | (classes == UNLABELLED)] = np.nan
        return self.view.map_to_input(depth, CLASS_STRIDE, math.nan)

    def record(self) -> dict[str, Any]:
        """The frame's record, ready for JSON."""
        width, height = (None, None) if self.frame.image is None else self.frame.size
        obstacles = [
            {"class" if key == "class_name" else key: value for key, value in vars(each).items()}
            for each in self.obstacles
        ]
        mounting = self.mounting and {
            "height": self.mounting.height,
            "pitch": self.mounting.pitch,
            "source": self.mounting_source,
        }
        rounded = {
            "width": width,
            "height": height,
            "status": self.status.value,
            "reason": self.reason or None,
            "warning": self.warning or None,
            "timing_ms": self.timing_ms,
            "obstacles": obstacles,
            "free_space": self.free_space and vars(self.free_space),
            "signals": [vars(each) for each in self.signals],
            "mounting": mounting,
            "motion": self.motion and vars(self.motion),
            "windows_left": self.windows_left,
        }
        return {"frame": self.frame.name, "stamp": self.frame.stamp, **plain(rounded)}
