"""Samples in one small file, for training on a machine that cannot reach the data or the teachers."""

import json
import logging
import os
import zipfile
from dataclasses import astuple
from functools import lru_cache, partial
from multiprocessing.pool import ThreadPool
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from scene_nodes.camera.image_files import decode_picture, encode_image
from scene_nodes.classes import CITYSCAPES_NAMES, OBJECT_CLASSES, SIGNAL_CLASSES, TWO_WHEELERS, VEHICLES
from scene_nodes.errors import Refusal
from scene_nodes.learning.labelled.objects import LabelledObject
from scene_nodes.learning.labelled.schemes import LABEL_SETS, NOT_GROUND, label_codes
from scene_nodes.learning.network.samples import Sample, StoredSample
from scene_nodes.support.files import replacing

PACK_FORMAT = 2
WEBP_QUALITY = 75  # lower, it smooths the road's grain away
CODE_STRIDE = 2
# Format 1 did not store what its codes stand for.
FORMAT_1_LABEL_SETS = (
    *((name,) for name in CITYSCAPES_NAMES),
    *(("building", "wall"), ("vegetation", "terrain"), SIGNAL_CLASSES, VEHICLES, ("rider", *TWO_WHEELERS)),
    *(("fence", "wall"), CITYSCAPES_NAMES[1:11], OBJECT_CLASSES, NOT_GROUND),
)

log = logging.getLogger(__name__)


def write_pack(samples: list[StoredSample], path: Path) -> None:
    rows: list[tuple] = []
    with replacing(path) as partial_path, zipfile.ZipFile(partial_path, "w") as pack, ThreadPool() as pool:
        for image, codes, row in tqdm(pool.imap(_packed, samples), "packing", len(samples), disable=None):
            pack.writestr(f"{len(rows)}.webp", image)
            pack.writestr(f"{len(rows)}.png", codes)
            rows.append(row)
        index = {"format": PACK_FORMAT, "label_sets": LABEL_SETS, "samples": rows}
        pack.writestr("samples.json", json.dumps(index), zipfile.ZIP_DEFLATED)
    log.info("wrote %s, %.1f MiB", path, path.stat().st_size / 2**20)


def _packed(stored: StoredSample) -> tuple[bytes, bytes, tuple]:
    sample = stored.load()
    objects, signals = _rows(sample.objects), None if sample.signals is None else _rows(sample.signals)
    known = sample.all_objects_labelled, signals, stored.has_cutouts, sample.boxed_kinds, sample.bonnet
    return (
        encode_image(".webp", sample.image, cv2.IMWRITE_WEBP_QUALITY, WEBP_QUALITY),
        encode_image(".png", sample.codes[::CODE_STRIDE, ::CODE_STRIDE], cv2.IMWRITE_PNG_COMPRESSION, 9),
        (objects, sample.focal_px, stored.weight, *known),
    )


def read_pack(path: Path) -> list[StoredSample]:
    try:
        with zipfile.ZipFile(path) as pack:
            index = json.loads(pack.read("samples.json"))
        if index["format"] not in (1, PACK_FORMAT):
            raise ValueError(f"its format is {index['format']}, and this release reads 1 and {PACK_FORMAT}")
        label_sets = index.get("label_sets", FORMAT_1_LABEL_SETS)
        scheme = {str(code): tuple(names) for code, names in enumerate(label_sets)}
        return [_stored(path, scheme, number, *row) for number, row in enumerate(index["samples"])]
    except (zipfile.BadZipFile, KeyError, ValueError, TypeError) as error:
        raise Refusal(f"{path} is neither a labelled folder nor a training pack: {error}") from error


def _stored(
    path: Path,
    scheme: dict,
    number: int,
    objects: list,
    focal_px: float,
    weight: float,
    complete: bool,
    signals: list | None = None,
    has_cutouts: bool = True,
    boxed_kinds: tuple[str, ...] = (),
    bonnet: tuple[float, ...] = (),
) -> StoredSample:
    labels = _labels(objects), focal_px, complete, signals and _labels(signals), tuple(boxed_kinds), tuple(bonnet)
    return StoredSample(partial(_load, path, scheme, number, *labels), weight, has_cutouts)


def _rows(labels: list[LabelledObject]) -> list[tuple]:
    return [astuple(each)[:-1] for each in labels]  # only a crop has the last field


def _labels(rows: list) -> list[LabelledObject]:
    return [LabelledObject(tuple(row[0]), tuple(row[1]), *row[2:]) for row in rows]


def _load(path: Path, scheme: dict, number: int, *labels: object) -> Sample:
    image = _picture(path, f"{number}.webp", cv2.IMREAD_COLOR)
    codes = label_codes(_picture(path, f"{number}.png", cv2.IMREAD_GRAYSCALE), scheme)
    codes = cv2.resize(codes, image.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    return Sample(image, codes, *labels)  # type: ignore[arg-type]


def _picture(path: Path, name: str, flags: int) -> np.ndarray:
    try:
        return decode_picture(_opened(path, path.stat().st_mtime_ns, os.getpid()).read(name), name, flags=flags).pixels
    except (zipfile.BadZipFile, KeyError) as error:
        raise Refusal(f"the pack {path} is damaged: {error}") from error


@lru_cache(maxsize=1)
def _opened(path: Path, _modified_ns: int, _process: int) -> zipfile.ZipFile:
    """Each worker process needs a file position of its own."""
    return zipfile.ZipFile(path)
