"""The messages of one storage file: ROS 1, sqlite3 or MCAP.

A bag's metadata.yaml is never read. It may be missing, and one that disagrees with its files hides their messages.
"""

import logging
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from mcap.reader import SeekingReader
from rosbags import rosbag1, rosbag2

from scene_nodes.errors import Refusal
from scene_nodes.replay.bag_record import Record, full_type_name
from scene_nodes.replay.compression import PlainFiles
from scene_nodes.replay.ros1_bag import ros1_records, ros1_records_by_time
from scene_nodes.replay.unindexed import has_unmerged_log, mcap_records, sqlite_records

Topics = Counter[tuple[str, str]]  # It counts the messages of each topic and type.

log = logging.getLogger(__name__)


def topics_by_file(files: list[Path], plain: PlainFiles) -> dict[Path, Topics]:
    """For the files to read. One that cannot be read costs only itself: a power loss may leave the last one empty."""
    found: dict[Path, Topics] = {}
    refusals = []
    for file in files:
        try:
            found[file] = _list_topics(file, plain)
        except Refusal as refusal:
            refusals.append(refusal)
    if not found:
        raise refusals[0]
    for each in refusals:
        log.warning("%s. It is cut short or damaged, and the bag's other files are used", each)
    # `ros2 bag play` leaves an unpacked copy beside a compressed file, and either may be unfinished.
    for packed in [file for file in found if file.suffix == ".zstd" and file.with_suffix("") in found]:
        del found[min(packed, packed.with_suffix(""), key=lambda file: found[file].total())]
    return found


def _list_topics(path: Path, plain: PlainFiles) -> Topics:
    """From the file's index, or else by reading as much of it as there is."""
    topics: Topics = Counter()
    try:
        with plain(path) as file:
            if indexed := _indexed_topics(file):
                return indexed
            for record in _records_in_file_order(file):
                topics[record.topic, record.type_name] += 1
    except Exception as error:  # Each container's library and each codec has errors of its own.
        if not topics:
            raise Refusal(f"{path} is not a bag that can be read: {_cause(error)}") from error
    return topics


def read_records(path: Path, topics: Collection[str], plain: PlainFiles) -> Iterator[Record]:
    """As many as the file holds: a recording that was cut short ends with a warning."""
    try:
        with plain(path) as file:
            if _kind(file) != ".mcap" and _indexed_topics(file):
                yield from (ros1_records_by_time if _kind(file) == ".bag" else _sqlite_records_by_time)(file, topics)
            else:
                yield from (record for record in _records_in_file_order(file) if record.topic in topics)
    except Exception as error:
        log.warning("%s is cut short or damaged (%s); the messages that can be read are used", path, _cause(error))


def _kind(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".active")).suffix


def _cause(error: Exception) -> str:
    return str(error) or type(error).__name__


def _indexed_topics(path: Path) -> Topics:
    """Nothing for a recording that was never closed."""
    topics: Topics = Counter()
    with suppress(Exception):  # The last bytes of a file that was cut short may point anywhere.
        if _kind(path) == ".mcap":
            with path.open("rb") as file:
                summary = SeekingReader(file).get_summary()
            assert summary and summary.statistics
            for number, count in summary.statistics.channel_message_counts.items():
                channel = summary.channels[number]
                name = summary.schemas[channel.schema_id].name if channel.schema_id else ""
                topics[channel.topic, full_type_name(name)] += count
        elif not has_unmerged_log(path):
            with (rosbag1 if _kind(path) == ".bag" else rosbag2).Reader(path) as reader:
                for each in reader.connections:
                    topics[str(each.topic), full_type_name(each.msgtype)] += each.msgcount
        return +topics
    return Counter()


def _sqlite_records_by_time(path: Path, topics: Collection[str]) -> Iterator[Record]:
    with rosbag2.Reader(path) as reader:
        if wanted := [connection for connection in reader.connections if connection.topic in topics]:
            for connection, _, data in reader.messages(wanted):
                yield Record(connection.topic, full_type_name(connection.msgtype), data, is_ros1=False)


def _records_in_file_order(path: Path) -> Iterator[Record]:
    return {".mcap": mcap_records, ".db3": sqlite_records, ".bag": ros1_records}[_kind(path)](path)
