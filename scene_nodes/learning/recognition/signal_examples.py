"""Lights, signs and things that are neither, cut out of the labelled sets."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from scene_nodes.classes import SIGNAL_CLASSES
from scene_nodes.errors import Refusal
from scene_nodes.frame import Frame
from scene_nodes.geometry.boxes import boxes_of
from scene_nodes.learning.labelled.example import Example
from scene_nodes.learning.recognition.contexts import are_apart, cut_contexts
from scene_nodes.network.runner import Runner
from scene_nodes.pipeline.prepare import Preparer
from scene_nodes.recognition.signal_boxes import propose_signals
from scene_nodes.settings import Settings

LIGHT, SIGN = SIGNAL_CLASSES
LEAST_HEIGHT_PX = 10
MOST_FRAMES, MOST_MINED_FRAMES = 7000, {"bdd100k_boxes": 1300, "gtsdb": 200, "floors": 100}  # of each set
MISSING_IOU = 0.1
RANDOM_BOXES = 2  # in each frame


@dataclass(frozen=True)
class Group:
    """Contexts of one origin."""

    contexts: np.ndarray
    names: np.ndarray  # empty where the set gives none


def gather(examples: list[Example], runner: Runner, random: np.random.Generator) -> dict[str, Group]:
    """Each set gives the groups "SET lights", "SET signs", "SET misses" and "SET random", or some of them."""
    preparer, frames = Preparer(Settings()), defaultdict[str, int](int)
    contexts, names = defaultdict[str, list](list), defaultdict[str, list](list)
    for index in tqdm(random.permutation(len(examples)), "gathering", disable=None):
        example = examples[index]
        frames[example.set_name] += 1
        if frames[example.set_name] > MOST_FRAMES:
            continue
        image, labels, boxes = example.read_image(), example.signals or [], {}
        for group, kind in (("lights", LIGHT), ("signs", SIGN)):
            chosen = [each for each in labels if kind in each.kinds and each.box[3] - each.box[1] >= LEAST_HEIGHT_PX]
            boxes[group] = boxes_of(chosen)
            names[f"{example.set_name} {group}"] += [each.name for each in chosen]
        if example.set_name in MOST_MINED_FRAMES:
            boxes["random"] = _missing(_random_boxes(image, random), boxes_of(labels))
        if frames[example.set_name] <= MOST_MINED_FRAMES.get(example.set_name, 0):
            boxes["misses"] = _missing(_proposed(image, preparer, runner), boxes_of(labels))
        for group, each in boxes.items():
            contexts[f"{example.set_name} {group}"].append(cut_contexts(image, each))
    joined = {group: np.concatenate(each) for group, each in contexts.items()}
    return {
        group: Group(each, np.array(names[group] or [""] * len(each))) for group, each in joined.items() if len(each)
    }


def _proposed(image: np.ndarray, preparer: Preparer, runner: Runner) -> np.ndarray:
    prepared = preparer.prepare(Frame(image))
    (maps,) = runner.run([prepared])
    if maps.signals is None:
        raise Refusal("a model of format 1 proposes no lights or signs")
    return prepared.view.boxes_to_input(propose_signals(maps.signals, prepared.unseen.objects).boxes)


def _random_boxes(image: np.ndarray, random: np.random.Generator) -> np.ndarray:
    centres = random.random((RANDOM_BOXES, 2)) * image.shape[1::-1] * (1, 0.8)
    reach = np.exp(random.normal(2.3, 0.5, (RANDOM_BOXES, 1)) + random.normal(0, 0.25, (RANDOM_BOXES, 2)))
    return np.hstack([centres - reach, centres + reach])


def _missing(boxes: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return boxes[are_apart(boxes, labels, MISSING_IOU)]
