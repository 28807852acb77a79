import pytest


@pytest.fixture(scope="session", autouse=True)
def few_calibration_frames():
    """Calibrating INT8 is most of what a training of two steps takes."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("scene_nodes.learning.network.finishing.CALIBRATION_FRAMES", 3)
        yield


@pytest.fixture(scope="module", autouse=True)
def few_crops_to_count_classes():
    """Counting them would take most of the time of a run of two steps."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("scene_nodes.learning.network.loop.CROPS_TO_COUNT_CLASSES", 8)
        yield
