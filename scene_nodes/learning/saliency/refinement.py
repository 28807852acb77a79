"""A tree as a network with the same output, which is widened and then refined by back-propagation."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from tqdm import trange

from scene_nodes.learning.saliency.measures import BETA_SQUARED
from scene_nodes.learning.saliency.trees import WINDOW, Tree
from scene_nodes.saliency.fusion import INPUTS

THRESHOLD_SLOPE = 100.0
WIDTH = 8
MARGIN = 0.002  # half a level, which keeps a logit finite
BATCH, RATE, ERROR_WEIGHT = 6, 5e-3, 1.0


class Node(nn.Module):
    """A mean's weights and a threshold's level can learn."""

    def __init__(self, tree: Tree) -> None:
        super().__init__()
        self.operation, self.below = tree.operation, nn.ModuleList(map(Node, tree.children))
        if self.operation == "mean":
            self.shares = nn.Parameter(torch.zeros(1, len(self.below), 1, 1))
        if self.operation == "threshold":
            self.level = nn.Parameter(torch.tensor((tree.level + 0.5) / 255))

    def forward(self, maps: Tensor) -> Tensor:
        if not self.below:
            return maps[:, INPUTS.index(self.operation), None]
        below, reach = torch.cat([node(maps) for node in self.below], 1), WINDOW // 2
        match self.operation:
            case "erode":
                return -functional.max_pool2d(-below, WINDOW, 1, reach)
            case "dilate":
                return functional.max_pool2d(below, WINDOW, 1, reach)
            case "median_filter":
                shifts = torch.eye(WINDOW**2).reshape(-1, 1, WINDOW, WINDOW)
                return _median(functional.conv2d(functional.pad(below, [reach] * 4, "replicate"), shifts), WINDOW**2)
            case "threshold":
                return (THRESHOLD_SLOPE * (below - self.level)).sigmoid()
            case "min":
                return below.amin(1, keepdim=True)
            case "max":
                return below.amax(1, keepdim=True)
            case "median":
                return _median(below, len(self.below))
        return (below * self.shares.softmax(1)).sum(1, keepdim=True)


def _median(maps: Tensor, count: int) -> Tensor:
    """ONNX has no median."""
    return maps.topk(count // 2 + 1, 1).values[:, -1:]


class WidenedTree(nn.Module):
    """Small convolutions over all the maps correct the tree's logit. They start at zero."""

    def __init__(self, tree: Tree) -> None:
        super().__init__()
        self.tree, last = Node(tree), nn.Conv2d(WIDTH, 1, 3, padding=1)
        self.correction = nn.Sequential(
            *(nn.Conv2d(len(INPUTS) + 1, WIDTH, 3, padding=1), nn.ReLU()),
            *(nn.Conv2d(WIDTH, WIDTH, 3, padding=2, dilation=2), nn.ReLU(), last),
        )
        for parameter in last.parameters():
            nn.init.zeros_(parameter)

    def forward(self, maps: Tensor) -> Tensor:
        fused = MARGIN + (1 - 2 * MARGIN) * self.tree(maps)
        seen = 4 * torch.cat([fused, maps], 1) - 2
        return ((fused / (1 - fused)).log() + self.correction(seen)).sigmoid()


def soft_f(chances: Tensor, truth: Tensor) -> Tensor:
    """The mean F of a batch, where the true positives are `chances * truth`."""
    right, found, wanted = (each.flatten(1).sum(1) for each in (chances * truth, chances, truth))
    return (((1 + BETA_SQUARED) * right + 1) / (BETA_SQUARED * wanted + found + 1)).mean()


def refined(tree: Tree, maps: Tensor, masks: Tensor, steps: int, seed: int = 0) -> WidenedTree:
    """`maps` is (images, INPUTS, rows, columns) and `masks` (images, 1, rows, columns), both from 0 to 1."""
    torch.manual_seed(seed)
    network = WidenedTree(tree)
    optimiser = torch.optim.Adam(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, total_steps=steps, pct_start=0.1)
    for step in trange(steps, desc="refining", disable=None):
        chosen, mirrored = torch.randint(len(maps), (BATCH,)), [3] * (step % 2)
        chances, truth = network(maps[chosen].flip(mirrored)), masks[chosen].flip(mirrored)
        optimiser.zero_grad()
        (ERROR_WEIGHT * functional.l1_loss(chances, truth) - soft_f(chances, truth)).backward()
        optimiser.step()
        schedule.step()
    return network.eval()
