"""Train the two classifiers of lights and signs.

python -m scene_nodes.learning.recognition.signals MODEL DATA...
"""

import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from scene_nodes.geometry.boxes import iou, mirrored_boxes
from scene_nodes.learning.labelled.sets import read_examples
from scene_nodes.learning.recognition.classifier import FORMAT, as_onnx, fit, narrow_classifier
from scene_nodes.learning.recognition.contexts import UNIT_BOX, as_other_cameras, jittered_boxes, patches_at
from scene_nodes.learning.recognition.lamps import colour_credits
from scene_nodes.learning.recognition.repainting import SPEEDS, repainted
from scene_nodes.learning.recognition.signal_examples import Group, gather
from scene_nodes.network.backends import open_runner
from scene_nodes.recognition.names import (
    COLOURS,
    GREEN,
    KNOWN_SIGN,
    NOTHING,
    OTHER_LIGHT,
    OTHER_SIGN,
    PROPOSAL_CLASSES,
    RED,
    SIGN_CLASSES,
    UNKNOWN,
    YELLOW,
)
from scene_nodes.recognition.patches import SIDE, normalise
from scene_nodes.recognition.signals import PROPOSAL_CLASSIFIER, SIGN_CLASSIFIER
from scene_nodes.settings import Settings

PROPOSAL_STEPS, SIGN_STEPS, BATCH = 9000, 2000, 96
NOTHING_IOU, SIGNAL_IOU = 0.15, 0.4  # between these, a shifted box is partly either
EDGE_WEIGHT, RED_AS_GREEN_WEIGHT, SMOOTHING = 6.0, 3.0, 0.03
GREY_SHARE = 0.03
REPAINTED_PER_STEP = 0.6
# BDD100K names no sign. A few of its American ones look like these, so calling one so costs less.
LOOKALIKES, LOOKALIKE_CREDIT = ("stop", "no entry", "give way", "keep right"), 0.15
SYMMETRIC = (
    *(UNKNOWN, "priority at next junction", "priority road", "give way", "no vehicles", "no entry", "danger"),
    *("uneven road", "traffic lights ahead", "snow or ice", "ahead only"),
)


@dataclass(frozen=True)
class Source:
    """Contexts that take a share of each batch."""

    contexts: np.ndarray
    credits: np.ndarray  # (contexts, classes): 1 for each class that it may be
    share: float
    spread: float  # of the jitter
    is_exact: bool = False  # its boxes fit as proposals should, so they teach the edges
    widening: float = 1.0  # a box may grow by up to this along one axis
    weights: np.ndarray | None = None


class Batches:
    def __init__(self, sources: list[Source], random: np.random.Generator) -> None:
        self._sources, self._random = sources, random
        self._shares = np.array([each.share for each in sources]) / sum(each.share for each in sources)
        weights = (np.ones(len(each.contexts)) if each.weights is None else each.weights for each in sources)
        self._cumulative = [np.cumsum(each) / each.sum() for each in weights]

    def draw(self) -> tuple[np.ndarray, ...]:
        """Contexts, their credits, boxes in them, and whether each context's own box is exact."""
        parts, random = [], self._random
        counts = random.multinomial(BATCH, self._shares)
        for source, cumulative, count in zip(self._sources, self._cumulative, counts, strict=True):
            chosen = np.searchsorted(cumulative[:-1], random.random(count))
            boxes = jittered_boxes(source.spread * random.uniform(0.3, 1.7, count), random)
            if source.widening > 1:
                boxes[np.arange(count), random.integers(4, size=count)] *= random.uniform(1, source.widening, count)
            parts.append((source.contexts[chosen], source.credits[chosen], boxes, np.full(count, source.is_exact)))
        return tuple(map(np.concatenate, zip(*parts, strict=True)))


