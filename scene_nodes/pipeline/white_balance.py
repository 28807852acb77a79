"""Take the light's colour out of the picture that the network sees.

Every other stage reads the camera's own picture, so a changing gain cannot hide a frozen or a dark camera.
"""

import math
from dataclasses import replace

import cv2
import numpy as np

from scene_nodes.camera.illuminant import SIDE, IlluminantEstimator, encoded
from scene_nodes.frame import STEP_WITHOUT_STAMPS_NS
from scene_nodes.network.contract import CLASS_STRIDE
from scene_nodes.network.runner import NetworkInput
from scene_nodes.pipeline.prepare import PreparedFrame
from scene_nodes.settings import Settings
from scene_nodes.support.stamps import NANOSECONDS

SETTLING_NS = 0.3 * NANOSECONDS  # quick enough for a tunnel's mouth, and slow enough not to flicker
MOST_GAIN = 3.0  # A channel that is fainter than this holds little but noise.
LEVELS = np.linspace(0, 1, 256, dtype=np.float32)


class WhiteBalance:
    """For one camera. With `linear`, its samples have no gamma, and are given the one that the network knows."""

    def __init__(self, *, linear: bool, stills: bool) -> None:
        self._estimator, self._stills = IlluminantEstimator(), stills
        self._levels = encoded(LEVELS) if linear else LEVELS
        self._light: np.ndarray | None = None
        self._stamp_ns: int | None = None

    @classmethod
    def of(cls, settings: Settings, *, stills: bool) -> "WhiteBalance | None":
        mode = settings.white_balance
        return None if mode == "false" else cls(linear=mode == "linear", stills=stills)

    def __call__(self, prepared: PreparedFrame) -> NetworkInput:
        frame, view = prepared.frame, prepared.view
        light = self._steadied(self._estimator(self._thumbnail(prepared)), frame.stamp_ns)
        # No gain is under 1, so that what was blown out stays white.
        table = (255 * self._levels[:, None, None] * (light.max() / light).clip(max=MOST_GAIN)).clip(max=255)
        image = cv2.LUT(prepared.reduced, table.round().astype(np.uint8))
        return NetworkInput(replace(frame, image=image, encoding="bgr8", full_size=frame.size), view, prepared.camera)

    def _thumbnail(self, prepared: PreparedFrame) -> np.ndarray:
        """The vehicle's own paint is blacked out, which makes the estimator pass over it."""
        samples = cv2.resize(prepared.picture, (4 * SIDE,) * 2, interpolation=cv2.INTER_NEAREST)
        thumbnail = cv2.resize(cv2.LUT(samples, self._levels), (SIDE,) * 2, interpolation=cv2.INTER_AREA)
        columns, rows = (side // CLASS_STRIDE for side in prepared.view.size)
        unseen = prepared.unseen.classes[:rows, :columns].astype(np.float32)
        thumbnail[cv2.resize(unseen, (SIDE,) * 2, interpolation=cv2.INTER_AREA) > 0] = 0
        return thumbnail

    def _steadied(self, light: np.ndarray, stamp_ns: int | None) -> np.ndarray:
        step_ns = STEP_WITHOUT_STAMPS_NS if stamp_ns is None or self._stamp_ns is None else stamp_ns - self._stamp_ns
        if self._light is not None and not self._stills and step_ns > 0:
            light = light * (self._light / light) ** math.exp(-step_ns / SETTLING_NS)
        self._light, self._stamp_ns = light, stamp_ns
        return light
