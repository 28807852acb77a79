"""A few scenes of benchmarks/closed_loop. The renderer's labels stand in for the network, so no weights decide them."""

import math
from dataclasses import replace

import pytest

from benchmarks.closed_loop.__main__ import figures
from benchmarks.closed_loop.film import picture
from benchmarks.closed_loop.labels import Labels
from benchmarks.closed_loop.record import add_trip, read_trips
from benchmarks.closed_loop.scenes import GAP_M, scene_of
from benchmarks.closed_loop.senses import Cameras, Truth
from benchmarks.closed_loop.trip import Outcome, drive


@pytest.mark.parametrize(
    ("number", "kind", "bias"),
    [(11, "pole", 0), (38, "glimpsed child", 0.08), (4, "crossing person", 0), (7, "child", -0.08)],
)
def test_it_arrives_in_good_time_and_hits_nothing(number, kind, bias):
    scene, shapes, warnings = scene_of(number), set(), set()
    nav2 = scene.vehicle.nav2()

    def watch(time, *rest):
        warnings.update(each.warning for each in rest[-1].results)
        if time in (1, 2):
            shapes.add(picture(time, *rest).shape)

    ours, true = drive(scene, nav2, Cameras(scene, nav2, Labels(bias)), watch), drive(scene, nav2, Truth(scene, nav2))
    assert scene.kind == kind and not ours.hit and ours.seconds < 1.25 * true.seconds and len(shapes) == 1
    assert not any("wrong scale" in each for each in warnings)


@pytest.mark.parametrize("number", [14, 15])
def test_a_gap_that_looks_closed_at_first_is_passed(number):
    scene = scene_of(number)
    plug = replace(scene.actors[0], y=0, sides=(0.4, scene.vehicle.width + GAP_M, 1.0))

    class Misled(Cameras):
        def sense(self, time, place, motion, pitch, visible, *rest):
            super().sense(time, place, motion, pitch, visible + (plug,) * (time < 1.5), *rest)

    nav2 = scene.vehicle.nav2()
    ours = drive(scene, nav2, Misled(scene, nav2, Labels()))
    assert scene.kind == "gap" and not ours.hit and math.isfinite(ours.seconds)


def test_a_record_gives_back_its_trips_and_is_for_one_model(tmp_path):
    path, trip = tmp_path / "trips.jsonl", (scene_of(1), Outcome(metres=500, stops=1), Outcome(7.0))
    add_trip(path, "fast", *trip)
    row = figures(list(read_trips(path, "fast").values()))
    assert (row["arrived"], row["arrived, given the truth"], row["for each 10 km"]) == ("0 (0.0%)", 1, 20)
    with pytest.raises(SystemExit, match="not a record of labels"):
        read_trips(path, "labels")


def test_a_plain_road_does_not_pass_for_a_frozen_picture():
    scene = scene_of(0)
    nav2 = scene.vehicle.nav2()
    assert scene.kind == "empty" and drive(scene, nav2, Cameras(scene, nav2, Labels())).stops == 0


def test_a_vehicle_that_ignores_what_it_sees_is_scored_as_a_collision():
    class Heedless(Truth):
        def sense(self, time, place, motion, pitch, visible, real, costmap):
            super().sense(time, place, motion, pitch, visible, (), costmap)
            self.shown = real

    scene = scene_of(2)
    scene.actors, nav2 = (replace(scene.actors[0], y=0),), scene.vehicle.nav2()
    assert drive(scene, nav2, Heedless(scene, nav2)).hit == "seen"