def train_proposal_classifier(groups: dict[str, Group], steps: int, random: np.random.Generator) -> nn.Module:
    batches, classes = Batches(_proposal_sources(groups), random), len(PROPOSAL_CLASSES)

    def draw() -> tuple[np.ndarray, ...]:
        contexts, credits, boxes, is_exact = batches.draw()
        planes = as_other_cameras(patches_at(contexts, boxes, random.normal(0, 0.04, BATCH)), random, 0.2)
        mirrored, grey = random.random(BATCH) < 0.5, random.random(BATCH) < GREY_SHARE
        planes[mirrored], boxes[mirrored] = planes[mirrored, ..., ::-1], mirrored_boxes(boxes[mirrored], 0)
        planes[grey] = planes[grey].mean(1, keepdims=True)
        credits[grey, OTHER_LIGHT] = credits[grey, RED : OTHER_LIGHT + 1].max(1)  # a grey camera gives no colour
        credits[grey, RED:OTHER_LIGHT] = 0
        overlaps = iou(boxes, UNIT_BOX[None])[:, 0]
        missing = is_exact * np.interp(overlaps, (NOTHING_IOU, SIGNAL_IOU), (1, 0))
        offsets = (UNIT_BOX - boxes) / np.tile(boxes[:, 2:] - boxes[:, :2], 2)
        return (
            normalise(planes),
            credits,
            *(each.astype(np.float32) for each in (missing, offsets, is_exact * (1 - missing))),
        )

    def loss(outputs: Tensor, credits: Tensor, missing: Tensor, offsets: Tensor, fitting: Tensor) -> Tensor:
        logs = outputs[:, :classes].log_softmax(1)
        naming = (1 - missing) * _surprise(logs, credits) - missing * logs[:, NOTHING]
        is_stop = (credits[:, RED] + credits[:, YELLOW] > 0) & (credits[:, GREEN] == 0)
        danger = -is_stop.float() * torch.log1p(-0.999 * logs[:, GREEN].exp())
        edges = nn.functional.smooth_l1_loss(outputs[:, classes:], offsets, reduction="none", beta=0.05).mean(1)
        return (naming + RED_AS_GREEN_WEIGHT * danger + EDGE_WEIGHT * fitting * edges).mean()

    return fit(narrow_classifier(classes + 4, pooled=False), steps, draw, loss)


def train_sign_classifier(groups: dict[str, Group], steps: int, random: np.random.Generator) -> nn.Module:
    batches = Batches(_sign_sources(groups, round(REPAINTED_PER_STEP * steps), random), random)

    def draw() -> tuple[np.ndarray, np.ndarray]:
        contexts, credits, boxes, _ = batches.draw()
        return normalise(
            as_other_cameras(patches_at(contexts, boxes, random.normal(0, 0.07, BATCH)), random, 0.35)
        ), credits

    def loss(outputs: Tensor, credits: Tensor) -> Tensor:
        logs = outputs.log_softmax(1)
        return (_surprise(logs, credits) - SMOOTHING * logs.mean(1)).mean()

    return fit(narrow_classifier(len(SIGN_CLASSES), pooled=True), steps, draw, loss)


def _surprise(logs: Tensor, credits: Tensor) -> Tensor:
    """Cross-entropy, where a label may allow several classes."""
    return -(logs + credits.log()).logsumexp(1)


def _credits(rows: list[dict[int, float]], classes: int) -> np.ndarray:
    credits = np.zeros((len(rows), classes), np.float32)
    for row, allowed in zip(credits, rows, strict=True):
        row[list(allowed)] = list(allowed.values())
    return credits


def _alike(group: Group, allowed: dict[int, float], classes: int) -> tuple[np.ndarray, np.ndarray]:
    return group.contexts, _credits([allowed] * len(group.names), classes)


