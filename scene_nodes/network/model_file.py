"""Find a model file and check that it keeps the contract."""

import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path

from scene_nodes.classes import CITYSCAPES_NAMES, CLASS_NAMES
from scene_nodes.errors import Refusal
from scene_nodes.network import contract
from scene_nodes.network.reference import Reference

SHIPPED_MODEL = Path(__file__).parent / "weights" / "default.onnx"
STRONG_OWN_PART = SHIPPED_MODEL.with_name("strong.own.onnx")  # all of `strong` but DINOv2's weights
FAST, STRONG = "fast", "strong"
LARGEST_BYTES = 1_000_000_000
SOURCE_KEY = "scene_nodes.source"  # in an INT8 companion, the digest of the model that it was made from
REFERENCE_KEY = "scene_nodes.reference"
CLASSES_OF_FORMAT = {"1": CITYSCAPES_NAMES, "2": CLASS_NAMES}


def companion_of(path: Path) -> Path:
    """Where a model's INT8 form for CPUs lies."""
    return path.with_suffix(".int8.onnx")


def digest_of(model: bytes) -> str:
    return hashlib.sha256(model).hexdigest()


def model_name(setting: str) -> str:
    """For the log and the diagnostics."""
    return setting or FAST


def built_path(name: str, own_part: Path) -> Path:
    """Where `model get` puts a model. The name changes with the shipped part, so an upgrade never runs old weights."""
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
    folder = Path(os.environ.get("SCENE_NODES_MODELS") or data / "scene_nodes" / "models")
    return folder / f"{name}-{digest_of(own_part.read_bytes())[:12]}.onnx"


def strong_path() -> Path:
    return built_path(STRONG, STRONG_OWN_PART)


def model_path(setting: str) -> Path:
    if setting != STRONG:
        return SHIPPED_MODEL if model_name(setting) == FAST else Path(setting)
    if not (path := strong_path()).exists():
        raise Refusal(f"this release's `strong` model is not in {path.parent}: run `scene-nodes model get strong`")
    return path


def read_model(setting: str) -> tuple[Path, bytes]:
    """`setting` is a model's name or a file."""
    path = model_path(setting)
    try:
        if path.stat().st_size > LARGEST_BYTES:
            raise Refusal(f"the model {path} is over the limit of {LARGEST_BYTES:,} bytes")
        return path, path.read_bytes()
    except OSError as error:
        raise Refusal(f"cannot read the model {path}: {error.strerror}") from error


def check_metadata(path: Path, metadata: Mapping[str, str]) -> None:
    version = metadata.get(contract.VERSION_KEY)
    if version is None:
        raise Refusal(f"{path} is not a scene_nodes model: export one with `scene-nodes train`")
    if version not in CLASSES_OF_FORMAT:
        raise Refusal(f"{path} has model format {version}, and this release reads {' and '.join(CLASSES_OF_FORMAT)}")
    if metadata.get(contract.CLASSES_KEY) != json.dumps(CLASSES_OF_FORMAT[version]):
        raise Refusal(f"{path} does not have the classes of model format {version} in their usual order")


def read_reference(metadata: Mapping[str, str]) -> Reference | None:
    """A model of format 1 has none."""
    return Reference.decode(metadata[REFERENCE_KEY]) if REFERENCE_KEY in metadata else None
