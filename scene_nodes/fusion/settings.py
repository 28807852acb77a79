"""What the fusion of cameras can be told."""

from dataclasses import dataclass

from scene_nodes.camera.cadence import timeout_help
from scene_nodes.settings import VehicleFrame, setting

SHORTEST_TIMEOUT = 0.4  # a little over perception's, so that perception's own reason comes first


@dataclass(frozen=True)
class FusionSettings(VehicleFrame):
    sources: str = setting(
        "perception", "Each camera's topic prefix, with commas, such as perception/front,perception/rear."
    )
    timeout: float | None = setting(None, timeout_help(SHORTEST_TIMEOUT), float, limits=(0.05, 60), live=True)
    max_age: float = setting(
        1.0,
        "Seconds by which a result's stamp may lag or lead the node's clock. 0 never checks.",
        limits=(0, 60),
        live=True,
    )
    scan_range: float = setting(
        10.0,
        "The scan's range_max. A beam clears only if the ground is seen free this far, or up to an obstacle.",
        limits=(1, 50),
        live=True,
    )
    stop_distance: float = setting(
        2.0,
        "How far the collision monitor looks ahead. A warning is raised if the unseen ground reaches farther.",
        limits=(0.1, 50),
        live=True,
    )
    footprint: str = setting(
        "", "The vehicle's corners as Nav2 spells them, [[x, y], ...]. It gives ~/zone; nav2.launch.py sets it."
    )
    guard_behind: bool = setting(
        False,
        "Put points where the ground behind has been neither seen nor driven over. It needs footprint, and is for a "
        "vehicle with no other sensor; nav2.launch.py sets it.",
    )

    @property
    def source_names(self) -> list[str]:
        return [name.strip().rstrip("/") for name in self.sources.split(",")]
