"""Cut the layers that take most of a CPU's frame to half their cost. A model needs training afterwards."""

import torch
from torch import Tensor, nn

COST_SHARE = 0.45
CHANNEL_STEP = 16  # a CPU's kernels take channels in blocks


@torch.no_grad()
def narrow_stems(stems: list[nn.Module]) -> None:
    """Keep the first layer's channels that the second relies on most. Stems that shared a tensor still do."""
    narrowed: dict[Tensor, Tensor] = {}
    layers = [[each for each in stem.modules() if isinstance(each, nn.Conv2d | nn.BatchNorm2d)][:3] for stem in stems]
    layers = [each for each in layers if len(each[0].weight) > CHANNEL_STEP]
    reliances = [norm.weight.abs() * second.weight.square().sum((0, 2, 3)).sqrt() for _, norm, second in layers]
    for (first, norm, second), reliance in zip(layers, reliances, strict=True):
        for layer, axis in ((first, 0), (norm, 0), (second, 1)):
            for name, tensor in layer.state_dict(keep_vars=True).items():
                if tensor.dim():
                    part = tensor.index_select(axis, reliance.topk(CHANNEL_STEP).indices)
                    part = nn.Parameter(part) if isinstance(tensor, nn.Parameter) else part
                    setattr(layer, name, narrowed.setdefault(tensor, part))


def factorise(model: nn.Module) -> None:
    """Each dense 3x3 filter becomes the nearest pair of a column of taps and a row. Shared filters share a pair."""
    pairs: dict[Tensor, tuple[nn.Parameter, nn.Parameter]] = {}
    for parent in list(model.modules()):
        for name, layer in list(parent.named_children()):
            if isinstance(layer, nn.Conv2d) and layer.weight.shape[1] > CHANNEL_STEP and layer.kernel_size == (3, 3):
                if layer.weight not in pairs:
                    pairs[layer.weight] = _column_and_row(layer.weight.detach(), layer.stride[1])
                setattr(parent, name, _in_place_of(layer, *pairs[layer.weight]))


def _column_and_row(weight: Tensor, stride: int) -> tuple[nn.Parameter, nn.Parameter]:
    outputs, inputs = weight.shape[:2]
    # The column strides only downwards, so it runs at `stride` times as many places as the row.
    rank = CHANNEL_STEP * max(round(COST_SHARE * 3 * inputs * outputs / (stride * inputs + outputs) / CHANNEL_STEP), 1)
    left, strengths, right = torch.linalg.svd(weight.permute(1, 2, 0, 3).reshape(3 * inputs, -1), full_matrices=False)
    roots = strengths[:rank].sqrt()
    column = (left[:, :rank] * roots).T.reshape(rank, inputs, 3, 1)
    row = (right[:rank].T * roots).reshape(outputs, 1, 3, rank).permute(0, 3, 1, 2)
    return nn.Parameter(column.contiguous()), nn.Parameter(row.contiguous())


def _in_place_of(layer: nn.Conv2d, column: nn.Parameter, row: nn.Parameter) -> nn.Sequential:
    (stride, _), (dilation, _) = layer.stride, layer.dilation
    down = nn.Conv2d(layer.in_channels, len(column), (3, 1), (stride, 1), (dilation, 0), (dilation, 1), bias=False)
    across = nn.Conv2d(len(column), len(row), (1, 3), (1, stride), (0, dilation), (1, dilation), bias=False)
    down.weight, across.weight, across.bias = column, row, layer.bias
    return nn.Sequential(down, across)
