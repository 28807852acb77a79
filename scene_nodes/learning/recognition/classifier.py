"""Train Buzzelli's small classifier on patches, and write it for OpenCV."""

import io
import warnings

import numpy as np
import torch
from torch import nn
from tqdm import trange

from scene_nodes.learning.network.devices import best_device, mixed_precision
from scene_nodes.learning.network.layers import conv_block
from scene_nodes.recognition.classifier import normalised

WIDTHS, HIDDEN = (32, 32, 64), 64
BATCH, RATE, WEIGHT_DECAY = 64, 3e-3, 0.05
MOST_SHIFT_PX = 3
OPSET = 11  # OpenCV 4.5 reads no later one in full


def small_classifier(width: int, height: int, classes: int) -> nn.Sequential:
    """The first layer's stride stands in for the thesis's first pooling, at a quarter of the work."""
    return nn.Sequential(
        conv_block(3, WIDTHS[0], 5, stride=2),
        *(conv_block(WIDTHS[0], WIDTHS[1], 5), nn.MaxPool2d(2)),
        *(conv_block(WIDTHS[1], WIDTHS[2], 5), nn.MaxPool2d(2)),
        *(nn.Flatten(), nn.Dropout(0.3), nn.Linear(WIDTHS[2] * (width // 8) * (height // 8), HIDDEN), nn.ReLU()),
        nn.Linear(HIDDEN, classes),
    )


def train_classifier(patches: list[np.ndarray], steps: int, *, mirrored: bool, seed: int = 0) -> nn.Module:
    """`patches` has an array for each class, and every batch is balanced between them. The result gives chances."""
    torch.manual_seed(seed)
    device, random, (_, height, width, _) = best_device(), np.random.default_rng(seed), patches[0].shape
    model = small_classifier(width, height, len(patches)).to(device).to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=WEIGHT_DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, total_steps=steps, pct_start=0.1)
    for _ in trange(steps, desc="classifier", disable=None):
        labels = random.integers(len(patches), size=BATCH)
        drawn = [_varied(patches[label][random.integers(len(patches[label]))], mirrored, random) for label in labels]
        planes = torch.from_numpy(normalised(np.array(drawn))).to(device, memory_format=torch.channels_last)
        with mixed_precision(device):
            logits = model(planes)
        optimiser.zero_grad()
        nn.functional.cross_entropy(
            logits.float(), torch.from_numpy(labels).to(device), label_smoothing=0.02
        ).backward()
        optimiser.step()
        schedule.step()
    return nn.Sequential(model, nn.Softmax(1)).cpu().eval()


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
