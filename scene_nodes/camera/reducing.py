"""A large image's samples to a smaller picture in BGR. Where it can be, colour is converted last, on few pixels."""

import cv2
import numpy as np

from scene_nodes.camera.colour import BGR_FROM_YUV, LAYOUTS, YUV_ZERO, to_bgr
from scene_nodes.camera.view import halved_down_to

_AFFINE = np.column_stack([BGR_FROM_YUV, -BGR_FROM_YUV @ YUV_ZERO])


def halved_grey(picture: np.ndarray) -> np.ndarray:
    """From BGR. An odd last row or column is left out."""
    rows, columns = (side // 2 for side in picture.shape[:2])
    grey = cv2.cvtColor(picture[: 2 * rows, : 2 * columns], cv2.COLOR_BGR2GRAY)
    return cv2.resize(grey, (columns, rows), interpolation=cv2.INTER_AREA)


def reduced_bgr(samples: np.ndarray, encoding: str, halvings: int) -> np.ndarray:
    layout, width = LAYOUTS[encoding], samples.shape[1] >> halvings
    if layout.kind == "interleaved":
        return to_bgr(halved_down_to(samples, width), encoding)
    if layout.kind == "planar" and halvings:
        luma, chroma = np.split(samples, [len(samples) * 2 // 3])
        planes = dict(zip(f"y{layout.order}", (luma, *cv2.split(chroma.reshape(len(chroma), -1, 2))), strict=True))
        return cv2.transform(cv2.merge([halved_down_to(planes[letter], width) for letter in "yuv"]), _AFFINE)
    # Averaging a mosaic's colours apart leaves fringes, and packed YUV takes longer to split than to convert.
    return halved_down_to(to_bgr(samples, encoding), width)
