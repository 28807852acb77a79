"""The head that says whether a cell shows the world. It reads the backbone alone, so it can be trained cheaply."""

import torch
from torch import Tensor, nn

from scene_nodes.learning.network.encoders import Encoder
from scene_nodes.learning.network.layers import conv_block, conv_norm, enlarge, separable_block
from scene_nodes.network import contract

WIDTH, FINE_WIDTH = 64, 16
UNTRAINED_WORLD_LOGIT = 4.0


class SeenHead(nn.Module):
    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        _, early, *late = encoder.channels
        self.late_stride = encoder.late_stride
        self.laterals = nn.ModuleList(conv_norm(channels, WIDTH) for channels in (early, *late))
        self.mixers = nn.ModuleList(nn.Sequential(conv_block(WIDTH, WIDTH), conv_block(WIDTH, WIDTH, 3)) for _ in late)
        # Blur and grain show in the fine branch, which the coarse one has halved away.
        self.grain = conv_norm(early, WIDTH, stride=2)
        self.fuse = separable_block(WIDTH, FINE_WIDTH, 5)
        self.states = nn.Conv2d(FINE_WIDTH, len(contract.SEEN_STATES), 1)
        self._start_by_seeing_the_world()

    def forward(self, fine: Tensor, coarse: Tensor, deep: tuple[Tensor, ...]) -> Tensor:
        levels = [lateral(level) for lateral, level in zip(self.laterals, (coarse, *deep), strict=True)]
        context = levels.pop()
        for mixer in self.mixers:
            context = enlarge(mixer(context.relu()), self.late_stride) + levels.pop()
        return enlarge(self.states(self.fuse((context + self.grain(fine)).relu())), 2).float()

    @torch.no_grad()
    def _start_by_seeing_the_world(self) -> None:
        assert self.states.bias is not None
        self.states.weight.zero_()
        self.states.bias.zero_()[contract.WORLD] = UNTRAINED_WORLD_LOGIT
