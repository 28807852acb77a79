"""Traffic lights and signs: the network proposes boxes, and small classifiers fit, name or reject them."""

from pathlib import Path

import numpy as np

from scene_nodes.camera.view import View
from scene_nodes.geometry.boxes import clip_boxes, distinct
from scene_nodes.recognition.classifier import PatchClassifier
from scene_nodes.recognition.names import (
    COLOURS,
    GREEN,
    KNOWN_SIGN,
    NAMES,
    NOTHING,
    OTHER_LIGHT,
    OTHER_SIGN,
    PROPOSAL_CLASSES,
    RED,
    YELLOW,
)
from scene_nodes.recognition.patches import square_planes
from scene_nodes.recognition.signal_boxes import MOST_PROPOSALS, SAME_SIGNAL_IOU, Proposals, propose_signals
from scene_nodes.recognition.steadying import Sightings, Steadier, sure_names
from scene_nodes.scene import Signal
from scene_nodes.support.compiled import compiled

PROPOSAL_CLASSIFIER = Path(__file__).parent / "weights" / "proposals.onnx"
SIGN_CLASSIFIER = Path(__file__).parent / "weights" / "signs.onnx"
KINDS = ("light", "sign")
NETWORK_SHARE = 0.3  # of the logarithm of a score. The rest is the classifier's.
MOST_OFFSET = 0.45  # of an edge, in the box's size, so that no box turns inside out
LEAST_SCORE = 0.4
LEAST_GREEN_SCORE = 0.5  # below it, many green glows are reflections and shop signs
LEAST_KNOWN_CHANCE = 0.15  # for a sign to be shown to the second classifier
_CLASSES, _NAMES, _FIRST_SIGN = len(PROPOSAL_CLASSES), len(NAMES), 1 + len(COLOURS)
_NO_OUTPUTS = np.zeros((0, _CLASSES + 4), np.float32)


class SignalReader:
    """For one camera. With `stills`, each frame is named by itself."""

    def __init__(self, *, stills: bool = False) -> None:
        self._proposals = PatchClassifier(PROPOSAL_CLASSIFIER.read_bytes(), square_planes, MOST_PROPOSALS)
        self._signs = PatchClassifier(SIGN_CLASSIFIER.read_bytes(), square_planes, 2)
        self._steadier = None if stills else Steadier()

    def read(
        self, picture: np.ndarray, cells: np.ndarray, unseen: np.ndarray, view: View, stamp: float | None = None
    ) -> list[Signal]:
        """`cells` is the network's `signals` for the view's `picture`. The best come first."""
        scores, seen = self.look(picture, propose_signals(cells, unseen), LEAST_SCORE)
        names = self._steadier.names(seen, stamp) if self._steadier else sure_names(seen.chances)
        boxes = view.boxes_to_input(clip_boxes(seen.boxes, *view.size))
        found = zip(boxes.tolist(), scores.tolist(), seen.is_sign.tolist(), names.tolist(), strict=True)
        return [Signal(tuple(box), score, KINDS[is_sign], NAMES[name]) for box, score, is_sign, name in found]

    def look(self, picture: np.ndarray, proposals: Proposals, least_score: float) -> tuple[np.ndarray, Sightings]:
        """The proposals that hold a signal, with their scores."""
        outputs = self._proposals.outputs(picture, proposals.boxes) if len(proposals.boxes) else _NO_OUTPUTS
        scores, boxes, is_sign, chances, may_be_known = _judged(*proposals, outputs, NETWORK_SHARE)
        kept = distinct(boxes, scores, least_score, SAME_SIGNAL_IOU)
        if len(signs := kept[may_be_known[kept]]):
            named = _softmax(self._signs.outputs(picture, boxes[signs]))
            chances[signs, 0], chances[signs, _FIRST_SIGN:] = named[:, 0], named[:, 1:]
        return scores[kept], Sightings(boxes[kept], is_sign[kept], chances[kept])


def warm_up_signals() -> None:
    proposals = propose_signals(np.ones((6, 1, 1), np.float32), np.zeros((1, 1), bool))
    square_planes(np.zeros((1, 1, 3), np.uint8), proposals.boxes)
    scores, boxes, is_sign, chances, _ = _judged(*proposals, _NO_OUTPUTS, NETWORK_SHARE)
    distinct(boxes, scores, LEAST_SCORE, SAME_SIGNAL_IOU)
    Steadier().names(Sightings(boxes, is_sign, chances), None)


def _softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits - logits.max(1, keepdims=True))
    return odds / odds.sum(1, keepdims=True)


@compiled
def _judged(boxes: np.ndarray, network_scores: np.ndarray, outputs: np.ndarray, network_share: float) -> tuple:
    """Each proposal's score, fitted box, whether it is a sign, chances of NAMES, and whether it may be a known sign."""
    count, odds = len(boxes), np.zeros(_CLASSES)
    scores, fitted, chances = np.zeros(count), np.zeros((count, 4)), np.zeros((count, _NAMES))
    is_sign, may_be_known = np.zeros(count, np.bool_), np.zeros(count, np.bool_)
    for index in range(count):
        for each in range(_CLASSES):
            odds[each] = np.exp(float(outputs[index, each] - outputs[index, NOTHING]))
        light, sign = odds[RED] + odds[YELLOW] + odds[GREEN] + odds[OTHER_LIGHT], odds[OTHER_SIGN] + odds[KNOWN_SIGN]
        as_light = network_scores[index, 0] ** network_share * (light / (1 + light + sign)) ** (1 - network_share)
        as_sign = network_scores[index, 1] ** network_share * (sign / (1 + light + sign)) ** (1 - network_share)
        scores[index], is_sign[index] = max(as_light, as_sign), as_sign > as_light
        may_be_known[index] = is_sign[index] and odds[KNOWN_SIGN] > LEAST_KNOWN_CHANCE * sign
        chances[index, 0] = 1.0
        for colour in (RED, YELLOW, GREEN):
            if not is_sign[index] and (colour != GREEN or as_light >= LEAST_GREEN_SCORE):
                chances[index, colour] = odds[colour] / (light + sign)
                chances[index, 0] -= chances[index, colour]
        for side in range(4):
            size = boxes[index, 2 + side % 2] - boxes[index, side % 2]
            offset = min(max(outputs[index, _CLASSES + side], -MOST_OFFSET), MOST_OFFSET)
            fitted[index, side] = boxes[index, side] + size * offset
    return scores, fitted, is_sign, chances, may_be_known
