"""The training loop, which can stop at any time and go on from its last checkpoint."""

import copy
import json
import logging
import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import torch
from torch import Tensor
from tqdm import tqdm

from scene_nodes.errors import Refusal
from scene_nodes.learning.network.batches import Batch, Batches
from scene_nodes.learning.network.class_loss import ClassLoss
from scene_nodes.learning.network.depthwise import speed_up_depthwise
from scene_nodes.learning.network.devices import best_device, has_fast_bf16
from scene_nodes.learning.network.dinov2 import Dinov2
from scene_nodes.learning.network.echoing import echoed
from scene_nodes.learning.network.losses import Losses
from scene_nodes.learning.network.optimiser import make_optimiser, set_rate
from scene_nodes.learning.network.recorded_step import RecordedStep, Step, Terms
from scene_nodes.learning.network.samples import StoredSample
from scene_nodes.learning.network.trainee import Trainee
from scene_nodes.support.files import replacing

CHECKPOINT_FORMAT = 2
CHECKPOINT_STEPS, GPU_CHECKPOINT_STEPS = 100, 500
WARM_UP_STEPS = 100
ANNEALED_SHARE = 0.6
AVERAGE_EVERY, AVERAGE_DECAY = 8, 0.96
CROPS_TO_COUNT_CLASSES = 360
ECHOES, CROPS_PER_SAMPLE = 2, 4  # on a GPU

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Schedule:
    """The rate is constant until the last steps, so a run can be made longer at any time before them."""

    steps: int
    batch: int = 8
    rate: float = 1.5e-3
    seed: int = 0

    def rate_at(self, step: int) -> float:
        warming, annealing = (step + 1) / min(WARM_UP_STEPS, self.steps), (1 - step / self.steps) / ANNEALED_SHARE
        return self.rate * min(warming, 1, annealing)


def fit(trainee: Trainee, batches: Batches, schedule: Schedule, checkpoint: Path) -> Trainee:
    """Train, and return the moving average of the weights."""
    device = best_device()
    average = copy.deepcopy(trainee.to(device).to(memory_format=torch.channels_last))
    _speed_up(trainee.train(), device)
    counted = range(1 + min(CROPS_TO_COUNT_CLASSES, len(batches.samples)) // schedule.batch)
    losses = Losses(ClassLoss([codes for step in counted for codes in batches[step]["codes"].numpy()])).to(device)
    optimiser = make_optimiser(trainee, device)
    parts: dict[str, Any] = {"trainee": trainee, "average": average, "optimiser": optimiser}
    run = _identity(trainee, batches.samples, schedule)
    done, on_gpu = _resume(checkpoint, run, parts), device.type == "cuda"

    learn: Step = partial(_learn, trainee, losses, optimiser)
    learn = RecordedStep(learn) if on_gpu else learn
    steps_to_checkpoint = GPU_CHECKPOINT_STEPS if on_gpu else CHECKPOINT_STEPS
    blended, totals, counts = _paired_tensors(average, trainee), Counter[str](), Counter[str]()
    steps = range(done, schedule.steps)
    loader = _for_gpu(batches, steps, device) if on_gpu else map(batches.__getitem__, steps)
    for step, batch in enumerate(tqdm(loader, "training", schedule.steps, initial=done, disable=None), done):
        set_rate(optimiser, schedule.rate_at(step))
        trainee.teaching = on_gpu or batches.is_taught(step)
        totals.update(terms := learn(batch))
        counts.update(terms.keys())
        last = step + 1 == schedule.steps
        if step % AVERAGE_EVERY == 0 or last:
            torch._foreach_lerp_(*blended, 1 - min(AVERAGE_DECAY, step / (step + 20 * AVERAGE_EVERY)))
        if (step + 1) % steps_to_checkpoint == 0 or last:
            means = {name: round(float(total) / counts[name], 3) for name, total in totals.items()}
            log.info("step %d: %s", step + 1, json.dumps(means))
            if not all(each.isfinite().all() for each in blended[1]):
                raise Refusal(f"training diverged before step {step + 1}: lower --rate, and use another --out")
            _save(checkpoint, run, parts, step + 1)
            totals.clear()
            counts.clear()
    return average.eval()


def _learn(trainee: Trainee, losses: Losses, optimiser: torch.optim.Optimizer, batch: Batch) -> Terms:
    optimiser.zero_grad()
    terms = trainee(batch, losses)
    torch.stack(list(terms.values())).sum().backward()
    torch.nn.utils.clip_grad_norm_(trainee.parameters(), 10, foreach=True)
    optimiser.step()
    return {name: term.detach() for name, term in terms.items()}


def _for_gpu(batches: Batches, steps: range, device: torch.device) -> Iterator[Batch]:
    loader = torch.utils.data.DataLoader(
        batches.cheaper(ECHOES, CROPS_PER_SAMPLE),
        batch_size=None,
        sampler=steps,
        num_workers=max(len(os.sched_getaffinity(0)) - 1, 1),
        pin_memory=True,
        worker_init_fn=_use_one_thread,
    )
    return echoed(loader, ECHOES, device)


def _use_one_thread(_worker: int) -> None:
    cv2.setNumThreads(0)


def _speed_up(trainee: Trainee, device: torch.device) -> None:
    speed_up_depthwise(trainee)
    for module in trainee.modules():
        if isinstance(module, Dinov2) and has_fast_bf16(device):
            module.keep_matrices_in(torch.bfloat16)


def _identity(trainee: Trainee, samples: list[StoredSample], schedule: Schedule) -> dict[str, Any]:
    """What must not change between the legs of one run."""
    teacher = "none" if trainee.teacher is None else "learning" if trainee.teacher_learns else "frozen"
    fixed = {name: value for name, value in asdict(schedule).items() if name != "steps"}
    rest = {"teacher": teacher, "samples": len(samples), "device": best_device().type}
    return {**asdict(trainee.student.architecture), **fixed, **rest}


def _save(checkpoint: Path, run: dict, parts: dict, done: int) -> None:
    states = {name: part.state_dict() for name, part in parts.items()}
    with replacing(checkpoint) as partial_path:
        torch.save({"format": CHECKPOINT_FORMAT, "run": run, "done": done, **states}, partial_path)


def _resume(checkpoint: Path, run: dict, parts: dict) -> int:
    if not checkpoint.exists():
        return 0
    try:
        state = torch.load(checkpoint, map_location=best_device(), weights_only=True)
    except Exception as error:  # a damaged archive or pickle raises anything
        raise Refusal(f"{checkpoint} is damaged: delete it to start again, or use another --out") from error
    if state.get("format") != CHECKPOINT_FORMAT:
        raise Refusal(f"{checkpoint} is an earlier release's: go on with --start {checkpoint} and another --out")
    if changed := [f"{name} was {was}" for name, was in state["run"].items() if run[name] != was]:
        raise Refusal(
            f"{checkpoint} belongs to another run ({', '.join(changed)}): repeat its options, or use another --out"
        )
    for name, part in parts.items():
        part.load_state_dict(state[name])
    log.info("resuming from step %d", state["done"])
    return state["done"]


def _paired_tensors(average: Trainee, trainee: Trainee) -> tuple[list[Tensor], list[Tensor]]:
    # A shared tensor has several names, and must be blended once.
    names = {tensor: name for name, tensor in average.state_dict(keep_vars=True).items() if tensor.is_floating_point()}
    currents = trainee.state_dict()
    return [tensor.detach() for tensor in names], [currents[name] for name in names.values()]
