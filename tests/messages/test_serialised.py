import numpy as np
from rosbags.typesys import Stores, get_typestore

from scene_nodes.camera.encodings import decode_message
from scene_nodes.messages.serialised import deserialise

IMAGE = "sensor_msgs/msg/Image"


def test_a_raw_image_reaches_the_pipeline_without_a_copy():
    store, pixels = get_typestore(Stores.ROS2_HUMBLE), np.arange(24, dtype=np.uint8)
    header = store.types["std_msgs/msg/Header"](store.types["builtin_interfaces/msg/Time"](1, 0), "camera")
    data = bytes(store.serialize_cdr(store.types[IMAGE](header, 2, 4, "bgr8", 0, 12, pixels), IMAGE))
    decoded = decode_message(deserialise(data, IMAGE, "image")).pixels
    assert np.array_equal(decoded.ravel(), pixels) and np.shares_memory(decoded, np.frombuffer(data, np.uint8))
