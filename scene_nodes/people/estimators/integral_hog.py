"""A linear model on the integral-HOG cells of part of a window."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scene_nodes.camera.reducing import halved_grey
from scene_nodes.people.cells import CHANNELS, cell_histograms, linear_scores, weights_in_steps
from scene_nodes.people.evidence import Evidence
from scene_nodes.people.windows import WINDOW_COLUMNS, WINDOW_ROWS


def integral_cells(evidence: Evidence) -> np.ndarray:
    halved = halved_grey(evidence.image) if evidence.halved is None else evidence.halved
    return cell_histograms(halved, evidence.windows)


@dataclass(frozen=True)
class IntegralHog:
    top: int
    left: int
    weights: list  # They are nested by row, column and channel.
    needs = (integral_cells,)

    def __post_init__(self) -> None:
        rows, columns, channels = np.shape(self.weights)
        inside = self.top in range(WINDOW_ROWS - rows + 1) and self.left in range(WINDOW_COLUMNS - columns + 1)
        if not (
            inside
            and columns % 2 == 0
            and channels == CHANNELS
            and np.isfinite(np.array(self.weights, np.float32)).all()
        ):
            raise ValueError(
                f"weights must be finite, fit in the window, and have {CHANNELS} channels and an even width"
            )

    @cached_property
    def _in_steps(self) -> tuple[np.ndarray, float]:
        return weights_in_steps(np.array(self.weights, float))

    def scores(self, evidence: Evidence, chosen: np.ndarray) -> np.ndarray:
        cells, corners = evidence.shared(integral_cells), evidence.windows.corners
        return linear_scores(cells, corners, chosen, *self._in_steps, int(self.top), int(self.left))
