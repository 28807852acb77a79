"""A camera's frames from a bag, with the calibration, TF and odometry recorded beside it."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

from scene_nodes.camera.feed import CameraFeed
from scene_nodes.camera.odometry import Odometry
from scene_nodes.camera.video_topic import VideoTopic
from scene_nodes.errors import Refusal
from scene_nodes.frame import Frame
from scene_nodes.geometry.transforms import Transforms
from scene_nodes.messages.camera import CAMERA_INFO_TYPE, TF_TYPE
from scene_nodes.replay.bag_record import Record
from scene_nodes.replay.bag_storage import Topics, read_records, topics_by_file
from scene_nodes.replay.bag_topics import choose_camera, choose_camera_info, choose_odometry, topics_of
from scene_nodes.replay.compression import PlainFiles
from scene_nodes.replay.source import Source
from scene_nodes.replay.span import Span, Unread
from scene_nodes.settings import Settings
from scene_nodes.support.stamps import stamp_ns

log = logging.getLogger(__name__)


def open_bag(
    path: Path,
    files: list[Path],
    topic: str | None,
    info_topic: str | None,
    settings: Settings,
    least_pixels: int | None,
    span: Span,
) -> Source:
    plain = PlainFiles()
    readable = topics_by_file(files, plain)
    topics: Topics = sum(readable.values(), Counter())

    def records(*names: str) -> Iterator[Record]:
        return (record for file in readable for record in read_records(file, names, plain))

    topic = choose_camera(path, topics, topic)
    info_topic = choose_camera_info(path, topics, topic, info_topic, cache(lambda name: _frame_id(records(name))))
    transforms = Transforms()
    odometry = Odometry(transforms, settings.base_frame)
    feed = CameraFeed(topic, settings, transforms, odometry, least_pixels)
    handlers: dict[str, Callable[[Any], None]] = {}
    for name in topics_of(topics, TF_TYPE):
        handlers[name] = partial(transforms.update, static=name.endswith("tf_static"))
    if odometry_topic := choose_odometry(topics):
        handlers[odometry_topic] = odometry.update
    if info_topic:
        handlers[info_topic] = lambda message: setattr(feed, "camera_info", message)
    elif infos := ", ".join(topics_of(topics, CAMERA_INFO_TYPE)):
        log.warning(
            "no CameraInfo is plainly that of %s. If one of these is, give it as --camera-info: %s", topic, infos
        )

    def take(record: Record) -> None:
        try:
            handlers[record.topic](record.message())
        except Refusal as error:
            log.warning("%s", error)

    def images() -> Iterator[Any]:
        """The camera's messages in order, with a Refusal in place of each damaged one."""
        # A node would have had these from before the recording began, wherever in it they first appear.
        for name in handlers:
            if (name == info_topic or name.endswith("tf_static")) and (first := next(records(name), None)):
                take(first)
        video = VideoTopic()
        for record in records(feed.topic, *handlers):
            if record.topic != feed.topic:
                take(record)
                continue
            try:
                yield from video.images(record.message())
            except Refusal as error:
                yield error
        yield from video.restart()

    def unread(number: int, image: Any) -> Unread:
        if isinstance(image, Refusal):
            return None, partial(Frame, None, name=number, fault=str(image))
        return stamp_ns(image.header), partial(feed.frame, image, number)

    length = sum(count for (name, _), count in topics.items() if name == topic)
    return Source(span.frames(unread(*each) for each in enumerate(images())), span.length(length), topic)


def _frame_id(records: Iterator[Record]) -> str:
    """That of the first message that can be read."""
    for record in records:
        with suppress(Refusal):
            message = record.message()
            return getattr(message, "header", message).frame_id.strip("/")
    return ""
