"""Load or compile every hot loop before the first frame, which must not wait for a compiler."""

from dataclasses import replace

import numpy as np

from scene_nodes.camera.view import View
from scene_nodes.geometry.boxes import iou
from scene_nodes.geometry.footprints import warm_up_footprints
from scene_nodes.geometry.intrinsics import Intrinsics
from scene_nodes.geometry.mounting import Mounting
from scene_nodes.ground.flow import FLOW_STRIDE, Corners, matched_well
from scene_nodes.ground.free_space import find_free_space
from scene_nodes.ground.plane import GroundEstimator
from scene_nodes.ground.step import UNKNOWNS, fit_step
from scene_nodes.network import contract
from scene_nodes.obstacles.decoding import decode_objects
from scene_nodes.people.detector import PeopleDetector
from scene_nodes.people.gate import Gate
from scene_nodes.people.layout import layout_of
from scene_nodes.recognition.signals import warm_up_signals

SIDE = 192


def warm_up(*gates: Gate | None) -> None:
    view = View(Intrinsics.from_focal(SIDE, SIDE, SIDE), SIDE**2, contract.SIDE_MULTIPLE, 0)
    classes, cells = np.zeros((SIDE // contract.CLASS_STRIDE,) * 2, np.uint8), (SIDE // contract.OBJECT_STRIDE,) * 2
    real_size, objects = np.ones((2, *cells), np.float32), np.zeros((contract.OBJECT_CHANNELS, *cells), np.float32)
    found = decode_objects(contract.NetworkMaps(classes, real_size, objects), np.zeros(cells, bool), view.size, 0.5)
    ground, mounting = GroundEstimator(), Mounting(1.0)
    ground.update(found, classes, view)
    find_free_space(classes, view, mounting, ["road"], [])
    Corners(grey := np.zeros((SIDE // FLOW_STRIDE,) * 2, np.uint8), classes)
    matched_well(grey, *np.zeros((2, 1, 2), np.float32), np.zeros((1, 1), np.float32))
    fit_step(np.zeros((1, 4)), np.ones(1, bool), np.eye(3), np.ones(1), np.zeros(UNKNOWNS), np.ones(UNKNOWNS))
    iou(np.zeros((1, 4)), np.zeros((1, 4)))
    warm_up_footprints()
    warm_up_signals()
    layout = layout_of(classes, view, mounting, ground.covariance())
    for gate in gates:
        PeopleDetector(gate and _held_open(gate)).detect(np.zeros((SIDE, SIDE, 3), np.uint8), layout, budget_ms=1000.0)


def _held_open(gate: Gate) -> Gate:
    """Every window reaches every stage, and then HOG."""
    return replace(gate, cascades=(tuple((estimator, -np.inf) for estimator in gate.estimators),))
