"""The renderer's own labels in the network's place, to tell the later stages' faults from the network's."""

import math

import numpy as np

from scene_nodes.classes import CLASS_ID, OBJECT_KINDS
from scene_nodes.network import contract
from scene_nodes.network.contract import CLASS_STRIDE, OBJECT_STRIDE, NetworkMaps
from scene_nodes.network.runner import Runner

SCORE, DEPTH_SIGMA = 0.8, 0.05


class Labels(Runner):
    """For pictures that need no scaling or padding. Boxes and poles get a class, and are not found as objects."""

    name = "labels"

    def __init__(self, bias=0.0):
        """Every depth is too far by the share `bias`."""
        self._scale = 1 + bias

    def show(self, rendering, focal, random, is_spoilt):
        classes = rendering.classes[CLASS_STRIDE // 2 :: CLASS_STRIDE, CLASS_STRIDE // 2 :: CLASS_STRIDE].copy()
        shape = tuple(side // OBJECT_STRIDE for side in rendering.classes.shape)
        objects = np.zeros((contract.OBJECT_CHANNELS, *shape), np.float32)
        real_size = np.full((2, *shape), DEPTH_SIGMA, np.float32)
        if is_spoilt:
            classes[:] = CLASS_ID["wall"]
        for each in () if is_spoilt else rendering.sightings:
            if each.actor.class_name != "unknown" and each.visible > 0.3 and each.depth > 0:
                column, row = cell = (each.box.reshape(2, 2).mean(0) // OBJECT_STRIDE).astype(int)
                values = objects[:, row, column]
                values[contract.SCORE], values[contract.SIZE] = SCORE, each.actor.size
                values[contract.EDGES] = (each.box - np.tile((cell + 0.5) * OBJECT_STRIDE, 2)) * (-1, -1, 1, 1)
                values[contract.AXIS] = math.sin(2 * each.alpha), math.cos(2 * each.alpha)
                values[contract.KINDS.start + OBJECT_KINDS.index(each.actor.class_name)] = 1
                depth = each.position[2] if each.actor.class_name == "person" else each.depth
                real_size[0, row, column] = self._scale * depth / focal * random.lognormal(0, DEPTH_SIGMA)
        seen = np.zeros((len(contract.SEEN_STATES), *shape), np.float32)
        seen[contract.WORLD] = 1
        self._maps = NetworkMaps(classes, real_size, objects, seen=None if is_spoilt else seen)

    def submit(self, inputs):
        return [self._maps for _ in inputs]

    def collect(self, ticket):
        return ticket

    def close(self):
        """It holds no device."""
