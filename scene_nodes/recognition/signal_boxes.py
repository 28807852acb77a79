"""The network's proposals of traffic lights and signs."""

from typing import NamedTuple

import numpy as np

from scene_nodes.geometry.boxes import first_distinct
from scene_nodes.network.contract import OBJECT_STRIDE, SIGNAL_EDGES, SIGNAL_SCORES

LEAST_PROPOSAL_SCORE, MOST_PROPOSALS = 0.1, 12
LEAST_SIDE_PX, LEAST_HEIGHT_PX = 3.0, 7.0
SAME_SIGNAL_IOU = 0.3


class Proposals(NamedTuple):
    boxes: np.ndarray  # in the view, best first
    scores: np.ndarray  # (boxes, 2): for a light, and for a sign


def propose_signals(cells: np.ndarray, unseen: np.ndarray) -> Proposals:
    """`cells` is the network's `signals`."""
    scores = cells[SIGNAL_SCORES].reshape(2, -1)
    best = np.maximum(*scores)
    chosen = np.flatnonzero((best > LEAST_PROPOSAL_SCORE) & ~unseen.ravel())
    chosen = chosen[np.argsort(-best[chosen])]
    rows, columns = np.divmod(chosen, cells.shape[2])
    reaches = cells[SIGNAL_EDGES].reshape(4, -1).take(chosen, 1).T * (-1.0, -1.0, 1.0, 1.0)
    boxes = np.add((np.array([columns, rows, columns, rows]).T + 0.5) * OBJECT_STRIDE, reaches, order="C")
    large = np.flatnonzero((boxes[:, 2:] - boxes[:, :2] >= (LEAST_SIDE_PX, LEAST_HEIGHT_PX)).all(1))
    kept = first_distinct(boxes, large, SAME_SIGNAL_IOU, MOST_PROPOSALS)
    return Proposals(boxes[kept], scores.T[chosen[kept]].astype(float, order="C"))
