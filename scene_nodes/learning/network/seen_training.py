"""Train the `seen` head alone. Spoilt pictures are few in the main run, since they teach the other heads nothing."""

import torch
from tqdm import tqdm

from scene_nodes.learning.network.batches import Batches
from scene_nodes.learning.network.depthwise import speed_up_depthwise
from scene_nodes.learning.network.devices import best_device
from scene_nodes.learning.network.loop import Schedule
from scene_nodes.learning.network.losses import SeenLoss
from scene_nodes.learning.network.model import Segmenter
from scene_nodes.learning.network.optimiser import make_optimiser, set_rate
from scene_nodes.network.contract import OWN_VEHICLE, SPOILT

OWN_VEHICLE_CHANCE, SPOILING_CHANCE = 0.15, 0.45
RATE = 4e-3
# Covers are far rarer on a vehicle than in these batches. This much is taken off their logits afterwards.
RARITIES = {OWN_VEHICLE: 0.5, SPOILT: 1.0}


def fit_seen(model: Segmenter, batches: Batches, steps: int) -> None:
    device, schedule = best_device(), Schedule(steps, rate=RATE)
    head = model.to(device).to(memory_format=torch.channels_last).eval().seen.train()
    speed_up_depthwise(head)
    loss, optimiser = SeenLoss().to(device), make_optimiser(head, device)
    covered = batches.covered(OWN_VEHICLE_CHANCE, SPOILING_CHANCE)
    for step in tqdm(range(steps), "training seen", disable=None):
        batch = covered[step]
        with torch.no_grad():
            features = model.backbone(batch["image"].to(device).permute(0, 3, 1, 2).float())
        set_rate(optimiser, schedule.rate_at(step))
        optimiser.zero_grad()
        loss(head(features.fine, features.coarse, features.deep), batch["seen"].to(device)).backward()
        optimiser.step()
    for state, rarity in RARITIES.items():
        head.get_parameter("states.bias").data[state] -= rarity
    head.eval()
