"""How each encoding lays out its samples, and its conversion to BGR."""

from typing import NamedTuple

import cv2
import numpy as np

# BT.601 with studio swing, as in OpenCV.
BGR_FROM_YUV = np.array([[1.164, 2.018, 0], [1.164, -0.391, -0.813], [1.164, 0, 1.596]])
YUV_ZERO = np.array([16, 128, 128])


class PixelLayout(NamedTuple):
    """The order of a pixel's samples, of a mosaic's first two rows, or of YUV's samples for two pixels."""

    kind: str  # interleaved, mosaic, packed or planar
    order: str
    conversion: int | None

    @property
    def channels(self) -> int:
        return len(self.order) if self.kind == "interleaved" else 2 if self.kind == "packed" else 1


# OpenCV names a Bayer mosaic by its second row, so the names differ.
LAYOUTS = {
    "bgr8": PixelLayout("interleaved", "bgr", None),
    "rgb8": PixelLayout("interleaved", "rgb", cv2.COLOR_RGB2BGR),
    "bgra8": PixelLayout("interleaved", "bgra", cv2.COLOR_BGRA2BGR),
    "rgba8": PixelLayout("interleaved", "rgba", cv2.COLOR_RGBA2BGR),
    "mono8": PixelLayout("interleaved", "m", cv2.COLOR_GRAY2BGR),
    "bayer_rggb8": PixelLayout("mosaic", "rggb", cv2.COLOR_BayerBG2BGR),
    "bayer_bggr8": PixelLayout("mosaic", "bggr", cv2.COLOR_BayerRG2BGR),
    "bayer_gbrg8": PixelLayout("mosaic", "gbrg", cv2.COLOR_BayerGR2BGR),
    "bayer_grbg8": PixelLayout("mosaic", "grbg", cv2.COLOR_BayerGB2BGR),
    "uyvy": PixelLayout("packed", "uyvy", cv2.COLOR_YUV2BGR_UYVY),
    "yuyv": PixelLayout("packed", "yuyv", cv2.COLOR_YUV2BGR_YUY2),
    "nv12": PixelLayout("planar", "uv", cv2.COLOR_YUV2BGR_NV12),
    "nv21": PixelLayout("planar", "vu", cv2.COLOR_YUV2BGR_NV21),
}


def to_bgr(samples: np.ndarray, encoding: str) -> np.ndarray:
    conversion = LAYOUTS[encoding].conversion
    return samples if conversion is None else cv2.cvtColor(samples, conversion)


def samples_shape(width: int, height: int, encoding: str) -> tuple[int, int, int]:
    layout = LAYOUTS[encoding]
    return height * 3 // 2 if layout.kind == "planar" else height, width, layout.channels
