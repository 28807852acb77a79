"""What estimators may look at in one frame, and the work that they share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from scene_nodes.people.windows import Windows


@dataclass(frozen=True)
class SceneLayout:
    """What the network and the mounting say of the scene, in the pixels of the image that HOG searches."""

    classes: np.ndarray
    cells_per_pixel: float
    focal: float
    horizon_row: float
    camera_height: float
    ground_covariance: np.ndarray  # It covers the height and the tangent of the pitch.


@dataclass
class Evidence:
    image: np.ndarray
    windows: Windows
    layout: SceneLayout | None = None
    previous_image: np.ndarray | None = None
    halved: np.ndarray | None = None  # the image's `halved_grey`, if another stage has made it
    _shared: dict[str, Any] = field(default_factory=dict)

    def shared(self, work: Callable[["Evidence"], Any]) -> Any:
        """The result of `work`, which only the first to ask pays for."""
        if work.__name__ not in self._shared:
            self._shared[work.__name__] = work(self)
        return self._shared[work.__name__]


class Estimator(Protocol):
    """A cheap guess at how useful each window is; higher is likelier. Its dataclass fields are its parameters."""

    @property
    def needs(self) -> tuple[Callable[[Evidence], Any], ...]:
        """The shared work that it asks for."""

    def scores(self, evidence: Evidence, chosen: np.ndarray) -> np.ndarray: ...