def _proposal_sources(groups: dict[str, Group]) -> list[Source]:
    classes = len(PROPOSAL_CLASSES)

    def coloured(group: Group, share: float, spread: float, widening: float) -> Source:
        labels = np.array([RED + COLOURS.index(name) for name in group.names])
        credits = np.eye(classes, dtype=np.float32)[labels]
        return Source(group.contexts, credits, share, spread, False, widening, np.bincount(labels)[labels] ** -0.6)

    lights = groups["bdd100k_boxes lights"].contexts
    by_hue = _credits([colour_credits(each) for each in lights], classes)
    signs = _alike(groups["bdd100k_boxes signs"], {OTHER_SIGN: 1, KNOWN_SIGN: LOOKALIKE_CREDIT}, classes)
    # GTSDB leaves lights and other signs unboxed.
    unsure = dict.fromkeys(range(KNOWN_SIGN), 0.3) | {NOTHING: 1.0, GREEN: 0.05}
    nothing = {
        "bdd100k_boxes misses": 26,
        "bdd100k_boxes random": 4,
        "gtsdb random": 2,
        "floors misses": 0.5,
        "floors random": 0.5,
    }
    return [
        Source(lights, by_hue, 20, 0.14, is_exact=True),
        Source(*signs, 20, 0.14, is_exact=True),
        Source(*_alike(groups["gtsdb signs"], {KNOWN_SIGN: 1}, classes), 11, 0.14, is_exact=True),
        coloured(groups["lights lights"], 6, 0.07, 1.0),
        coloured(groups["junctions lights"], 6, 0.08, 2.5),  # its boxes hold one lamp of a housing
        Source(*_alike(groups["gtsdb misses"], unsure, classes), 4, 0.06),
        *(
            Source(*_alike(groups[name], {NOTHING: 1}, classes), share, 0.06)
            for name, share in nothing.items()
            if name in groups
        ),
    ]


def _sign_sources(groups: dict[str, Group], repaintings: int, random: np.random.Generator) -> list[Source]:
    signs, classes = groups["gtsdb signs"], len(SIGN_CLASSES)

    def named(contexts: np.ndarray, names: list[str], share: float) -> Source:
        labels = np.array([SIGN_CLASSES.index(name) if name in SIGN_CLASSES else 0 for name in names])
        weights = np.bincount(labels)[labels] ** -0.5
        return Source(contexts, np.eye(classes, dtype=np.float32)[labels], share, 0.045, weights=weights)

    mirrored = {index: other for index, name in enumerate(signs.names) if (other := _mirror_image(name))}
    both = np.concatenate([signs.contexts, signs.contexts[list(mirrored), :, ::-1]])
    limits = random.choice(np.flatnonzero(np.char.startswith(signs.names, "speed limit")), repaintings)
    speeds = random.choice(SPEEDS, repaintings)
    painted = np.array(
        [repainted(signs.contexts[each], speed, random) for each, speed in zip(limits, speeds, strict=True)]
    )
    foreign = {0: 1.0} | {SIGN_CLASSES.index(name): LOOKALIKE_CREDIT for name in LOOKALIKES}
    others = {"gtsdb misses": 6, "bdd100k_boxes misses": 3, "bdd100k_boxes lights": 1}
    return [
        named(both, [*signs.names, *mirrored.values()], 60),
        named(painted, [f"speed limit {speed}" for speed in speeds], 18),
        Source(*_alike(groups["bdd100k_boxes signs"], foreign, classes), 12, 0.06),
        *(Source(*_alike(groups[name], {0: 1}, classes), share, 0.06) for name, share in others.items()),
    ]


def _mirror_image(name: str) -> str:
    """The sign that a mirror makes of this one, if there is one."""
    if name.endswith(("left", "right")):
        return name.replace("left", "right") if name.endswith("left") else name.replace("right", "left")
    return name if name in SYMMETRIC else ""


def main(model: str, roots: list[Path]) -> None:
    torch.manual_seed(0)
    random, examples = np.random.default_rng(0), [each for root in roots for each in read_examples(root, ("train",))]
    groups = gather(examples, open_runner(Settings(model=model)), random)
    PROPOSAL_CLASSIFIER.write_bytes(
        as_onnx(train_proposal_classifier(groups, PROPOSAL_STEPS, random), SIDE, SIDE, FORMAT)
    )
    SIGN_CLASSIFIER.write_bytes(as_onnx(train_sign_classifier(groups, SIGN_STEPS, random), SIDE, SIDE, FORMAT))


if __name__ == "__main__":
    main(sys.argv[1], [Path(each) for each in sys.argv[2:]])
