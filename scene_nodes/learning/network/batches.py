"""An endless, seeded stream of training batches."""

import copy
import math
from dataclasses import replace

import numpy as np
import torch

from scene_nodes.learning.network.box_codes import codes_from_boxes
from scene_nodes.learning.network.cropping import LARGE_CROPS, SMALL_CROPS, Cropping, random_crop
from scene_nodes.learning.network.cutouts import gather_cutouts
from scene_nodes.learning.network.occlusions import seen_codes, spoilt, with_bonnet_marked, with_own_vehicle
from scene_nodes.learning.network.pasting import with_pasted
from scene_nodes.learning.network.samples import Sample, StoredSample
from scene_nodes.learning.network.sensors import vary_camera
from scene_nodes.learning.network.targets import Targets, make_targets

PASTE_CHANCE, OWN_VEHICLE_CHANCE, SPOILING_CHANCE = 0.4, 0.06, 0.07
LARGE_EVERY = 3  # steps, which take fewer crops of as many pixels in all

Batch = dict[str, torch.Tensor]  # keyed by the fields of Targets


class Batches(torch.utils.data.Dataset[Batch]):
    """A step's batch depends on the seed and the step alone, so a resumed run sees what it would have seen."""

    def __init__(self, samples: list[StoredSample], size: int, seed: int, teach_every: int = 1) -> None:
        self.samples, self._size, self._seed, self._teach_every = samples, size, seed, teach_every
        self._weights = np.array([sample.weight for sample in samples])
        self._unlabelled = np.array([sample.unlabelled for sample in samples])
        self._cutouts = gather_cutouts(samples)
        self._crops_per_sample, self._own_vehicle_chance, self._spoiling_chance = 1, OWN_VEHICLE_CHANCE, SPOILING_CHANCE

    def cheaper(self, divisor: int, crops_per_sample: int) -> "Batches":
        """Smaller batches, from fewer pictures. Reading or rendering one costs more than cropping it."""
        other = copy.copy(self)
        other._size, other._crops_per_sample, other._teach_every = self._size // divisor, crops_per_sample, 1
        return other

    def covered(self, own_vehicle_chance: float, spoiling_chance: float) -> "Batches":
        other = self.cheaper(1, 2)
        other._own_vehicle_chance, other._spoiling_chance = own_vehicle_chance, spoiling_chance
        return other

    def is_taught(self, step: int) -> bool:
        return step % self._teach_every == 0

    def chances(self, step: int) -> np.ndarray:
        """Pictures with no labels are kept for the steps that have a teacher, and drawn as often in all."""
        weights = self._weights * np.where(self._unlabelled, self._teach_every * self.is_taught(step), 1)
        return weights / weights.sum()

    def __getitem__(self, step: int) -> Batch:
        random = np.random.default_rng([self._seed, step])
        cropping = LARGE_CROPS if step % LARGE_EVERY == LARGE_EVERY - 1 else SMALL_CROPS
        count = max(self._size * math.prod(SMALL_CROPS.size) // math.prod(cropping.size), 2)
        drawn = random.choice(len(self.samples), math.ceil(count / self._crops_per_sample), p=self.chances(step))
        samples = [_with_derived_codes(self.samples[index].load()) for index in drawn] * self._crops_per_sample
        targets = [make_targets(self.crop(sample, random, cropping)) for sample in samples[:count]]
        columns = zip(Targets._fields, zip(*targets, strict=True), strict=True)
        return {name: torch.from_numpy(np.stack(column)) for name, column in columns}

    def crop(self, sample: Sample, random: np.random.Generator, cropping: Cropping) -> Sample:
        if random.random() < PASTE_CHANCE:
            sample = with_pasted(sample, self._cutouts, random)
        crop = random_crop(sample, random, cropping)
        if random.random() < self._own_vehicle_chance:
            crop = with_own_vehicle(crop, random)
        if random.random() < self._spoiling_chance:
            crop = spoilt(crop, random)
        return replace(crop, image=vary_camera(crop.image, random))


def _with_derived_codes(sample: Sample) -> Sample:
    return with_bonnet_marked(replace(sample, seen=seen_codes(sample), codes=codes_from_boxes(sample)))
