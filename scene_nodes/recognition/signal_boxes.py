"""The network's proposals of traffic lights and signs."""

from typing import NamedTuple

import numpy as np

from scene_nodes.geometry.boxes import overlap_of
from scene_nodes.network.contract import OBJECT_STRIDE, SIGNAL_EDGES, SIGNAL_SCORES
from scene_nodes.support.compiled import compiled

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
    boxes, kept = _first_boxes(np.ascontiguousarray(cells[SIGNAL_EDGES], np.float32), chosen, MOST_PROPOSALS)
    return Proposals(boxes, scores.T[kept].astype(float, order="C"))


@compiled
def _first_boxes(edges: np.ndarray, cells: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The boxes that overlap no earlier one, and their cells."""
    boxes, count = np.empty((most, 4)), 0
    for cell in cells:
        row, column = divmod(cell, edges.shape[2])
        box = boxes[count]
        for side in range(4):
            centre = ((row if side % 2 else column) + 0.5) * OBJECT_STRIDE
            box[side] = centre + edges[side, row, column] * (1 if side > 1 else -1)
        is_new = box[2] - box[0] >= LEAST_SIDE_PX and box[3] - box[1] >= LEAST_HEIGHT_PX
        for earlier in range(count):
            is_new = is_new and overlap_of(boxes[earlier], box) <= SAME_SIGNAL_IOU
        if is_new:
            cells[count] = cell
            count += 1
            if count == most:
                break
    return boxes[:count], cells[:count]
