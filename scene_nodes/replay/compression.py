"""Unpack parts of a bag, within limits: a few bytes can claim to hold gigabytes."""

import bz2
import io
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import lz4.frame
import zstandard

from scene_nodes.errors import Refusal

LARGEST_RECORD_BYTES = 400_000_000  # It limits a message, or a chunk of them.
LARGEST_EXPANSION = 1000  # A whole file may unpack to this many times its size.
MOST_KEPT_BYTES = 2_000_000_000  # A bag in many files may be far larger than the temporary folder.
STEP_BYTES = 1 << 23
OPENERS: dict[str, Callable[[io.BytesIO], Any]] = {"bz2": bz2.open, "lz4": lz4.frame.open, "zstd": zstandard.open}


def unpacked(compression: str, data: bytes) -> bytes:
    if compression in ("", "none"):
        return data
    _copy(OPENERS[compression](io.BytesIO(data)), plain := io.BytesIO(), LARGEST_RECORD_BYTES)
    return plain.getvalue()


class PlainFiles:
    """A bag's files, unpacked. Each is read several times, so copies are kept for as long as this object lives."""

    def __init__(self) -> None:
        self._kept: dict[Path, Path] = {}

    @contextmanager
    def __call__(self, path: Path) -> Iterator[Path]:
        if path.suffix != ".zstd" or path in self._kept:
            yield self._kept.get(path, path)
            return
        folder = tempfile.mkdtemp()
        remove = weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        try:
            _unpack_file(path, plain := Path(folder, path.stem))
            if not self._kept or sum(each.stat().st_size for each in (plain, *self._kept.values())) <= MOST_KEPT_BYTES:
                self._kept[path] = plain
            yield plain
        finally:
            if self._kept.get(path) != Path(folder, path.stem):
                remove()


def _unpack_file(path: Path, destination: Path) -> None:
    with zstandard.open(path) as packed, destination.open("wb") as plain:
        _copy(packed, plain, max(LARGEST_EXPANSION * path.stat().st_size, LARGEST_RECORD_BYTES))


def _copy(source: Any, target: Any, most_bytes: int) -> None:
    while part := source.read(STEP_BYTES):
        if target.tell() + len(part) > most_bytes:
            raise Refusal(f"it unpacks to over the limit of {most_bytes:,} bytes")
        target.write(part)
