"""What the stages make of the network's `seen` and classes, which each test sets for itself."""

import math
from dataclasses import replace

import cv2
import numpy as np
import pytest

from scene_nodes.classes import CLASS_ID, OBJECT_KINDS
from scene_nodes.demo.drive import INTRINSICS, MOUNTING
from scene_nodes.network import contract
from scene_nodes.network.contract import OWN_VEHICLE, SPOILT, WORLD, NetworkMaps
from scene_nodes.network.runner import Runner
from scene_nodes.pipeline import Pipeline
from scene_nodes.settings import Settings
from tests.builders import is_coarse

SETTINGS = Settings(pixel_budget=1152 * 512, people_budget_ms=0.01, min_score=0.4)  # The view is the input.
WHOLE = (0, 0, 1152, 480)


class Told(Runner):
    """It sees an empty level road, and whatever it has been told of since the last frame."""

    def __init__(self):
        self._maps = self._empty_road()

    def submit(self, inputs):
        return list(inputs)

    def collect(self, ticket):
        if is_coarse(ticket):
            rows, columns = (side // 8 for side in ticket.view.canvas_size[::-1])
            nothing = np.zeros((contract.OBJECT_CHANNELS, rows, columns), np.float32)
            return NetworkMaps(np.zeros((2 * rows, 2 * columns), np.uint8), 1 + nothing[:2], nothing)
        maps, self._maps = self._maps, self._empty_road()
        return maps

    def close(self):
        """It holds nothing."""

    def state(self, state, box, chance=1.0):
        chances = chance * np.eye(3)[state] + (1 - chance) * np.eye(3)[WORLD]
        self._maps.seen[(slice(None), *cells(box, 8))] = chances[:, None, None]

    def pixels(self, name, box):
        self._maps.classes[cells(box, 4)] = CLASS_ID[name]

    def thing(self, name, box, depth):
        row, column = (box[1] + box[3]) // 16, (box[0] + box[2]) // 16
        cell, centre = self._maps.objects[:, row, column], 8 * np.array([column, row, column, row]) + 4
        cell[contract.SCORE], cell[contract.SIZE], cell[contract.KINDS][OBJECT_KINDS.index(name)] = 0.9, 0.5, 1
        cell[contract.EDGES] = np.abs(centre - box)
        self._maps.real_size[0, row, column] = depth / INTRINSICS.fy

    @staticmethod
    def _empty_road():
        classes, seen = np.full((128, 288), CLASS_ID["sky"], np.uint8), np.zeros((3, 64, 144), np.float32)
        classes[62:], seen[WORLD] = CLASS_ID["road"], 1
        objects = np.zeros((contract.OBJECT_CHANNELS, 64, 144), np.float32)
        return NetworkMaps(classes, np.full((2, 64, 144), 0.08, np.float32), objects, None, seen)


def cells(box, stride):
    x0, y0, x1, y1 = np.array(box) // stride
    return slice(y0, y1), slice(x0, x1)


def ahead(scene):
    return scene.free_space.ranges[np.abs(scene.free_space.bearings).argmin()]


@pytest.fixture
def told():
    return Told()


@pytest.fixture
def look(told, frames):
    pipeline = Pipeline(SETTINGS, told, stills=True)
    return lambda: pipeline(frames[0])


def test_only_the_lost_bearings_are_unknown(told, look):
    told.state(SPOILT, (0, 200, 400, 400))
    scene = look()
    lost = scene.free_space.bearings > math.atan((576 - 400) / INTRINSICS.fx)
    assert scene.status == "degraded" and scene.reason.startswith("covered")
    assert np.isnan(scene.free_space.ranges[lost][1:]).all() and not scene.free_space.blocked.any()
    assert (scene.free_space.ranges[~lost][2:-1] > 10).all() and np.isnan(scene.free_space.obstacle_ranges).all()


@pytest.mark.parametrize(
    ("state", "box", "status"),
    [
        (SPOILT, WHOLE, "blind"),
        (SPOILT, (0, 240, 1152, 480), "degraded"),
        (OWN_VEHICLE, (0, 240, 1152, 480), "degraded"),
        (OWN_VEHICLE, (480, 300, 680, 420), "degraded"),
        (SPOILT, (552, 320, 600, 368), "ok"),
        (SPOILT, (200, 0, 900, 200), "ok"),
        (OWN_VEHICLE, (0, 400, 1152, 480), "ok"),
    ],
    ids=["a card", "torn", "too tall for a bonnet", "a bonnet in mid-air", "a raindrop", "the sun", "a bonnet"],
)
def test_the_status_says_whether_the_ground_was_read(told, look, state, box, status):
    told.state(state, box)
    scene = look()
    assert scene.status == status
    if status != "blind":
        assert ahead(scene) > 25 if status == "ok" else math.isnan(ahead(scene))


def test_a_wall_is_ok_with_no_free_space(told, look):
    told.pixels("wall", WHOLE)
    scene = look()
    assert scene.status == "ok" and np.nanmax(scene.free_space.ranges) == 0


@pytest.mark.parametrize("known_from", ["body_mask", "the network"])
def test_a_bonnet_is_no_car_and_a_head_above_it_is_a_person(told, frames, tmp_path, known_from):
    mask = np.zeros((480, 1152), np.uint8)
    mask[400:] = 255
    cv2.imwrite(str(tmp_path / "body.png"), mask)
    told.pixels("car", (0, 384, 1152, 480))
    told.thing("car", (100, 300, 1100, 480), 2)
    told.pixels("person", (200, 372, 228, 400))
    told.thing("person", (190, 372, 240, 480), 3)
    if known_from == "the network":
        told.state(OWN_VEHICLE, (0, 400, 1152, 480))
    settings = replace(SETTINGS, body_mask=str(tmp_path / "body.png") if known_from == "body_mask" else "")
    assert [each.class_name for each in Pipeline(settings, told)(frames[0]).obstacles] == ["person"]


@pytest.mark.parametrize("name", ["unknown", "person"])
def test_a_thing_with_pixels_and_no_box_is_a_ranged_obstacle(told, look, name):
    told.pixels(name, (540, 332, 620, 372))
    (thing,) = (scene := look()).obstacles
    depth = INTRINSICS.fy * MOUNTING.height / (372 - 240)
    assert thing.class_name == name and thing.depth == pytest.approx(depth, abs=0.35) and ahead(scene) <= depth


@pytest.mark.parametrize(
    ("taken_for", "chance", "is_bonnet"), [("sidewalk", 0.05, True), ("sidewalk", 0.0, False), ("wall", 0.05, False)]
)
def test_a_suspected_bonnet_that_reads_as_pavement_does_not_end_free_space(told, frames, taken_for, chance, is_bonnet):
    told.state(OWN_VEHICLE, (0, 448, 1152, 480), chance)
    told.pixels(taken_for, (0, 400, 1152, 480))
    scene = Pipeline(replace(SETTINGS, drivable="road"), told, stills=True)(frames[0])
    assert scene.status == "ok" and (ahead(scene) > 15) == is_bonnet
    assert (scene.free_space.near > INTRINSICS.fy * MOUNTING.height / (410 - 240)) == is_bonnet


def test_a_torso_with_no_box_is_near(told, look):
    told.pixels("person", (250, 0, 900, 480))
    (torso,) = (scene := look()).obstacles
    assert torso.class_name == "person" and torso.range < 1.5 and ahead(scene) < 1.5


@pytest.mark.parametrize("taken_for", ["road", "building", "spoilt", "black"])
def test_what_grows_until_it_covers_the_picture_stays_until_the_view_is_clear(told, frames, taken_for):
    pipeline = Pipeline(SETTINGS, told)
    for number, half in enumerate((150, 200, 260)):
        told.thing("person", (576 - half, 0, 576 + half, 480), 200 / half)
        (person,) = pipeline(frames[number]).obstacles
    for frame in frames[3:16]:
        if taken_for == "spoilt":
            told.state(SPOILT, WHOLE)
        elif taken_for != "black":
            told.pixels(taken_for, WHOLE)
        scene = pipeline(replace(frame, image=0 * frame.image) if taken_for == "black" else frame)
        assert [(each.id, each.range) for each in scene.obstacles] == [(person.id, 0.1)]
        assert scene.status == "degraded" and scene.mounting and (not scene.free_space or ahead(scene) < 0.11)
    scene = pipeline(frames[16])
    assert (scene.status, scene.obstacles) == ("ok", [])
    assert pipeline(replace(frames[17], image=0 * frames[17].image)).status == "blind"


def covered(picture, region, by):
    picture = picture.copy()
    picture[region] = by
    return picture


@pytest.mark.parametrize(
    ("spoil", "status", "known_share"),
    [
        (lambda picture: cv2.GaussianBlur(picture, (0, 0), 7), "blind", 0),
        (lambda picture: covered(picture, np.s_[:, 400:], 40), "degraded", 0.32),
        (lambda picture: covered(picture, np.s_[240:], 128), "degraded", 0),
        (lambda picture: covered(picture, np.s_[260:], picture[260]), "degraded", 0),
        (lambda picture: covered(picture, np.s_[:, 1000:], 5), "ok", 1),
        (lambda picture: covered(picture, np.s_[:380], 200), "ok", 1),
    ],
    ids=["out of focus", "mostly covered", "torn", "smeared", "a dark verge", "a plain wall over a floor"],
)
def test_a_view_with_no_edges_is_lost_whatever_the_network_says(told, frames, spoil, status, known_share):
    scene = Pipeline(SETTINGS, told)(replace(frames[0], image=spoil(frames[0].image)))
    assert scene.status == status
    assert (np.isfinite(scene.free_space.ranges).mean() if scene.free_space else 0) == pytest.approx(
        known_share, abs=0.04
    )


def test_the_network_may_vouch_for_a_plain_wall(told, frames):
    told.pixels("wall", (400, 0, 1152, 480))
    scene = Pipeline(SETTINGS, told)(replace(frames[0], image=covered(frames[0].image, np.s_[:, 400:], 180)))
    assert scene.status == "ok" and ahead(scene) == 0


def test_a_bonnet_that_reflections_break_up_is_whole_and_ok(told, look):
    told.state(OWN_VEHICLE, (80, 384, 1000, 424))
    told.state(OWN_VEHICLE, (400, 424, 480, 480), chance=0.2)
    told.pixels("person", (540, 432, 680, 464))
    scene = look()
    assert scene.status == "ok" and not scene.obstacles and (scene.class_mask()[430:470, 100:980] == 255).all()


def test_a_blot_at_the_foot_of_the_view_is_no_person_but_ends_free_space(told, look):
    told.pixels("person", (500, 424, 660, 464))
    assert not (scene := look()).obstacles and ahead(scene) < 5


@pytest.mark.parametrize(("box", "status"), [((400, 280, 600, 400), "ok"), ((100, 240, 1000, 400), "degraded")])
def test_a_weak_doubt_counts_only_where_it_is_wide(told, look, box, status):
    told.state(SPOILT, box, chance=0.6)
    assert look().status == status


@pytest.mark.parametrize("guess", [0.75, 1.25])
def test_an_unknown_thing_is_ranged_by_the_ground_and_not_by_its_size(told, look, guess):
    depth = INTRINSICS.fy * MOUNTING.height / (372 - 240)
    told.thing("unknown", (540, 332, 620, 372), guess * depth)
    (thing,) = look().obstacles
    assert thing.depth == pytest.approx(depth, rel=0.05)


@pytest.mark.parametrize(("foot", "status"), [(340, "ok"), (240, "degraded")])
def test_a_plain_floor_may_lie_before_a_plain_wall_but_not_reach_the_horizon(told, frames, foot, status):
    told.pixels("wall", (400, 0, 1152, foot))
    scene = Pipeline(SETTINGS, told)(replace(frames[0], image=covered(frames[0].image, np.s_[:, 400:], 180)))
    assert scene.status == status and not ahead(scene) > INTRINSICS.fy * MOUNTING.height / (340 - 240)
