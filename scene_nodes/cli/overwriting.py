"""Refuse an output that would destroy an input or another output."""

import argparse
import itertools
from collections.abc import Iterable
from pathlib import Path

from scene_nodes.errors import Refusal
from scene_nodes.support.files import recording_named_by

FILE_OPTIONS = ("calibration", "mounting", "body_mask", "model", "engine_profile", "cascade", "recognise", "start")
PICTURE_FOLDERS = ("", "image_2", "images", "labels", "instances", "depth")
RESULT_SUFFIXES = (".jsonl", ".mp4", ".avi", ".mkv", ".mov")  # An earlier result in a recording's folder may go.


def protect_inputs(arguments: argparse.Namespace, outputs: Iterable[Path | None], *image_outputs: Path | None) -> None:
    """`image_outputs` are folders that get an image for each frame, named as the frame is."""
    files, folders = _inputs(arguments)
    written = [path.resolve() for path in outputs if path and str(path) != "-"]
    image_folders = [path.resolve() for path in image_outputs if path]
    for first, second in itertools.permutations([*written, *image_folders], 2):
        if first == second or (first in second.parents and first in written):
            raise Refusal(f"two outputs would both write {first}")
    for output in filter(Path.is_file, written):
        in_recording = not folders.isdisjoint(output.parents) and output.suffix.lower() not in RESULT_SUFFIXES
        if in_recording or any(map(output.samefile, files)):
            raise Refusal(f"{output} is part of the input, and would be overwritten")
    for folder in filter(Path.is_dir, image_folders):
        if folder in _picture_folders(files, folders):
            raise Refusal(f"images written to {folder} could overwrite the input's own images: choose another folder")


def _inputs(arguments: argparse.Namespace) -> tuple[set[Path], set[Path]]:
    """The files that are read, and the recording's folders. Links inside a folder lead to more of both."""
    named = [Path(path) for name in FILE_OPTIONS if (path := getattr(arguments, name, None))]
    named += getattr(arguments, "data", [])
    given = getattr(arguments, "input", None)
    recording = [given, recording_named_by(given)] if isinstance(given, Path) else []
    recording += [
        path for each in set(recording) for depth in ("*", "*/*") for path in each.glob(depth) if path.is_symlink()
    ]
    files = {path.resolve() for path in named + recording if path.is_file()}
    return files, {path.resolve() for path in recording if path.is_dir()}


def _picture_folders(files: set[Path], folders: set[Path]) -> set[Path]:
    inside = {(folder / part).resolve() for folder in folders for part in PICTURE_FOLDERS}
    return inside | {file.parent for file in files if file.suffix.lower() in (".png", ".jpg")}
