"""The decoder against cv_bridge, in the system's Python: it is built for the system's numpy."""

import subprocess

import numpy as np
import pytest

from tests.camera.raw_images import frame_of, raw_message

SYSTEM_PYTHON = "/usr/bin/python3"
MOSAICS = [f"bayer_{order}" for order in ("rggb", "bggr", "gbrg", "grbg")]
KNOWN = [f"{layout}{bits}" for layout in ("rgb", "bgr", "rgba", "bgra", "mono", *MOSAICS) for bits in (8, 16)]
CONVERT = """
import sys
import numpy
from cv_bridge import CvBridge
from sensor_msgs.msg import Image

given, converted = numpy.load(sys.argv[1]), {}
for name, rows in given.items():
    encoding, width, big_endian = name.split()
    image = Image(height=len(rows), width=int(width), encoding=encoding, is_bigendian=int(big_endian))
    image.step, image.data = rows.shape[1], rows.tobytes()
    converted[name] = CvBridge().imgmsg_to_cv2(image, "bgr8")
numpy.savez(sys.argv[1], **converted)
"""


def test_the_pixels_agree_with_cv_bridge(frames, tmp_path):
    if subprocess.run(["env", SYSTEM_PYTHON, "-c", "import cv_bridge"], capture_output=True).returncode:
        pytest.skip("the system's Python has no cv_bridge: install python3-cv-bridge, or ROS's")
    picture = frames[0].image[200:300, 500:660] ^ np.random.default_rng(0).integers(0, 32, (100, 160, 3), np.uint8)
    messages = {
        f"{encoding} 160 {big_endian}": raw_message(picture, encoding, big_endian=big_endian)  # it ignores padding
        for encoding in (*KNOWN, "yuv422")
        for big_endian in (0, 1)
    }
    rows = {name: np.frombuffer(each.data, np.uint8).reshape(100, -1) for name, each in messages.items()}
    np.savez(tmp_path / "images.npz", **rows)
    subprocess.run([SYSTEM_PYTHON, "-c", CONVERT, tmp_path / "images.npz"], check=True)
    expected = np.load(tmp_path / "images.npz")
    for name, message in messages.items():
        rounding = int("16" in message.encoding)
        np.testing.assert_allclose(frame_of(message).bgr, expected[name].astype(int), atol=rounding, err_msg=name)
