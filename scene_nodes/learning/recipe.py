"""From labelled folders to trained models."""

import copy
from dataclasses import replace
from pathlib import Path

import torch

from scene_nodes.errors import Refusal
from scene_nodes.learning.labelled.example import Example
from scene_nodes.learning.labelled.sets import NoExamples, read_examples
from scene_nodes.learning.network.devices import best_device
from scene_nodes.learning.network.model import Architecture, Segmenter
from scene_nodes.learning.network.pack import read_pack
from scene_nodes.learning.network.rendered import rendered_samples
from scene_nodes.learning.network.samples import StoredSample, plain_samples
from scene_nodes.learning.network.trainee import Trainee
from scene_nodes.learning.network.weights import SHIPPED_WEIGHTS, load_weights, strong_beside, with_dinov2
from scene_nodes.learning.teachers.teaching import taught_samples

FRESH_STARTS = ("imagenet", "random")
FINE_TUNING_RATE = 3e-4


def gather_samples(roots: list[Path], without: list[str], teachers: Path | None) -> list[StoredSample]:
    """Each root is a labelled folder, a folder of them, or a pack."""
    samples = [sample for root in roots if root.is_file() for sample in read_pack(root)]
    splits = ("train", "unlabelled") if teachers else ("train",)
    examples = [example for root in roots if not root.is_file() for example in read_examples(root, splits)]
    if unknown := set(without) - {name for example in examples for name in _names_of(example)}:
        raise Refusal(f"there is no training set called {', '.join(sorted(unknown))}")
    examples = [example for example in examples if _names_of(example).isdisjoint(without)]
    if not samples and not any(example.labels_path or example.objects for example in examples):
        raise Refusal(f"no training image in {', '.join(map(str, roots))} has a label")
    samples += taught_samples(examples, teachers) if teachers else plain_samples(examples)
    if not any(sample.weight for sample in samples):
        raise Refusal("every training image has a weight of 0")
    return samples


def _names_of(example: Example) -> set[str]:
    """What `without` may call it."""
    return {example.set_name, f"{example.set_name}:{example.tags.get('split', 'train')}"}


def with_rendered(samples: list[StoredSample], seed: int) -> list[StoredSample]:
    return samples + rendered_samples(samples, seed)


def validation_examples(roots: list[Path], without: list[str]) -> list[Example]:
    examples = []
    for root in roots:
        try:
            examples += [] if root.is_file() else read_examples(root, ("val",))
        except NoExamples:
            continue
    return [example for example in examples if _names_of(example).isdisjoint(without)]


def starting_trainee(
    start: str, architecture: Architecture, seed: int, *, with_strong: bool, dinov2_folder: Path | None = None
) -> Trainee:
    """`strong` learns beside the model and teaches it. Without it, the starting weights hold the model steady."""
    torch.manual_seed(seed)
    if start in FRESH_STARTS:
        student = Segmenter(architecture, pretrained=start == "imagenet")
        return Trainee(student, with_dinov2(student, dinov2_folder) if with_strong else None)
    path = SHIPPED_WEIGHTS if start == "shipped" else Path(start)
    student = load_weights(path, dinov2_folder)
    if replace(architecture, slim=False) not in (Architecture(), replace(student.architecture, slim=False)):
        raise Refusal(f"the weights of {start} have another design: start from imagenet or random to change it")
    if not with_strong or student.architecture.dinov2:
        teacher = copy.deepcopy(student)
    elif strong_beside(path).exists():
        teacher = load_weights(strong_beside(path), dinov2_folder)
        # Where they differ, the teacher must be right from the first step.
        student.backbone, student.seen = teacher.backbone, teacher.seen
    else:
        teacher = with_dinov2(student, dinov2_folder)
    is_slimmed = architecture.slim and not student.architecture.slim
    if is_slimmed:
        for model in (student, teacher) if teacher.backbone is student.backbone else (student,):
            model.make_slim()
    return Trainee(student, teacher, frozen_stem=best_device().type == "cpu" and not is_slimmed)
