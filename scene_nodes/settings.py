"""Settings, declared once: they serve as ROS parameters, command-line options and the docs' tables."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from scene_nodes.classes import CLASS_NAMES
from scene_nodes.errors import Refusal

FOCAL_LIMITS_PX, HEIGHT_LIMITS_M, PITCH_LIMITS_DEG = (20, 50_000), (0.05, 20), (-60, 60)

Group = TypeVar("Group", bound="Declared")


@dataclass(frozen=True)
class Declaration:
    kind: type
    help: str
    limits: tuple[float, float] | None = None
    choices: tuple[str, ...] = ()
    live: bool = False  # may change while a node runs

    def parse(self, name: str, value: Any) -> Any:
        """A value as a shell or a YAML file gives it, where 78 may mean 78.0, true "true", and [a, b] "a,b"."""
        if self.kind is str and isinstance(value, (list, tuple)):
            value = ",".join(map(str, value))
        elif self.kind is str:
            value = str(value).lower() if isinstance(value, bool) else str(value)
        elif isinstance(value, bool) != (self.kind is bool) or not isinstance(value, (int, self.kind)):
            raise Refusal(f"{name} must be of type {self.kind.__name__}, not {value!r}")
        if self.limits and not self.limits[0] <= value <= self.limits[1]:
            raise Refusal(f"{name} must be from {self.limits[0]:g} to {self.limits[1]:g}, not {value:g}")
        if self.choices and value not in self.choices:
            raise Refusal(f"{name} must be one of {', '.join(self.choices)}, not {value!r}")
        return self.kind(value)


def setting(default: Any, help: str, kind: type | None = None, **rules: Any) -> Any:
    return dataclasses.field(default=default, metadata={"declared": Declaration(kind or type(default), help, **rules)})


@dataclass(frozen=True)
class Declared:
    """A group of settings that checks its values. None means not given."""

    def __post_init__(self) -> None:
        for name, _, declaration in self.declarations():
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, declaration.parse(name, value))

    def changed(self: Group, **live_settings: Any) -> Group:
        """A copy with new values for settings that may change while running."""
        if fixed := [name for name, _, declared in self.declarations() if name in live_settings and not declared.live]:
            raise Refusal(f"{fixed[0]} cannot change while running")
        return dataclasses.replace(self, **live_settings)

    @classmethod
    def declarations(cls) -> Iterator[tuple[str, Any, Declaration]]:
        """Each setting's name, default and declaration."""
        return ((field.name, field.default, field.metadata["declared"]) for field in dataclasses.fields(cls))


@dataclass(frozen=True)
class VehicleFrame(Declared):
    base_frame: str = setting("base_link", "The vehicle's frame.")
    base_height: float = setting(0.0, "The height of base_frame above the ground in metres.", limits=(-2, 5))


@dataclass(frozen=True)
class Settings(VehicleFrame):
    """What a pipeline can be told."""

    calibration: str = setting("", "Calibration file. It overrides the input's own calibration.")
    focal_px: float | None = setting(
        None, "Focal length in pixels, for a camera with no calibration.", float, limits=FOCAL_LIMITS_PX
    )
    hfov_deg: float | None = setting(
        None, "Horizontal field of view in degrees, for a camera with no calibration.", float, limits=(2, 160)
    )
    rectified: str = setting(
        "auto",
        "Whether the images are already rectified. auto reads the topic's name.",
        choices=("auto", "true", "false"),
    )
    off_centre: str = setting(
        "false",
        "Accept a calibration whose principal point is far from the image's middle, as in an off-centre crop.",
        choices=("true", "false"),
    )
    mounting: str = setting("", "Mounting file. It overrides TF.")
    camera_height: float | None = setting(
        None, "The camera's height above the ground in metres.", float, limits=HEIGHT_LIMITS_M
    )
    camera_pitch: float | None = setting(
        None, "The camera's tilt in degrees; down is positive.", float, limits=PITCH_LIMITS_DEG
    )
    body_mask: str = setting("", "Image that is white where the camera sees its own vehicle.")
    white_balance: str = setting(
        "false",
        "Take the light's colour out of what the network sees. linear also adds the gamma that a raw camera lacks.",
        choices=("true", "false", "linear"),
    )
    backend: str = setting(
        "auto",
        "What runs the network. auto takes TensorRT where there is a GPU.",
        choices=("auto", "tensorrt", "onnxruntime"),
    )
    model: str = setting("", "fast, strong, or an ONNX file. Empty means fast.")
    engine_profile: str = setting("", "TensorRT build profile, such as engines/orin_nano.yaml.")
    cpu_precision: str = setting(
        "int8", "On a CPU, int8 runs the NAME.int8.onnx beside the model, if it has one.", choices=("int8", "fp32")
    )
    threads: int = setting(
        0,
        "The network's threads on a CPU. 0 takes the cores that the process may use, up to 4. Unless it is 1, the "
        "search for people runs beside the other stages.",
        limits=(0, 64),
    )
    pixel_budget: int = setting(500_000, "The most pixels that the network sees.", limits=(65_536, 4_200_000))
    min_score: float = setting(0.35, "The least score of a new obstacle.", limits=(0.05, 1), live=True)
    vehicle_width: float = setting(
        2.0, "The vehicle's width in metres. Only what heads for it has a ttc.", limits=(0.05, 10), live=True
    )
    cascade: str = setting(
        "scene", "The gate before HOG: scene, image, image_fast, a cascade file, or none for dense HOG."
    )
    people_budget_ms: float | None = setting(
        None, "Deadline for HOG, which the cascade turns into a count of work.", float, limits=(0.01, 1000), live=True
    )
    drivable: str = setting("road", "The classes that free space may cross: a list, or names with commas.", live=True)
    recognise: str = setting("", "A file of your own things, from `scene-nodes recognise train`. It slows every frame.")
    frozen_after: float = setting(
        0.3,
        "Seconds of identical frames that mean a frozen camera. 0 suits a simulator with no noise.",
        limits=(0, 60),
        live=True,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(given := [name for name in ("calibration", "focal_px", "hfov_deg") if getattr(self, name)]) > 1:
            raise Refusal(f"{' and '.join(given)} each set the focal length: give only one")
        if unknown := [name for name in self.drivable_classes if name not in CLASS_NAMES]:
            raise Refusal(f"drivable names the unknown class {unknown[0]!r}; known: {', '.join(CLASS_NAMES)}")

    @property
    def drivable_classes(self) -> list[str]:
        """A launch argument or an option gives a list as text, with its brackets and quotes."""
        return [name.strip(" []'\"") for name in self.drivable.split(",")]
