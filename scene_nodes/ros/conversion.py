"""Fields to rclpy's message classes."""

import array
import importlib
import logging
from functools import cache
from typing import Any

import numpy as np

from scene_nodes.messages.basics import Fields

log = logging.getLogger(__name__)


@cache
def message_class(type_name: str) -> Any:
    """For package/msg/Name or package/Name. It raises ImportError where the package is not installed."""
    package, *_, name = type_name.split("/")
    return getattr(importlib.import_module(f"{package}.msg"), name)


def optional_message_class(type_name: str, topic: str) -> Any:
    """None where the package is not installed, with a warning that the topic is off."""
    try:
        return message_class(type_name)
    except ImportError:
        log.warning("%s is off, because %s is not installed", topic, type_name.split("/")[0])
        return None


def filled(message: Any, fields: Fields) -> Any:
    for name, value in fields.items():
        if isinstance(value, dict):
            filled(getattr(message, name), value)
        elif isinstance(value, np.ndarray):
            setattr(message, name, _sequence(value, getattr(message, name)))
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            element = message_class(message.get_fields_and_field_types()[name].removeprefix("sequence<").rstrip(">"))
            setattr(message, name, [filled(element(), each) for each in value])
        else:
            setattr(message, name, value)
    return message


def _sequence(values: np.ndarray, default: Any) -> Any:
    """In the field's own container, since rclpy checks any other element by element."""
    if isinstance(default, array.array):
        packed = array.array(default.typecode)
        packed.frombytes(np.ascontiguousarray(values, default.typecode).view(np.uint8).data)
        return packed
    return values.astype(default.dtype) if isinstance(default, np.ndarray) else values.tolist()
