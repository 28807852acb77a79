"""What part of the view can be read, by the network's word and by the picture's edges."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from scene_nodes.camera.sharpness import edgeless
from scene_nodes.camera.view import View
from scene_nodes.classes import CLASS_ID
from scene_nodes.ground.flow import FLOW_STRIDE
from scene_nodes.network.contract import CLASS_STRIDE, OBJECT_STRIDE, OWN_VEHICLE, SPOILT, WORLD, NetworkMaps
from scene_nodes.obstacles.ranging import IS_GROUND
from scene_nodes.pipeline.prepare import PreparedFrame

NEAR_PERSON_AREA = 0.5 * 1.2 / 8**2  # the solid angle of a child at 8 m. A smaller blot hides nobody who is near.
BODY_SLOPE = 0.07  # A vehicle's own body lies at least this far below the horizon.
BLIND_SHARE, LEAST_GROUND_SHARE = 0.9, 0.15
VOUCHING_CHANCE, JOINING_CHANCE = 0.9, 0.1
SURELY_SPOILT, CORE_SHARE, LARGE_SHARE = 0.25, 0.7, 0.12  # a chance of the world; of a near person; of the view
WALL_ROWS = 4  # of cells, below the horizon
BONNET_TOP, BONNET_WIDTH = 0.65, 0.4  # of the view's height and width
SUSPECT_CHANCE = 0.01
LOWEST_HORIZON = 0.65  # of the view's height. A spoilt picture misleads the estimate of the pitch.


@dataclass(frozen=True)
class Sight:
    """Maps have a value for each cell of the object maps, and are None where they would be false all over."""

    body: np.ndarray | None = None
    lost: np.ndarray | None = None
    lost_share: float = 0.0  # of the view below the horizon
    is_blind: bool = False

    @property
    def fault(self) -> str:
        if self.is_blind:
            return "covered: nothing in the picture can be read"
        return "" if self.lost is None else f"covered: {self.lost_share:.0%} of the ground's view cannot be read"


def horizon_row(view: View, pitch: float) -> float:
    return min(view.intrinsics.cy - view.intrinsics.fy * np.tan(pitch), LOWEST_HORIZON * view.size[1])


def judge_sight(maps: NetworkMaps, prepared: PreparedFrame, horizon: float) -> Sight:
    """For a model with no `seen`, only the lack of edges counts."""
    view, unseen, seen = prepared.view, prepared.unseen.objects, maps.seen
    unread, body = _edgeless_cells(prepared, horizon) & ~unseen, np.zeros_like(unseen)
    focal = view.intrinsics.fy / OBJECT_STRIDE
    first_row, body_row = (max(round(horizon / OBJECT_STRIDE + slope * focal), 0) for slope in (0, BODY_SLOPE))
    if seen is not None:
        if unread.any() and _is_a_wall(seen[WORLD], maps.classes, unread, first_row):
            unread[:] = False
        if (doubted := (seen[WORLD] < 0.5) & ~unseen).any():
            body = _own_body(seen, unseen, view, body_row)
            unread |= _surely_spoilt(doubted & ~body, seen[WORLD], focal)
        body |= _paved_bonnet(seen[OWN_VEHICLE], maps.classes, body | unseen, view)
        unread &= ~body
    if not unread.any():
        return Sight(body if body.any() else None)
    is_blind = np.count_nonzero(unread) >= BLIND_SHARE * np.count_nonzero(~unseen & ~body)
    # Glare in the sky hides nothing that stands on the ground.
    unread[:first_row] = False
    lost = _parts(unread, lambda parts: parts[:, cv2.CC_STAT_AREA] >= NEAR_PERSON_AREA * focal**2)
    share = float(lost.sum() / (~unseen & ~body)[first_row:].sum().clip(1))
    return Sight(body if body.any() else None, lost if share else None, share, bool(is_blind))


def in_class_cells(cells: np.ndarray) -> np.ndarray:
    return cells.repeat(OBJECT_STRIDE // CLASS_STRIDE, 0).repeat(OBJECT_STRIDE // CLASS_STRIDE, 1)


def shows_a_street(classes: np.ndarray, view: View, horizon: float) -> bool:
    """Whether the middle of the view has ground below the horizon and none above it, as a coat does not."""
    columns, rows = (side // CLASS_STRIDE for side in view.size)
    middle, row = IS_GROUND[classes[:rows, 2 * columns // 5 : 3 * columns // 5]], max(int(horizon) // CLASS_STRIDE, 0)
    above = middle[: int(0.7 * row)]
    return bool(middle[row:].mean() > LEAST_GROUND_SHARE and above.sum() <= LEAST_GROUND_SHARE * above.size)


def _own_body(seen: np.ndarray, unseen: np.ndarray, view: View, first_row: int) -> np.ndarray:
    """Reflections break a bonnet into patches, so weaker cells may join them to the border."""
    maybe = (seen[OWN_VEHICLE] > np.maximum(seen[SPOILT], JOINING_CHANCE)) & ~unseen
    maybe[:first_row] = False
    body = _parts(maybe | unseen, lambda parts: _reach_a_border(parts, view)) & maybe & (seen[WORLD] < 0.5)
    # No ground shows under a bonnet, though it may under a mirror.
    low = round(BONNET_TOP * view.size[1] / OBJECT_STRIDE)
    if body[low:].any(0).sum() > BONNET_WIDTH * view.size[0] / OBJECT_STRIDE:
        body[low:] = np.logical_or.accumulate(body[low:]) & ~unseen[low:]
    return body


def _paved_bonnet(chances: np.ndarray, classes: np.ndarray, hidden: np.ndarray, view: View) -> np.ndarray:
    """A bonnet that the network only suspects reads as pavement before the road, and would end free space.

    It may cover nothing but ground, so it hides no obstacle.
    """
    low, step = round(BONNET_TOP * view.size[1] / OBJECT_STRIDE), OBJECT_STRIDE // CLASS_STRIDE
    bonnet, chances, hidden = np.zeros_like(hidden), chances[low:], hidden[low:]
    if not (suspected := np.where(hidden, 0, chances).max(0, initial=0) > SUSPECT_CHANCE).any():
        return bonnet
    cells = classes[step * low :, ::step].reshape(len(hidden), step, -1)
    is_paved = (cells == CLASS_ID["sidewalk"]).any(1)
    may_be_body = hidden | (IS_GROUND[cells].all(1) & (is_paved | (chances > JOINING_CHANCE)))
    from_below = np.logical_and.accumulate(may_be_body[::-1])[::-1]
    beyond = cells[(len(cells) - 1 - from_below.sum(0)).clip(0), 0, np.arange(cells.shape[2])]
    bonnet[low:] = from_below & ~hidden & (suspected & (from_below & is_paved).any(0) & (beyond == CLASS_ID["road"]))
    return bonnet


def _surely_spoilt(doubted: np.ndarray, world: np.ndarray, focal: float) -> np.ndarray:
    """A hard shadow or a shiny floor raises a little doubt. A part counts if it has a sure core, or is large."""
    count, parts, statistics, _ = cv2.connectedComponentsWithStats(doubted.view(np.uint8))
    has_core = np.bincount(parts[world < SURELY_SPOILT], minlength=count) >= CORE_SHARE * NEAR_PERSON_AREA * focal**2
    return (has_core | (statistics[:, cv2.CC_STAT_AREA] > LARGE_SHARE * doubted.size))[parts] & doubted


def _is_a_wall(world: np.ndarray, classes: np.ndarray, plain: np.ndarray, horizon: int) -> bool:
    """A plain wall has no edges either. The network may vouch for one, since the ground then ends at it."""
    level = np.zeros_like(plain)
    level[horizon : horizon + WALL_ROWS] = plain[horizon : horizon + WALL_ROWS]
    is_ground = IS_GROUND[classes[in_class_cells(level)]]
    return bool(world[plain].mean() > VOUCHING_CHANCE and is_ground.sum() < (1 - VOUCHING_CHANCE) * is_ground.size)


def _edgeless_cells(prepared: PreparedFrame, horizon: float) -> np.ndarray:
    focal, step = prepared.view.intrinsics.fy / FLOW_STRIDE, OBJECT_STRIDE // FLOW_STRIDE
    columns, row = edgeless(prepared.grey, prepared.unseen.clear_of_both, focal, horizon / FLOW_STRIDE)
    cells = np.zeros_like(prepared.unseen.objects)
    cells[row // step :] = columns[(step * np.arange(cells.shape[1])).clip(0, len(columns) - 1)]
    return cells


def _parts(cells: np.ndarray, wanted: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """The connected parts that are `wanted`, by their rows of OpenCV's statistics."""
    _, parts, statistics, _ = cv2.connectedComponentsWithStats(cells.view(np.uint8))
    return wanted(statistics)[parts] & cells


def _reach_a_border(parts: np.ndarray, view: View) -> np.ndarray:
    """A bonnet, a mirror or a bumper comes into view from below or from a side."""
    far_corners = (parts[:, :2] + parts[:, 2:4] + 1) * OBJECT_STRIDE
    return (parts[:, 0] == 0) | (far_corners >= view.size).any(1)
