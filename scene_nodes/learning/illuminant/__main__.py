"""Train the shipped estimator on any pictures that a camera has already balanced.

python -m scene_nodes.learning.illuminant SET...
"""

import sys
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor

from scene_nodes.camera.illuminant import GAMMA, SHIPPED_ESTIMATOR, SIDE
from scene_nodes.learning.evaluation.metrics import angles_deg
from scene_nodes.learning.illuminant.networks import Estimator
from scene_nodes.learning.illuminant.training import (
    as_a_camera_sees,
    estimated_tints,
    random_crops,
    random_tints,
    train_estimator,
    train_recogniser,
)
from scene_nodes.learning.labelled.sets import NoExamples, read_examples
from scene_nodes.learning.recognition.classifier import as_onnx

FORMAT = {"scene_nodes.illuminant": "1"}
RECOGNISER_STEPS, ESTIMATOR_STEPS = 2000, 1500
MOST_OF_A_SET, KEPT_SIDE = 700, 96
LEAST_COLOUR = 2.0  # grey levels between the channels


def read_pictures(roots: list[Path], splits: tuple[str, ...]) -> Tensor:
    """In colour, and by day: at night a picture keeps its lamps' tint, which the recogniser would come to expect."""
    pictures = []
    for root in roots:
        with suppress(NoExamples):
            by_day = [each for each in read_examples(root, splits) if each.tags.get("time", "daytime") == "daytime"]
            for example in by_day[:MOST_OF_A_SET]:
                pictures.append(cv2.resize(example.read_image(), (KEPT_SIDE,) * 2, interpolation=cv2.INTER_AREA))
    coloured = [each for each in pictures if np.ptp(each, axis=2).mean() > LEAST_COLOUR]
    return torch.from_numpy(np.array(coloured)).permute(0, 3, 1, 2).contiguous()


@torch.no_grad()
def mean_angles(estimator: Estimator, pictures: Tensor) -> dict[str, float]:
    """On tinted crops, in linear light."""
    torch.manual_seed(0)
    tints = random_tints(len(pictures))
    seen = as_a_camera_sees(random_crops(pictures, torch.arange(len(pictures))), tints)
    estimates = {"estimator": estimated_tints(estimator, seen) ** GAMMA, "grey world": (seen**GAMMA).mean((2, 3))}
    truth = tints.flatten(1).numpy() ** GAMMA
    return {name: float(angles_deg(each.flatten(1).numpy(), truth).mean()) for name, each in estimates.items()}


def main(roots: list[Path]) -> None:
    torch.manual_seed(0)
    pictures = read_pictures(roots, ("train", "unlabelled"))
    estimator = train_estimator(pictures, train_recogniser(pictures, RECOGNISER_STEPS), ESTIMATOR_STEPS)
    SHIPPED_ESTIMATOR.write_bytes(as_onnx(estimator, SIDE, SIDE, FORMAT, planes=4))
    print("mean angles on val:", mean_angles(estimator, read_pictures(roots, ("val",))))


if __name__ == "__main__":
    main([Path(each) for each in sys.argv[1:]])
