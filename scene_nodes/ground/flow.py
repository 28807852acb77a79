"""Follow corners of the still world from one picture to the next."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from scene_nodes.classes import CLASS_ID, FIRST_OBJECT_ID, GROUND_CLASSES
from scene_nodes.geometry.intrinsics import Intrinsics
from scene_nodes.network.contract import CLASS_STRIDE
from scene_nodes.support.columns import Columns
from scene_nodes.support.compiled import compiled

FLOW_STRIDE = CLASS_STRIDE // 2  # Pictures are compared at half the view's size.
GREY_A_CELL = CLASS_STRIDE // FLOW_STRIDE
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


def in_whole_cells(halved: np.ndarray) -> np.ndarray:
    """The picture that flow is measured in, from the view's `halved_grey`."""
    rows, columns = (side - side % GREY_A_CELL for side in halved.shape)
    return np.ascontiguousarray(halved[:rows, :columns])


@lru_cache
def grey_lens(intrinsics: Intrinsics) -> tuple[np.ndarray, np.ndarray]:
    """For a view: the matrix that takes rays to the grey picture's pixels, and its inverse."""
    grey_from_ray = np.linalg.solve(VIEW_FROM_GREY, intrinsics.matrix)
    return grey_from_ray, np.linalg.inv(grey_from_ray)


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
            top = int(max(min(expected[:, 1].min(), len(grey) - 3 * WINDOW[1]) - WINDOW[1], 0))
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
    return ends, found[:, 0].view(bool) & matched_well(first, starts, ends, errors)


@compiled
def matched_well(grey: np.ndarray, starts: np.ndarray, ends: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """On gravel a wrong place fits about as well as any other, and such matches would outvote the right ones."""
    matched, reach, (rows, columns) = np.zeros(len(starts), np.bool_), WINDOW[0] // 2, grey.shape
    for index in range(len(starts)):
        column, row = int(max(starts[index, 0], 0)), int(max(starts[index, 1], 0))
        window = grey[max(row - reach, 0) : row + reach + 1, max(column - reach, 0) : column + reach + 1]
        if window.size and reach < ends[index, 0] < columns - reach and reach < ends[index, 1] < rows - reach:
            matched[index] = errors[index, 0] < MOST_MISFIT * np.abs(window - window.mean()).mean() + NOISE_LEVELS
    return matched


@compiled
def _best_in_tiles(responses: np.ndarray, surfaces: np.ndarray) -> np.ndarray:
    """Rows of a column, a row, a surface and a response."""
    rows, columns = responses.shape
    side = max(round((rows * columns / TILES) ** 0.5), LEAST_TILE_CELLS)
    best = np.zeros((rows // side + 1, columns // side + 1, 4), np.float32)
    for down, across in np.ndindex(best.shape[:2]):
        tile, strongest = best[down, across], np.float32(0)
        for row in range(max(down * side, 3), min((down + 1) * side, rows - 3)):
            for column in range(max(across * side, 3), min((across + 1) * side, columns - 3)):
                if responses[row, column] > strongest and surfaces[row, column] != NOT_STILL:
                    strongest = responses[row, column]
                    tile[0], tile[1], tile[2], tile[3] = column, row, surfaces[row, column], strongest
    return best.reshape(-1, 4)
