"""Muon for the hidden filters, and AdamW for the rest."""

from functools import partial

import torch
from timm.optim import Muon, muon
from torch import nn

from scene_nodes.learning.network.devices import has_fast_bf16

WEIGHT_DECAY = 0.06
GAIN_RATE_FACTOR = 3.0  # a new block's gains start at zero, and hold the whole block back until they have grown
OUTPUT_LAYERS = ("cues.", "bins.", "classify.1.", "states.")


def make_optimiser(model: nn.Module, device: torch.device) -> torch.optim.Optimizer:
    """Its rate is zero until `set_rate` is called."""
    if not has_fast_bf16(device):
        # Muon takes no dtype, and emulating its bf16 would take many seconds a step.
        muon.zeropower_via_newtonschulz = partial(muon.zeropower_via_newtonschulz, dtype=torch.float32)
    hidden, outputs, gains_and_biases = (list[torch.Tensor]() for _ in range(3))
    for name, each in model.named_parameters():
        if each.requires_grad:
            is_output = any(layer in name for layer in OUTPUT_LAYERS)
            (gains_and_biases if each.dim() == 1 else outputs if is_output else hidden).append(each)
    groups = [
        {"params": hidden, "weight_decay": WEIGHT_DECAY, "rate_factor": 1.0},
        {"params": outputs, "use_fallback": True, "rate_factor": 1.0},
        {"params": gains_and_biases, "rate_factor": GAIN_RATE_FACTOR},
    ]
    groups = [{**group, "lr": torch.zeros((), device=device)} for group in groups]  # a graph would fix a float
    return Muon(groups, nesterov=True, normalize_spatial=False, betas=(0.9, 0.99), capturable=device.type == "cuda")


def set_rate(optimiser: torch.optim.Optimizer, rate: float) -> None:
    for group in optimiser.param_groups:
        group["lr"].fill_(rate * group["rate_factor"])
