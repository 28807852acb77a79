import pytest

from scene_nodes.learning.network.cropping import LARGE_CROPS, SMALL_CROPS


@pytest.fixture(scope="module")
def quick_training():
    """At their real sizes, these would take most of the time of a run of two steps."""
    sizes = {
        "finishing.CALIBRATION_FRAMES": 2,
        "loop.CROPS_TO_COUNT_CLASSES": 2,
        "batches.SMALL_CROPS": SMALL_CROPS._replace(size=(192, 128)),
        "batches.LARGE_CROPS": LARGE_CROPS._replace(size=(256, 192)),
    }
    with pytest.MonkeyPatch.context() as patch:
        for name, size in sizes.items():
            patch.setattr(f"scene_nodes.learning.network.{name}", size)
        yield
