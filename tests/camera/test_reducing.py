import cv2
import numpy as np
import pytest

from scene_nodes.camera.colour import LAYOUTS
from scene_nodes.camera.reducing import reduced_bgr
from scene_nodes.camera.view import halved_down_to
from tests.camera.raw_images import frame_of, raw_message


@pytest.mark.parametrize("encoding", LAYOUTS)
@pytest.mark.parametrize("size", [(640, 360), (622, 374)])
def test_reducing_first_gives_what_converting_first_does(frames, encoding, size):
    frame = frame_of(raw_message(cv2.resize(frames[0].image, size), encoding))
    for halvings in range(4):
        expected = halved_down_to(frame.bgr, size[0] >> halvings)
        errors = np.abs(reduced_bgr(frame.image, encoding, halvings).astype(int) - expected)
        assert errors.mean() < 1 and np.quantile(errors, 0.99) <= 8
        assert LAYOUTS[encoding].kind == "planar" or not errors.any()
