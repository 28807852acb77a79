"""What the nodes can be told beyond their pipelines' settings. Launch files read this too, so it imports no ROS."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

from scene_nodes.camera.cadence import timeout_help
from scene_nodes.errors import Refusal
from scene_nodes.settings import Declared, Settings, VehicleFrame, setting

SHORTEST_TIMEOUT = 0.35
FOCAL_SETTINGS = ("calibration", "focal_px", "hfov_deg")
MOUNTING_SETTINGS = ("mounting", "camera_height", "camera_pitch", "body_mask")
CAMERA_SETTINGS = (*FOCAL_SETTINGS, "rectified", "off_centre", *MOUNTING_SETTINGS, "white_balance", "recognise")


@lru_cache(maxsize=32)
def for_camera(shared: Settings, own: Settings) -> Settings:
    """The node's settings, less those that one of several cameras gives for itself."""
    defaults = Settings()
    given = {name for name in CAMERA_SETTINGS if getattr(own, name) != getattr(defaults, name)}
    if given & set(FOCAL_SETTINGS):
        given.update(FOCAL_SETTINGS)
    return replace(shared, **{name: getattr(own, name) for name in given})


def check_own_mountings(shared: Settings, cameras: Mapping[str, Settings]) -> None:
    """One file cannot say which way each of several cameras faces."""
    if shared.mounting and len(sharing := [name for name, own in cameras.items() if not own.mounting]) > 1:
        raise Refusal(f"{' and '.join(sharing)} would share one mounting file: give each its own, as NAME.mounting")


@dataclass(frozen=True)
class NodeSettings(Declared):
    autostart: bool = setting(True, "Configure and activate at start. Turn it off for a lifecycle manager.")


@dataclass(frozen=True)
class PerceptionSettings(Declared):
    cameras: str = setting("", "Names of several cameras, with commas. Each gets NAME/image in and ~/NAME/... out.")
    reliability: str = setting(
        "auto", "Of the camera subscriptions. auto follows the publishers.", choices=("auto", "reliable", "best_effort")
    )
    timeout: float | None = setting(None, timeout_help(SHORTEST_TIMEOUT), float, limits=(0.05, 60), live=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        names = self.camera_names
        usable = {name for name in names if re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII)}
        if self.cameras and len(usable) < len(names):
            raise Refusal(f"cameras must be distinct names of letters, digits and underscores, not {self.cameras!r}")

    @property
    def camera_names(self) -> list[str]:
        """A lone camera's name is empty."""
        return [name.strip() for name in self.cameras.split(",")]


@dataclass(frozen=True)
class WatchdogSettings(VehicleFrame):
    max_age: float = setting(
        1.9,
        "Seconds by which the cloud's stamp may lag. Keep it under the monitor's source_timeout.",
        limits=(0.05, 60),
    )


@dataclass(frozen=True)
class PlaybackSettings(VehicleFrame):
    input: str = setting("", "Any recording that `scene-nodes run` reads. Empty plays the demo drive.")
    topic: str = setting("", "The camera to play from a bag that has several.")
    camera_info: str = setting("", "The bag's CameraInfo topic, where it is not found unaided.")
    calibration: str = setting("", "Calibration file to publish in place of the input's own.")
    rectified: str = setting("auto", "Whether a bag's images are already rectified.", choices=("auto", "true", "false"))
    rate: float = setting(1.0, "Speed, as a multiple of real time.", limits=(0.01, 100))
    loop: bool = setting(False, "Start again at the end.")
    wait_for_subscriber: bool = setting(True, "Start only when something subscribes to the image.")
