"""Follow corners of the still world from one picture to the next."""

from dataclasses import dataclass

import cv2
import numpy as np

from scene_nodes.classes import CLASS_ID, FIRST_OBJECT_ID, GROUND_CLASSES
from scene_nodes.network.contract import CLASS_STRIDE
from scene_nodes.support.columns import Columns
from scene_nodes.support.compiled import compiled

FLOW_STRIDE = CLASS_STRIDE // 2  # Pictures are compared at half the view's size.
TILES, LEAST_TILE_CELLS = 300, 3  # Each tile of the class map gives at most one corner.
MOST_ON_GROUND, MOST_STANDING = 50, 30
LEAST_RESPONSE = 2e-9  # Harris's, for a texture of about one grey level a cell
LEVELS, LEVELS_IF_LOST = 1, 3  # A coarse level reaches far, but passers-by drag it along.
WINDOW, UNTIL = (11, 11), (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03)
MOST_MISFIT, NOISE_LEVELS = 0.6, 1.0  # of a window's contrast; in grey levels
NOT_STILL, STANDING, GROUND = range(3)
_SURFACES = np.full(256, NOT_STILL, np.uint8)
_SURFACES[:FIRST_OBJECT_ID] = STANDING
_SURFACES[[CLASS_ID[name] for name in GROUND_CLASSES]] = GROUND
_SURFACES[CLASS_ID["sky"]] = NOT_STILL
VIEW_FROM_GREY = np.array([[FLOW_STRIDE, 0, 0.5], [0, FLOW_STRIDE, 0.5], [0, 0, 1]])


@dataclass
class Flow(Columns):
    before: np.ndarray  # The shape is (n, 2), in the grey picture's pixels.
    after: np.ndarray
    on_ground: np.ndarray


def grey_of(picture: np.ndarray) -> np.ndarray:
    """The picture that flow is measured in, from the view in BGR."""
    rows, columns = (side // CLASS_STRIDE * CLASS_STRIDE for side in picture.shape[:2])
    grey = cv2.cvtColor(picture[:rows, :columns], cv2.COLOR_BGR2GRAY)
    return cv2.resize(grey, (columns // FLOW_STRIDE, rows // FLOW_STRIDE), interpolation=cv2.INTER_AREA)


class Corners:
    """A grey picture, and the places in it that are worth following: none on a thing that may move."""

    def __init__(self, grey: np.ndarray, classes: np.ndarray) -> None:
        self.grey, cells = grey, cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        surfaces = cv2.LUT(classes[: len(cells), : cells.shape[1]], _SURFACES)
        # A window that straddles two surfaces moves as neither does.
        surfaces[cv2.morphologyEx(surfaces, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)) > 0] = NOT_STILL
        best = _best_in_tiles(cv2.cornerHarris(cells, 4, 3, 0.04), surfaces)
        best = best[best[:, 3] > LEAST_RESPONSE]
        self._on_ground, self._standing = (
            2 * _thinned(best[best[:, 2] == surface, :2], most)
            for surface, most in ((GROUND, MOST_ON_GROUND), (STANDING, MOST_STANDING))
        )

    def followed_into(self, grey: np.ndarray, by_ground: np.ndarray, by_turning: np.ndarray, is_lost: bool) -> Flow:
        """The homographies say where the ground and the far distance are expected to have gone."""
        flow = Flow(np.empty((0, 2), np.float32), np.empty((0, 2), np.float32), np.empty(0, bool))
        if len(self._on_ground):
            # The ground stretches as it nears, so it is compared with a picture that is already stretched.
            expected = cv2.perspectiveTransform(self._on_ground[None], by_ground)[0]
            top = int(np.clip(expected[:, 1].min() - WINDOW[1], 0, max(len(grey) - 4 * WINDOW[1], 0)))
            below, into_below, corner = (
                grey[top:],
                by_ground - np.outer((0, top, 0), by_ground[2]),
                np.array([0, top], np.float32),
            )
            stretched = cv2.warpPerspective(self.grey, into_below, below.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
            after, found = _followed(
                stretched, below, expected - corner, expected - corner, LEVELS_IF_LOST if is_lost else LEVELS
            )
            flow += Flow(self._on_ground, after + corner, np.ones(len(after), bool))[found]
        if len(self._standing):
            expected = cv2.perspectiveTransform(self._standing[None], by_turning)[0]
            after, found = _followed(self.grey, grey, self._standing, expected, LEVELS_IF_LOST)
            flow += Flow(self._standing, after, np.zeros(len(after), bool))[found]
        return flow


def _thinned(places: np.ndarray, most: int) -> np.ndarray:
    """Evenly. The strongest corners would crowd on the edges of shadows, which move with what casts them."""
    return places[np.arange(most) * len(places) // most] if len(places) > most else places


def _followed(
    first: np.ndarray, second: np.ndarray, starts: np.ndarray, guesses: np.ndarray, levels: int
) -> tuple[np.ndarray, ...]:
    flags = cv2.OPTFLOW_USE_INITIAL_FLOW
    ends, found, errors = cv2.calcOpticalFlowPyrLK(
        first, second, starts, guesses.copy(), None, None, WINDOW, levels, UNTIL, flags, 1e-6
    )
    margin = WINDOW[0] // 2
    inside = ((ends > margin) & (ends < np.subtract(first.shape[::-1], margin))).all(1)
    return ends, found[:, 0].astype(bool) & inside & matched_well(first, starts, errors)


@compiled
def matched_well(grey: np.ndarray, places: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """On gravel a wrong place fits about as well as any other, and such matches would outvote the right ones."""
    matched, reach = np.zeros(len(places), np.bool_), WINDOW[0] // 2
    for index in range(len(places)):
        column, row = int(max(places[index, 0], 0)), int(max(places[index, 1], 0))
        window = grey[max(row - reach, 0) : row + reach + 1, max(column - reach, 0) : column + reach + 1]
        if window.size:
            matched[index] = errors[index, 0] < MOST_MISFIT * np.abs(window - window.mean()).mean() + NOISE_LEVELS
    return matched


@compiled
def _best_in_tiles(responses: np.ndarray, surfaces: np.ndarray) -> np.ndarray:
    """Rows of a column, a row, a surface and a response."""
    rows, columns = responses.shape
    side = max(round((rows * columns / TILES) ** 0.5), LEAST_TILE_CELLS)
    best = np.zeros((rows // side + 1, columns // side + 1, 4), np.float32)
    for row in range(3, rows - 3):
        for column in range(3, columns - 3):
            response, tile = responses[row, column], best[row // side, column // side]
            if surfaces[row, column] != NOT_STILL and response > tile[3]:
                tile[0], tile[1], tile[2], tile[3] = column, row, surfaces[row, column], response
    return best.reshape(-1, 4)
