"""Tell a camera that cannot see from an empty road."""

import zlib

import cv2
import numpy as np

THUMBNAIL = (96, 48)
BLACK_LEVEL, WHITE_LEVEL = 20, 240
LEAST_LIT_SHARE = 0.005  # headlights and lamps light this much of a night scene
LEAST_UNSATURATED_SHARE = 0.1
LEAST_DETAIL = 6  # grey levels, which the thumbnail's sharpest hundredth must exceed
FROZEN_FRAMES_WITHOUT_STAMPS = 5


def exposure_fault(picture: np.ndarray) -> str:
    """Why nothing can be seen in a BGR picture, or an empty string."""
    # Averaging 16 samples into each pixel of the thumbnail quietens a dark sensor's noise.
    samples = cv2.resize(picture, (4 * THUMBNAIL[0], 4 * THUMBNAIL[1]), interpolation=cv2.INTER_NEAREST)
    grey = cv2.resize(cv2.cvtColor(samples, cv2.COLOR_BGR2GRAY), THUMBNAIL, interpolation=cv2.INTER_AREA)
    if np.count_nonzero(grey > BLACK_LEVEL) < LEAST_LIT_SHARE * grey.size:
        return "black: the picture is too dark to read"
    if np.count_nonzero(grey < WHITE_LEVEL) < LEAST_UNSATURATED_SHARE * grey.size:
        return "blown out: the picture is too bright to read"
    smooth = cv2.blur(grey, (2, 2))
    detail = cv2.absdiff(smooth, cv2.blur(smooth, (5, 5)))[3:-3, 3:-3]
    if np.count_nonzero(detail >= LEAST_DETAIL) < 0.01 * detail.size:
        return "covered: the picture has no detail"
    return ""


class FreezeDetector:
    """A live sensor's noise never repeats a frame exactly."""

    def __init__(self) -> None:
        self._checksum, self._since, self._repeats = -1, 0.0, 0

    def fault(self, picture: np.ndarray, stamp: float | None, frozen_after: float) -> str:
        checksum, stamp = zlib.crc32(np.ascontiguousarray(picture[::8]).data), stamp or 0.0
        if checksum != self._checksum:
            self._checksum, self._since, self._repeats = checksum, stamp, 0
            return ""
        self._repeats += 1
        if stamp > self._since:
            frozen = stamp - self._since >= frozen_after - 1e-6
        else:
            frozen = self._repeats >= FROZEN_FRAMES_WITHOUT_STAMPS - 1
        return "frozen: the camera repeats one picture" if frozen and frozen_after else ""
