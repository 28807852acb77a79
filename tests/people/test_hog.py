import subprocess
import sys

import cv2
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from scene_nodes.people.hog import SparseHog, opencv_people_model
from scene_nodes.people.windows import windows_of


def opencv_scores(image, windows):
    hog = cv2.HOGDescriptor()
    hog.setSVMDetector(opencv_people_model())
    levels = (cv2.resize(image, size, interpolation=cv2.INTER_LINEAR_EXACT) for size in windows.level_sizes.tolist())
    return np.concatenate([np.ravel(hog.detect(level, -1e9, (8, 8))[1]) for level in levels])


def started(image):
    hog, windows = SparseHog(), windows_of(*image.shape[1::-1])
    hog.start(image, windows)
    return hog, windows


def test_every_window_agrees_with_opencv(street):
    hog, windows = started(street)
    np.testing.assert_allclose(hog.scores(windows.every), opencv_scores(street, windows), atol=2e-3)


@settings(max_examples=25)
@given(st.integers(64, 230), st.integers(128, 260), st.integers(0, 2**31))
def test_any_few_windows_of_any_size_of_image_agree_with_opencv(width, height, seed):
    random = np.random.default_rng(seed)
    image = cv2.GaussianBlur(random.integers(0, 256, (height, width, 3), np.uint8), (0, 0), 1.5)
    hog, windows = started(image)
    expected = opencv_scores(image, windows)
    for _ in range(3):
        chosen = np.unique(random.integers(len(windows), size=3))
        np.testing.assert_allclose(hog.scores(chosen), expected[chosen], atol=2e-3)


def test_only_the_tiles_of_blocks_that_are_needed_and_new_are_computed(street):
    hog, _ = started(street)
    for windows, columns in (([0, 1], 9), ([1], 9), ([2], 11)):
        hog.scores(np.array(windows))
        assert hog.tiles_done == columns * 16


def test_nothing_is_kept_from_the_last_image(street):
    hog, windows = started(street)
    hog.scores(windows.every)
    hog.start(mirrored := cv2.flip(street, 1), windows)
    np.testing.assert_allclose(hog.scores(windows.every[::50]), opencv_scores(mirrored, windows)[::50], atol=2e-3)


def test_an_image_scored_in_bands_gets_the_same_scores(street, monkeypatch):
    hog, windows = started(street)
    expected = hog.scores(windows.every)
    monkeypatch.setattr("scene_nodes.people.hog.MOST_BLOCKS", 1)
    banded, _ = started(street)
    for chosen in (windows.every, windows.every[::-37]):
        np.testing.assert_array_equal(banded.scores(chosen), expected[chosen])
    assert len(banded.blocks) < len(hog.blocks) / 5


def test_people_on_an_8k_image_takes_under_a_gigabyte_more_than_on_a_small_one(street, tmp_path):
    program = "from scene_nodes.cli.main import main; main(); print(open('/proc/self/status').read())"
    peaks_kb = []
    for size in ((640, 480), (7680, 4320)):
        cv2.imwrite(str(path := tmp_path / "street.jpg"), cv2.resize(street, size))
        command = [sys.executable, "-c", program, "people", path, "--jsonl", "-"]
        output = subprocess.check_output(command, text=True)
        assert '"ok"' in output
        peaks_kb.append(int(output.partition("VmHWM:")[2].split()[0]))
    assert peaks_kb[1] - peaks_kb[0] < 1_000_000
