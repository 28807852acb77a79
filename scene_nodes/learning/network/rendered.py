"""Rendered streets as training samples, so that the network can read the demo's and the tests' style."""

from functools import partial

import numpy as np

from scene_nodes.classes import SIGNAL_CLASSES
from scene_nodes.demo.renderer import render
from scene_nodes.demo.street import random_street
from scene_nodes.geometry.intrinsics import Intrinsics
from scene_nodes.geometry.mounting import Mounting
from scene_nodes.learning.labelled.objects import LabelledObject
from scene_nodes.learning.network.samples import Sample, StoredSample

SHARE_OF_CROPS = 0.08
STREETS = 8000
LEAST_VISIBLE = 0.3


def rendered_samples(real: list[StoredSample], seed: int) -> list[StoredSample]:
    weight = SHARE_OF_CROPS * sum(each.weight for each in real) / STREETS
    return [StoredSample(partial(_rendered, seed, number), weight) for number in range(STREETS)]


def _rendered(seed: int, number: int) -> Sample:
    random = np.random.default_rng([seed, number])
    intrinsics = Intrinsics.from_hfov(896, 512, random.uniform(55, 100))
    height = random.uniform(0.3, 0.9) if random.random() < 0.45 else random.uniform(0.9, 1.9)
    mounting = Mounting(height, random.normal(0.02, 0.03), yaw=random.normal(0, 0.4))
    view = render(random_street(random), intrinsics, mounting)
    objects = [
        LabelledObject(
            tuple(seen.box),
            (seen.actor.class_name,) if seen.visible > LEAST_VISIBLE else (),
            nearest_z=seen.depth,
            size=seen.actor.size,
            alpha=seen.alpha,
        )
        for seen in view.sightings
    ]
    return Sample(view.image, view.classes, objects, intrinsics.fx, signals=[], boxed_kinds=SIGNAL_CLASSES)
