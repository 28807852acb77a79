"""Decode a message from a topic or a bag. rosbags leaves the pixels in place, where rclpy copies them twice."""

from functools import cache
from typing import Any

from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore

from scene_nodes.errors import Refusal
from scene_nodes.messages.recorded import register_definitions


def deserialise(data: bytes, type_name: str, topic: str, *, is_ros1: bool = False) -> Any:
    store = _types(is_ros1)
    if type_name not in store.types:
        register_definitions(store, type_name.partition("/")[0])
    try:
        # The decoder slices what it is given, and a slice of bytes is a copy.
        return (store.deserialize_ros1 if is_ros1 else store.deserialize_cdr)(memoryview(data), type_name)
    except Exception as error:  # Damaged bytes can fail anywhere in the generated decoder.
        raise Refusal(f"{topic}: a damaged {type_name} message ({error})") from error


@cache
def _types(is_ros1: bool) -> Typestore:
    """The few types read here have not changed between distributions, so a bag's own definitions are not needed."""
    return get_typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.ROS2_HUMBLE)
