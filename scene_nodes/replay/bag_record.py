"""One message of a bag, still serialised."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import zstandard
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore

from scene_nodes.errors import Refusal
from scene_nodes.replay.compression import unpacked


@dataclass(frozen=True)
class Record:
    topic: str
    type_name: str
    data: bytes
    is_ros1: bool

    def message(self) -> Any:
        try:
            data = self.data
            if not self.is_ros1 and bytes(data[:4]) == zstandard.FRAME_HEADER:
                data = unpacked("zstd", data)
            store = _types(self.is_ros1)
            return (store.deserialize_ros1 if self.is_ros1 else store.deserialize_cdr)(data, self.type_name)
        except Exception as error:  # damaged bytes fail anywhere in the generated decoder
            raise Refusal(f"{self.topic}: a damaged {self.type_name} message ({error})") from error


def full_type_name(name: str) -> str:
    """ROS 1 and early ROS 2 leave out the /msg/. ROS 1's tf messages are laid out as tf2's."""
    name = name if "/msg/" in name else name.replace("/", "/msg/", 1)
    return name.replace("tf/msg/tfMessage", "tf2_msgs/msg/TFMessage")


@cache
def _types(is_ros1: bool) -> Typestore:
    """The few types read here have not changed between distributions, so a bag's own definitions are not needed."""
    return get_typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.ROS2_HUMBLE)
