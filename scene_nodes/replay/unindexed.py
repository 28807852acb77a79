"""Read a storage file from its start, with no index. rosbags opens no recording that a power loss has cut short.

Each reader yields what is whole, and then raises if the file ends early.
"""

import io
import itertools
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from mcap.records import Channel, Chunk, McapRecord, Message, Schema
from mcap.stream_reader import StreamReader, breakup_chunk

from scene_nodes.errors import Refusal
from scene_nodes.replay.bag_record import Record, full_type_name
from scene_nodes.replay.compression import LARGEST_RECORD_BYTES, unpacked

ROS1_MAGIC = b"#ROSBAG V2.0\n"
ROS1_MESSAGE, ROS1_CHUNK, ROS1_CONNECTION = b"\x02", b"\x05", b"\x07"


def mcap_records(path: Path) -> Iterator[Record]:
    type_names: dict[int, str] = {}
    channels: dict[int, Channel] = {}
    with path.open("rb") as file:
        for entry in _mcap_entries(file):
            if isinstance(entry, Schema):
                type_names[entry.id] = full_type_name(entry.name)
            elif isinstance(entry, Channel):
                channels[entry.id] = entry
            elif isinstance(entry, Message) and (channel := channels.get(entry.channel_id)):
                type_name = type_names.get(channel.schema_id, "")
                yield Record(channel.topic, type_name, entry.data, channel.message_encoding == "ros1")


def _mcap_entries(file: Any) -> Iterator[McapRecord]:
    """With chunks opened. A damaged one costs only itself, and its error is raised last."""
    damage = None
    for entry in StreamReader(file, emit_chunks=True, record_size_limit=LARGEST_RECORD_BYTES).records:
        if not isinstance(entry, Chunk):
            yield entry
            continue
        try:
            plain = replace(entry, compression="", data=unpacked(entry.compression, entry.data))
            yield from breakup_chunk(plain, validate_crc=True)
        except Refusal:
            raise
        except Exception as error:  # each codec has errors of its own
            damage = error
    if damage:
        raise damage


def has_unmerged_log(path: Path) -> bool:
    """A recorder that was killed leaves its last messages in SQLite's write-ahead log."""
    log = path.with_name(f"{path.name}-wal")
    return log.exists() and log.stat().st_size > 0


def sqlite_records(path: Path) -> Iterator[Record]:
    address = f"{path.resolve().as_uri()}?{'mode=ro' if has_unmerged_log(path) else 'immutable=1'}"
    with closing(sqlite3.connect(address, uri=True, check_same_thread=False)) as database:
        database.execute("PRAGMA writable_schema = ON")  # or a file shorter than its header says is not read at all
        rows = database.execute("SELECT id, name, type FROM topics")
        topics = {number: (str(name), full_type_name(kind)) for number, name, kind in rows}
        last = -1
        # One query for each row: a cursor reads ahead, and would drop the last whole message with the cut one.
        query = "SELECT id, topic_id, data FROM messages WHERE id > ? ORDER BY id LIMIT 1"
        while row := database.execute(query, (last,)).fetchone():
            last, topic, data = row
            yield Record(*topics[topic], data, is_ros1=False)


def ros1_records(path: Path) -> Iterator[Record]:
    connections = {}
    with path.open("rb") as file:
        if file.read(len(ROS1_MAGIC)) != ROS1_MAGIC:
            raise ValueError("it does not start as a ROS 1 bag does")
        for header, data in _ros1_entries(file):
            if header[b"op"] == ROS1_CONNECTION:
                connections[header[b"conn"]] = (
                    header[b"topic"].decode(),
                    full_type_name(_fields(data)[b"type"].decode()),
                )
            elif header[b"op"] == ROS1_MESSAGE:
                yield Record(*connections[header[b"conn"]], data, is_ros1=True)
    raise EOFError("it has no index")


def _ros1_entries(file: Any, *, in_chunk: bool = False) -> Iterator[tuple[dict[bytes, bytes], bytes]]:
    """Each record's header and data, with chunks opened."""
    for block in iter(lambda: _block(file), None):
        header = _fields(block)
        if header[b"op"] != ROS1_CHUNK or in_chunk:
            yield header, _block(file) or b""
        elif header[b"compression"] == b"none":
            file.read(4)  # its records follow in place, and the last chunk's length was never filled in
        else:
            chunk = unpacked(header[b"compression"].decode(), _block(file) or b"")
            yield from _ros1_entries(io.BytesIO(chunk), in_chunk=True)


def _fields(block: bytes) -> dict[bytes, bytes]:
    stream = io.BytesIO(block)
    pairs = (field.partition(b"=") for field in itertools.islice(iter(lambda: _block(stream), None), 100))
    return {name: value for name, _, value in pairs}


def _block(file: Any) -> bytes | None:
    """The bytes after a four-byte length, or None at the end."""
    if not (prefix := file.read(4)):
        return None
    length = int.from_bytes(prefix, "little")
    if length > LARGEST_RECORD_BYTES or len(block := file.read(length)) < length:
        raise EOFError("a record is not whole")
    return block
