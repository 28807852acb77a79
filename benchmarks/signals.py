"""The classifiers of lights and signs on labelled boxes, and their time. `scene-nodes evaluate` scores whole frames.

python -m benchmarks.signals SIGNALS [SPLIT]
"""

import sys
import time
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

from benchmarks.tables import print_table
from scene_nodes.frame import Frame
from scene_nodes.geometry.boxes import boxes_of
from scene_nodes.learning.labelled.example import Example
from scene_nodes.learning.labelled.sets import read_examples
from scene_nodes.network.contract import OBJECT_STRIDE
from scene_nodes.pipeline.prepare import Preparer
from scene_nodes.recognition.names import NAMES, UNKNOWN
from scene_nodes.recognition.signal_boxes import Proposals
from scene_nodes.recognition.signals import SignalReader
from scene_nodes.recognition.steadying import sure_names
from scene_nodes.settings import Settings

TIMED_PROPOSALS, TIMED_FRAMES, REPEATS = 10, 40, 20


def naming(examples: list[Example]) -> dict[str, object]:
    reader, pairs = SignalReader(stills=True), Counter[tuple[str, str]]()
    for example in examples:
        image = example.read_image()
        for label in example.signals or ():
            scores = np.array([[label.kinds == (kind,) for kind in ("traffic light", "traffic sign")]], float)
            _, seen = reader.look(image, Proposals(boxes_of([label]), scores), 0.0)
            pairs[label.name, NAMES[sure_names(seen.chances)[0]]] += 1
    total = sum(pairs.values())
    right = sum(count for (truth, name), count in pairs.items() if truth == name)
    unknown = sum(count for (_, name), count in pairs.items() if name == UNKNOWN)
    shares = {"right %": right, "unknown %": unknown, "wrong %": total - right - unknown}
    stops = pairs["red", "green"] + pairs["yellow", "green"]
    return {
        "boxes": total,
        **{name: 100 * count / total for name, count in shares.items()},
        "red or yellow called green": stops,
    }


def milliseconds(example: Example) -> float:
    """The median for the whole stage, with a proposal on each label and the rest at random."""
    prepared, random = Preparer(Settings()).prepare(Frame(example.read_image())), np.random.default_rng(0)
    cells = np.zeros((6, *prepared.unseen.objects.shape), np.float32)
    corners = random.random((TIMED_PROPOSALS, 2)) * 400
    boxes = np.vstack([boxes_of(example.signals or ()) * prepared.view.scale, np.hstack([corners, corners + 24])])
    for box in boxes[:TIMED_PROPOSALS]:
        column, row = ((box[:2] + box[2:]) / 2 // OBJECT_STRIDE).astype(int)
        cells[:, row, column] = 0.9, 0.9, *np.abs(box - (np.array([column, row] * 2) + 0.5) * OBJECT_STRIDE)
    reader, times = SignalReader(), []
    for _ in range(REPEATS):
        start = time.thread_time()
        reader.read(prepared.canvas, cells, prepared.unseen.objects, prepared.view)
        times.append(time.thread_time() - start)
    return 1000 * float(np.median(times))


def main(root: Path, split: str = "test") -> None:
    cv2.setNumThreads(1)
    sets = {name: read_examples(root / name, (split,)) for name in ("lights", "junctions", "gtsdb")}
    print_table("on labelled boxes", {name: naming(examples) for name, examples in sets.items()})
    times = {name: [milliseconds(each) for each in sets[name][:TIMED_FRAMES]] for name in ("junctions", "gtsdb")}
    print_table("ten proposals", {name: {"CPU ms": float(np.median(each))} for name, each in times.items()})


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
