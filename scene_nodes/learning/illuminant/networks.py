"""The recogniser, and the estimator that is put before it."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from scene_nodes.learning.network.layers import conv_block

CHROMA_GAIN = 4.0  # Colours vary far less than brightness does.


class Recogniser(nn.Module):
    """It names the picture that a crop came from. It is small, so it must lean on colour."""

    def __init__(self, pictures: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            *(nn.AvgPool2d(2), conv_block(3, 24, 3, 2), conv_block(24, 48, 3, 2), conv_block(48, 96)),
            *(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.BatchNorm1d(96), nn.Linear(96, pictures)),
        )

    def forward(self, crops: Tensor) -> Tensor:
        """Exposure is divided out, since the estimator is not to correct it."""
        return self.layers(crops / (crops.mean((1, 2, 3), keepdim=True) + 0.01) - 1)


class Estimator(nn.Module):
    """It weighs each place by how well it shows the light, and gives their mean colour. So grey stays grey."""

    def __init__(self) -> None:
        super().__init__()
        self.opponent = nn.Conv2d(4, 4, 1, bias=False).requires_grad_(False)
        self.opponent.weight[..., 0, 0] = torch.block_diag(
            CHROMA_GAIN * (torch.eye(3) - 1 / 3) + 1 / 3, torch.ones(1, 1)
        )
        self.fine = conv_block(4, 16, 3, 2)
        self.context = nn.Sequential(
            *(conv_block(16, 24, 3, 2), conv_block(24, 32, 3, 2), conv_block(32, 32, 3, 2), conv_block(32, 16, 3)),
            nn.Upsample(scale_factor=8),
        )
        self.weigh = nn.Sequential(conv_block(16, 16), nn.Conv2d(16, 1, 1), nn.Sigmoid())
        nn.init.constant_(self.weigh.get_parameter("1.bias"), -4)  # Down here, weights can differ by large factors.

    def forward(self, planes: Tensor) -> Tensor:
        """From `network_input`'s planes to what the light's logarithms differ by from its means."""
        fine = self.fine(self.opponent(planes))
        weights = self.weigh(fine + self.context(fine))
        # OpenCV 4.5 broadcasts nothing, so each factor is repeated.
        sums = functional.adaptive_avg_pool2d(torch.cat([weights] * 4, 1) * functional.avg_pool2d(planes, 2), 1)
        return sums[:, :3] / (torch.cat([sums[:, 3:]] * 3, 1) + 1e-9)
