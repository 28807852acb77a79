"""The file of a user's own things: safetensors, with a version and a checksum."""

import hashlib
import json
from dataclasses import fields
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from scene_nodes.errors import Refusal
from scene_nodes.recognition.search import Index
from scene_nodes.recognition.things import RegionClassifier, Things
from scene_nodes.support.files import replacing

FORMAT_KEY, FORMAT = "scene_nodes.things", "1"
INDEX_PARTS = tuple(each.name for each in fields(Index))


def write_things(things: Things, path: Path) -> None:
    arrays = {name: np.ascontiguousarray(getattr(things.index, name)) for name in INDEX_PARTS if things.index}
    if classifier := things.classifier:
        arrays["classifier"] = np.frombuffer(classifier.model, np.uint8)
        arrays["classified"], arrays["least_log_odds"] = (
            np.array(classifier.things),
            np.array([classifier.least_log_odds]),
        )
    names = json.dumps(things.names)
    with replacing(path) as partial:
        partial.write_bytes(save(arrays, {FORMAT_KEY: FORMAT, "names": names, "sha256": _digest(names, arrays)}))


def read_things(path: Path) -> Things:
    if not path.is_file():
        raise Refusal(f"recognise names {path}, which is no file: `scene-nodes recognise train` writes one")
    try:
        with safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            if FORMAT_KEY not in metadata:
                raise Refusal(f"{path} was not written by `scene-nodes recognise train`")
            if metadata[FORMAT_KEY] != FORMAT:
                raise Refusal(f"{path} has format {metadata[FORMAT_KEY]}, and this release reads {FORMAT}")
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (it is no dict)
    except (SafetensorError, OSError) as error:
        raise Refusal(f"{path} is damaged, or was not written by `scene-nodes recognise train`: {error}") from error
    if metadata.get("sha256") != _digest(metadata.get("names", ""), arrays):
        raise Refusal(f"{path} is damaged: its checksum is wrong")
    index = Index(*(arrays[name] for name in INDEX_PARTS)) if "vocabulary" in arrays else None
    classifier = None
    if "classifier" in arrays:
        classifier = RegionClassifier(
            arrays["classifier"].tobytes(), arrays["classified"].tolist(), arrays["least_log_odds"].item()
        )
    return Things(json.loads(metadata["names"]), index, classifier)


def _digest(names: str, arrays: dict[str, np.ndarray]) -> str:
    digest = hashlib.sha256(names.encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode() + array.tobytes())
    return digest.hexdigest()
