"""The features that a gate may use.

The integral-HOG models are least-squares fits to the dense detector's margin. Every window teaches them, not
only the few labelled people, so they learn the detector and not a background.
"""

import numpy as np

from scene_nodes.learning.gate.scored_frames import ScoredFrame
from scene_nodes.people.cells import CELL_STEP, CHANNELS
from scene_nodes.people.estimators.integral_hog import IntegralHog, integral_cells
from scene_nodes.people.estimators.scene import ClassShare, GroundPlane
from scene_nodes.people.evidence import Estimator
from scene_nodes.people.windows import WINDOW_COLUMNS, WINDOW_ROWS

# Top, left, rows and columns of cells: from 16 pixels up to the whole window, which comes first.
PARTS = (
    (0, 0, WINDOW_ROWS, WINDOW_COLUMNS),
    (1, 1, 14, 6),
    (1, 2, 14, 4),
    (1, 2, 8, 4),
    (8, 2, 7, 4),
    (1, 3, 14, 2),
    (1, 2, 4, 4),
    (11, 2, 4, 4),
    (2, 3, 2, 2),
)
RIDGE = 3e-4
LEAST_CHANCE = 0.004

SCENE_FEATURES: tuple[Estimator, ...] = (
    GroundPlane(),
    ClassShare("footing", (-0.3, 0.85, 1.3, 1.2)),
    ClassShare("upright", (0.0, 0.0, 1.0, 0.6)),
    ClassShare("people", (0.1, 0.1, 0.9, 0.9)),
)


def fit_integral_hog(scored_frames: list[ScoredFrame], random: np.random.Generator) -> list[Estimator]:
    shape = (WINDOW_ROWS, WINDOW_COLUMNS, CHANNELS)
    bias = int(np.prod(shape))
    products, moments, count = np.zeros((bias + 1, bias + 1)), np.zeros(bias + 1), 0
    for scored in scored_frames:
        # The fit matters near the threshold, where few windows are.
        chances = np.exp(1.5 * (scored.scores + 0.3)).clip(LEAST_CHANCE, 1)
        chosen, evidence = np.flatnonzero(random.random(len(chances)) < chances), scored.evidence()
        first, row_length = evidence.windows.corners[chosen].T[..., None, None]
        places = first + np.arange(WINDOW_ROWS)[:, None] * row_length + np.arange(WINDOW_COLUMNS)
        cells = integral_cells(evidence)[places] * np.float32(CELL_STEP)
        rows = np.column_stack([cells.reshape(len(chosen), bias), np.ones(len(chosen), np.float32)])
        products += rows.T @ rows
        moments += rows.T @ scored.scores[chosen]
        count += len(chosen)

    def fit(top: int, left: int, rows: int, columns: int) -> Estimator:
        used = np.append(np.arange(bias).reshape(shape)[top : top + rows, left : left + columns], bias)
        weights = np.linalg.solve(products[np.ix_(used, used)] + RIDGE * count * np.eye(len(used)), moments[used])
        return IntegralHog(top, left, weights[:-1].reshape(rows, columns, CHANNELS).round(4).tolist())

    return [fit(*part) for part in PARTS]
