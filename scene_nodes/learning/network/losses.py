"""The losses of all the heads, each masked to what a sample knows."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from scene_nodes.classes import UNLABELLED
from scene_nodes.learning.network import heads
from scene_nodes.learning.network.batches import Batch
from scene_nodes.learning.network.class_loss import ClassLoss, set_cross_entropy
from scene_nodes.learning.network.heads import BINS, LOG_SPANS, Heads, edges_px, log_real_size
from scene_nodes.learning.network.occlusions import WORLD_OR_VEHICLE
from scene_nodes.network import contract

WEIGHTS = {
    "classes": 2.0,
    "jaccard": 1.2,
    "taught_classes": 0.8,
    "seen": 1.5,
    "score": 3.5,
    "box": 2.0,
    "kind": 0.4,
    "shape": 0.3,
    "bins": 0.2,
    "distance": 1.5,
    "signal_score": 1.8,
    "signal_box": 0.8,
}


class SeenLoss(nn.Module):
    allowed_states: Tensor

    def __init__(self) -> None:
        super().__init__()
        allowed = torch.ones(256, len(contract.SEEN_STATES))
        allowed[: len(contract.SEEN_STATES)] = torch.eye(len(contract.SEEN_STATES))
        allowed[WORLD_OR_VEHICLE, contract.SPOILT] = 0
        self.register_buffer("allowed_states", allowed)

    def forward(self, logits: Tensor, codes: Tensor) -> Tensor:
        return set_cross_entropy(logits.permute(0, 2, 3, 1).softmax(-1), self.allowed_states[codes.long()]).mean()


class Losses(nn.Module):
    def __init__(self, class_loss: ClassLoss) -> None:
        super().__init__()
        self.class_loss, self.seen_loss = class_loss, SeenLoss()

    def forward(self, outputs: Heads, batch: Batch) -> dict[str, Tensor]:
        """Each term with its weight applied."""
        cues = outputs.cues.permute(0, 2, 3, 1)
        terms = {
            **self._class_terms(outputs.class_logits.permute(0, 2, 3, 1).float(), batch),
            "seen": self.seen_loss(outputs.seen_logits, batch["seen"]),
            **_object_terms(cues, batch),
            **_distance_terms(edges_px(outputs.cues[:, contract.EDGES]), outputs.bin_logits, batch),
            **_signal_terms(cues, batch),
        }
        return {name: WEIGHTS[name] * term for name, term in terms.items()}

    def _class_terms(self, logits: Tensor, batch: Batch) -> dict[str, Tensor]:
        classes, codes = logits.softmax(-1), batch["codes"]
        terms = {"classes": self.class_loss(classes, codes), "jaccard": self.class_loss.jaccard(classes, codes)}
        if "teacher_classes" in batch:
            # The teacher may narrow a label, but never contradict it. Its map is smooth, so every other cell will do.
            taught = batch["teacher_classes"] * self.class_loss.allowed[codes[:, ::2, ::2].long()] + 1e-9
            cross_entropy = -(taught * logits[:, ::2, ::2].log_softmax(-1)).sum(-1) / taught.sum(-1)
            terms["taught_classes"] = _mean(cross_entropy, shows_world(batch).float())
        return terms


def shows_world(batch: Batch) -> Tensor:
    seen = batch["seen"]
    return (seen != UNLABELLED) & (seen != contract.OWN_VEHICLE) & (seen != contract.SPOILT)


def _object_terms(cues: Tensor, batch: Batch) -> dict[str, Tensor]:
    overlap, generalised = _overlaps(edges_px(cues[..., contract.EDGES]), batch["edges"])
    weight = batch["object_weight"]
    kinds = torch.cat([cues[..., group].softmax(-1) for group in (heads.ROAD_USER_KINDS, heads.THING_KINDS)], -1)
    shape_error = (cues[..., contract.SIZE.start : contract.AXIS.stop] - batch["shape"].nan_to_num()).abs()
    return {
        "score": _score_loss(cues[..., heads.OBJECT_SCORES], overlap, batch["centredness"], batch["score_weight"]),
        "box": _mean(1 - generalised, weight),
        "kind": _mean(set_cross_entropy(kinds, batch["kinds"]), weight),
        "shape": _mean((shape_error * batch["shape"].isfinite()).sum(-1), weight * batch["shape"][..., 0].isfinite()),
    }


def _signal_terms(cues: Tensor, batch: Batch) -> dict[str, Tensor]:
    overlap, generalised = _overlaps(edges_px(cues[..., heads.SIGNAL_EDGES]), batch["signal_edges"])
    targets = batch["signal_centredness"], batch["signal_score_weight"]
    return {
        "signal_score": _score_loss(cues[..., heads.SIGNAL_SCORES], overlap, *targets),
        "signal_box": _mean(1 - generalised, batch["signal_weight"]),
    }


def _mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / weights.sum().clamp_min(4)


def _overlaps(first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
    """IoU and generalised IoU of boxes given as distances from one point to their four edges."""

    def area(edges: Tensor) -> Tensor:
        return (edges[..., 0] + edges[..., 2]) * (edges[..., 1] + edges[..., 3])

    shared, hull = area(torch.minimum(first, second)), area(torch.maximum(first, second))
    union = area(first) + area(second) - shared
    return shared / union, shared / union - (hull - union) / hull


def _score_loss(logits: Tensor, overlap: Tensor, centredness: Tensor, weight: Tensor) -> Tensor:
    """Quality focal loss: a cell should score high only near a centre, and only if its own box is good."""
    target = centredness * (overlap.detach()[..., None] / 0.85).clamp(0.2, 1)
    cross_entropy = functional.binary_cross_entropy_with_logits(logits, target, reduction="none")
    error = cross_entropy * (logits.sigmoid() - target).square()
    return 2 * (error * weight).sum() / (centredness * weight).sum().clamp_min(8)


def _distance_terms(edges: Tensor, bin_logits: Tensor, batch: Batch) -> dict[str, Tensor]:
    truth, weight = batch["log_real_size"], batch["distance_weight"]
    log_span = truth + (edges[:, 1] + edges[:, 3]).detach().log()
    place = ((log_span - LOG_SPANS[0]) / (LOG_SPANS[1] - LOG_SPANS[0])).clamp(0, 1) * (BINS - 1)
    # The truth is split between its two bins, so that the mean of the bins is exact.
    shares = (1 - (place[..., None] - torch.arange(BINS, device=place.device)).abs()).clamp_min(0)
    cross_entropy = -(shares * bin_logits.permute(0, 2, 3, 1).log_softmax(-1)).sum(-1)
    error = (log_real_size(edges, bin_logits)[0][:, 0] - truth).abs()
    return {"bins": _mean(cross_entropy, weight), "distance": _mean(error, weight)}
