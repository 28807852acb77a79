"""Train Buzzelli's small classifier on patches, and write it for OpenCV."""

import io
import warnings
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import trange

from scene_nodes.learning.network.devices import best_device, mixed_precision
from scene_nodes.learning.network.layers import conv_block
from scene_nodes.recognition.classifier import normalised
from scene_nodes.recognition.patches import SIDE

WIDTHS, HIDDEN = (32, 32, 64), 64
NARROW_WIDTHS, NARROW_HIDDEN = (16, 32, 64), 96
BATCH, RATE, WEIGHT_DECAY = 64, 3e-3, 0.05
MOST_SHIFT_PX = 3
OPSET = 11  # OpenCV 4.5 reads no later one in full
FORMAT = {"scene_nodes.classifier": "1"}


def small_classifier(width: int, height: int, classes: int) -> nn.Sequential:
    """The first layer's stride stands in for the thesis's first pooling, at a quarter of the work."""
    return nn.Sequential(
        conv_block(3, WIDTHS[0], 5, stride=2),
        *(conv_block(WIDTHS[0], WIDTHS[1], 5), nn.MaxPool2d(2)),
        *(conv_block(WIDTHS[1], WIDTHS[2], 5), nn.MaxPool2d(2)),
        *(nn.Flatten(), nn.Dropout(0.3), nn.Linear(WIDTHS[2] * (width // 8) * (height // 8), HIDDEN), nn.ReLU()),
        nn.Linear(HIDDEN, classes),
    )


def narrow_classifier(outputs: int, *, pooled: bool) -> nn.Sequential:
    """For a square patch. It has a quarter of `small_classifier`'s work, or a tenth with strides for its pooling."""
    layers = [conv_block(3, NARROW_WIDTHS[0], 5, stride=2)]
    for inputs, width in pairwise(NARROW_WIDTHS):
        layers += [
            nn.Sequential(conv_block(inputs, width, 3), nn.MaxPool2d(2)) if pooled else conv_block(inputs, width, 3, 2)
        ]
    hidden = nn.Linear(NARROW_WIDTHS[-1] * (SIDE // 8) ** 2, NARROW_HIDDEN)
    return nn.Sequential(
        *layers, nn.Flatten(), nn.Dropout(0.2 * pooled), hidden, nn.ReLU(), nn.Linear(NARROW_HIDDEN, outputs)
    )


def fit(
    model: nn.Module, steps: int, draw: Callable[[], Sequence[np.ndarray]], loss: Callable[..., Tensor]
) -> nn.Module:
    """`draw` gives a batch's planes and then its targets. `loss` takes the model's outputs and those targets."""
    device = best_device()
    model = model.to(device).to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, total_steps=steps, pct_start=0.1)
    for _ in trange(steps, desc="classifier", disable=None):
        planes, *targets = (torch.from_numpy(each).to(device) for each in draw())
        with mixed_precision(device):
            outputs = model(planes.contiguous(memory_format=torch.channels_last))
        optimiser.zero_grad()
        loss(outputs.float(), *targets).backward()
        optimiser.step()
        schedule.step()
    return model.cpu().eval()


def train_classifier(patches: list[np.ndarray], steps: int, *, mirrored: bool, seed: int = 0) -> nn.Module:
    """`patches` has an array for each class, and every batch is balanced between them. The result gives chances."""
    torch.manual_seed(seed)
    random, (_, height, width, _) = np.random.default_rng(seed), patches[0].shape

    def draw() -> tuple[np.ndarray, np.ndarray]:
        labels = random.integers(len(patches), size=BATCH)
        drawn = [_varied(patches[label][random.integers(len(patches[label]))], mirrored, random) for label in labels]
        return normalised(np.array(drawn)), labels

    model = fit(small_classifier(width, height, len(patches)), steps, draw, nn.CrossEntropyLoss(label_smoothing=0.02))
    return nn.Sequential(model, nn.Softmax(1)).eval()


def as_onnx(classifier: nn.Module, width: int, height: int, metadata: dict[str, str], planes: int = 3) -> bytes:
    import onnx

    traced = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # only the tracing exporter writes so early an opset
        example = torch.zeros(1, planes, height, width)
        torch.onnx.export(classifier, (example,), traced, opset_version=OPSET, dynamo=False)  # type: ignore[arg-type]
    model = onnx.load_from_string(traced.getvalue())
    onnx.helper.set_model_props(model, metadata)
    return model.SerializeToString()


def _varied(patch: np.ndarray, mirrored: bool, random: np.random.Generator) -> np.ndarray:
    down, across = random.integers(-MOST_SHIFT_PX, MOST_SHIFT_PX + 1, 2)
    rows, columns = (
        (np.arange(side) + shift).clip(0, side - 1) for side, shift in zip(patch.shape, (down, across), strict=False)
    )
    patch = patch[rows][:, columns[::-1] if mirrored and random.random() < 0.5 else columns]
    return patch[..., [1, 1, 1]] if random.random() < 0.1 else patch  # as a grey camera would see it
