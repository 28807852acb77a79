"""Image messages in every encoding."""

from types import SimpleNamespace

import numpy as np

from scene_nodes.camera.encodings import decode_message
from scene_nodes.frame import Frame


def encoded(bgr, encoding):
    """Rows of samples, built from sensor_msgs' definitions and not from OpenCV's conversions."""
    height, width = bgr.shape[:2]
    planes = dict(zip("bgra", [*np.moveaxis(bgr, 2, 0), np.full((height, width), 255, np.uint8)], strict=True))
    blue, green, red = np.moveaxis(bgr / 255, 2, 0)
    luma = 0.299 * red + 0.587 * green + 0.114 * blue
    y, u, v = np.round([16 + 219 * luma, 128 + 126.4 * (blue - luma), 128 + 159.8 * (red - luma)]).astype(np.uint8)
    planes["m"] = np.round(255 * luma).astype(np.uint8)
    layout = encoding.removesuffix("8").removesuffix("16")
    layout = {"mono": "m", "8uc3": "bgr", "8uc4": "bgra"}.get(layout, layout)
    if layout.startswith("bayer"):
        samples = np.empty((height, width), np.uint8)
        for place, colour in enumerate(layout[-4:]):
            samples[place // 2 :: 2, place % 2 :: 2] = planes[colour][place // 2 :: 2, place % 2 :: 2]
    elif layout in ("yuv422", "uyvy"):
        samples = np.dstack([u[:, ::2], y[:, ::2], v[:, ::2], y[:, 1::2]])
    elif layout in ("yuv422_yuy2", "yuyv"):
        samples = np.dstack([y[:, ::2], u[:, ::2], y[:, 1::2], v[:, ::2]])
    elif layout == "nv24":
        samples = np.vstack([y, np.dstack([u, v]).reshape(-1, width)])
    elif layout.startswith("nv"):
        samples = np.vstack([y, np.dstack([u, v] if layout == "nv12" else [v, u])[::2, ::2].reshape(-1, width)])
    else:
        samples = np.dstack([planes[letter] for letter in layout])
    return samples.reshape(len(samples), -1) * (np.uint16(257) if encoding.endswith("16") else np.uint8(1))


def raw_message(bgr, encoding, padding=0, big_endian=False):
    samples = encoded(bgr, encoding)
    rows = samples.astype(samples.dtype.newbyteorder(">" if big_endian else "<")).view(np.uint8)
    if encoding == "nv24":  # its second plane's rows are twice as long
        luma, chroma = rows[: len(bgr)], rows[len(bgr) :].reshape(len(bgr), -1)
        data = b"".join(np.pad(plane, ((0, 0), (0, n * padding))).tobytes() for n, plane in ((1, luma), (2, chroma)))
    else:
        data = np.pad(rows, ((0, 0), (0, padding))).tobytes()
    height, width = bgr.shape[:2]
    step = rows.shape[1] + padding
    return SimpleNamespace(encoding=encoding, width=width, height=height, step=step, is_bigendian=big_endian, data=data)


def frame_of(message, intrinsics=None):
    pixels, size, encoding = decode_message(message)
    return Frame(pixels, intrinsics, full_size=size, encoding=encoding)
