import copy

import numpy as np
import pytest
import yaml

from benchmarks.closed_loop.nav2 import ObstacleLayer, monitored
from benchmarks.closed_loop.vehicles import CAR
from scene_nodes.errors import Refusal
from scene_nodes.fusion.report import Report
from scene_nodes.geometry.mounting import Mounting
from scene_nodes.geometry.place import Place, pairs_of
from scene_nodes.messages.fusion import point_cloud
from scene_nodes.ros.launch_plan import ARGUMENTS, plan, plan_nav2
from scene_nodes.ros.nav2_parameters import OWN, read_parameters, with_cameras
from scene_nodes.scene import Status
from tests.builders import ROOT
from tests.fusion.world import FRONT, NEAR, Rover, Thing

TEMPLATE = read_parameters(ROOT / "launch" / "nav2_params.yaml")
THEIRS = """
local_costmap:
  local_costmap:
    ros__parameters:
      robot_base_frame: chassis
      footprint: "[[0.3, 0.25], [0.3, -0.25], [-0.3, -0.25], [-0.3, 0.25]]"
      plugins: &layers [lidar, spread]
      lidar: {plugin: "nav2_costmap_2d::VoxelLayer", observation_sources: scan}
      spread: {plugin: "nav2_costmap_2d::InflationLayer"}
global_costmap:
  global_costmap:
    ros__parameters: {robot_radius: 0.4}
velocity_smoother:
  ros__parameters: {max_velocity: [1.0, 0.0, 1.0], max_decel: [-2.0, 0.0, -3.0]}
"""
THEIR_MONITOR = """
collision_monitor:
  ros__parameters:
    cmd_vel_out_topic: wheels
    source_timeout: 1.0
    polygons: [bumper]
    bumper: {type: circle, radius: 0.3, action_type: stop}
    observation_sources: [scan]
    scan: {type: scan}
"""
NAV2 = with_cameras(yaml.safe_load(THEIRS), TEMPLATE, near=NEAR)


def costmap_of(nav2, name):
    return nav2.parameters[name][name][OWN]


def share(rover, speed, yaw_rate=0.0):
    return monitored(NAV2.monitor, speed, yaw_rate, rover.message("points"), rover.message("zone"))


@pytest.mark.parametrize(
    ("point", "speed", "yaw_rate", "thirteenths"),
    [
        (2.3, 1, 0, 13),
        (1.23, 1, 0, 7),
        (0.56, 1, 0, 0),
        (0.56, -0.3, 0, 13),
        (0.45 + 0.1j, -0.3, 0, 0),
        (0.9 + 0.6j, 1, 1, 6),
        (0.9 + 0.6j, 1, -1, 13),
        (0.43j, 0, 1, 7),
    ],
)
def test_the_model_passes_what_the_real_monitors_of_jazzy_and_humble_passed(point, speed, yaw_rate, thirteenths):
    cloud, zone = point_cloud({}, pairs_of(point), 0), Rover(**NAV2.fusion).step().message("zone")
    assert monitored(NAV2.monitor, speed, yaw_rate, cloud, zone) == pytest.approx(thirteenths / 13)


def test_the_model_cuts_a_beam_at_the_maps_edge_before_it_draws_the_line_as_nav2_does():
    layer = ObstacleLayer(costmap_of(NAV2, "local_costmap")["camera_layer"], -0.1 - 0.1j, 5, 5, 1.0)
    layer.lethal[:] = 1
    scan = {"angle_min": 0.4, "angle_increment": 1, "range_min": 0, "range_max": 10, "ranges": np.array([np.inf])}
    layer.update({"scan": scan, "clearing": scan}, Place())
    assert np.argwhere(layer.lethal == 0).tolist() == [[0, 0], [1, 1], [1, 2], [2, 3], [2, 4]]


def test_the_users_own_layers_sources_and_zones_stay():
    theirs = yaml.safe_load(THEIRS + THEIR_MONITOR)
    before, nav2 = copy.deepcopy(theirs), with_cameras(theirs, TEMPLATE, "/rover")
    assert theirs == before
    local, whole, monitor = costmap_of(nav2, "local_costmap"), costmap_of(nav2, "global_costmap"), nav2.monitor
    assert local["plugins"] == ["lidar", "camera_layer", "spread"] and local["lidar"]["observation_sources"] == "scan"
    assert whole["plugins"] == ["static_layer", "obstacle_layer", "camera_layer", "inflation_layer"]
    assert whole["static_layer"]["plugin"] == "nav2_costmap_2d::StaticLayer"
    assert monitor["polygons"][0] == "bumper" and monitor["observation_sources"][0] == "scan"
    assert (monitor["cmd_vel_out_topic"], monitor["base_frame_id"]) == ("wheels", "chassis")
    assert local["camera_layer"]["cameras"]["topic"] == "/rover/fusion/scan"
    assert monitor["cameras_watchdog"]["topic"] == "/rover/watchdog/points" and nav2.watchdog["max_age"] < 1
    assert with_cameras(nav2.parameters, TEMPLATE, "rover") == nav2


def test_no_height_limit_drops_the_scan_on_a_hill():
    layer = costmap_of(NAV2, "local_costmap")["camera_layer"]
    for each in (layer, *(layer[name] for name in layer["observation_sources"].split())):
        assert each["min_obstacle_height"] < -50 < 50 < each["max_obstacle_height"]


def test_the_look_ahead_follows_the_speed_the_brakes_and_near():
    def seconds(speed, near):
        theirs = yaml.safe_load(THEIRS)
        theirs["velocity_smoother"][OWN]["max_velocity"][0] = speed
        nav2 = with_cameras(theirs, TEMPLATE, near=near)
        assert nav2.fusion["scan_range"] > nav2.fusion["stop_distance"] >= near
        return nav2.monitor["cameras_approach"]["time_before_collision"]

    assert [seconds(1.0, 1.0), seconds(6.0, 1.0), seconds(1.0, 2.85)] == [1.3, 3.8, 2.5]


@pytest.mark.parametrize("wall", [Thing(5.5, 3.0), Thing(4.1, 0.2)], ids=["wall", "pole"])
def test_the_robot_slows_stops_short_and_can_turn_or_back_away(wall):
    rover, speeds = Rover(**NAV2.fusion).step(wall), []
    for _ in range(90):
        speeds.append(share(rover, 1.0))
        rover.step(wall, speed=speeds[-1])
    assert speeds[0] == 1 and speeds[-1] == 0 and np.diff(speeds).min() > -0.2
    assert 0.15 < 4 - rover.place.at.real - 0.3 < 0.4
    assert share(rover, -0.3) == share(rover, 0, 1.0) == 1


@pytest.mark.parametrize("speed", [0.1, 0.26, 0.4])
@pytest.mark.parametrize(
    "thing", [Thing(3.2, 3.0), Thing(2.2, 1.0), Thing(2.2, 1.0, 1)], ids=["wall", "box", "tracked"]
)
def test_a_slow_robot_does_not_push_a_thing_along_with_the_edge_of_its_view(thing, speed):
    rover = Rover(**NAV2.fusion).step(thing, count=3).step(thing, speed=speed, count=round(7 / speed))
    assert rover.gap_to(1.7) < 0.08


def test_a_mark_inside_the_zone_blocks_only_the_way_towards_it():
    rover = Rover(**NAV2.fusion).step(Thing(3.1), speed=1.0, count=27)
    assert share(rover, 0.3) == 0 and share(rover, -0.3) == 1


def test_only_a_robot_with_no_other_sensor_is_kept_from_backing_blindly():
    no_lidar = THEIRS.replace(", observation_sources: scan", "")
    texts = (no_lidar, THEIRS, no_lidar + THEIR_MONITOR)
    guarded = [with_cameras(yaml.safe_load(each), TEMPLATE).fusion["guard_behind"] for each in texts]
    assert guarded == [True, False, False]


@pytest.mark.parametrize("shape", [{}, {"footprint": "", "robot_radius": 0.22}], ids=["oblong", "round"])
def test_the_robot_backs_as_far_as_it_came_and_can_then_turn_or_drive_on(shape):
    theirs = yaml.safe_load(THEIRS)
    theirs["local_costmap"]["local_costmap"][OWN] |= shape
    rover = Rover(**with_cameras(theirs, TEMPLATE).fusion | {"guard_behind": True}).step()
    assert share(rover, -0.3) == 0
    rover.step(speed=1.0, count=12)
    rover.time += 60
    assert share(rover.step(), -0.3) == 1
    for _ in range(100):
        rover.step(speed=-0.3 * share(rover, -0.3))
    assert 0 <= rover.place.at.real < 0.3 and share(rover, -0.3) == 0
    assert share(rover, 1.0) == share(rover, 0.5, 0.5) == share(rover, 0, 1.0) == share(rover, 0, -1.0) == 1


def test_a_car_that_set_off_on_a_curve_may_back_along_it():
    nav2 = CAR.nav2()
    rover = Rover(cameras={"front": CAR.mounting}, **nav2.fusion).step().step(speed=1.0, yaw_rate=0.19, count=10)
    assert monitored(nav2.monitor, -0.35, 0, rover.message("points"), rover.message("zone")) == 1


def test_a_rear_camera_lets_the_robot_back_at_once():
    cameras = {"front": FRONT, "rear": Mounting(1.5, yaw=np.pi)}
    assert share(Rover(cameras=cameras, **NAV2.fusion | {"guard_behind": True}).step(), -0.3) == 1
    with pytest.raises(Refusal, match="needs the vehicle's footprint"):
        Rover(guard_behind=True)


def test_a_blind_camera_blocks_every_command_even_before_the_zone_is_heard():
    rover = Rover(**NAV2.fusion).step().step(spoil=lambda _: Report(Status.BLIND, "black"))
    assert share(rover, 1.0) == share(rover, -0.3) == share(rover, 0, 1.0) == 0
    assert monitored(NAV2.monitor, -0.3, 0.0, rover.message("points")) == 0


def test_a_glimpse_that_fades_beside_the_view_leaves_the_costmap_too():
    rover, counts = Rover(), []
    layer = ObstacleLayer(costmap_of(NAV2, "local_costmap")["camera_layer"], -5 - 5j, 200, 200, 0.05)
    for things in [[Thing(2 - 1.5j)]] + [[]] * 20:
        rover.step(*things, yaw_rate=0.0 if things else 1.5)
        layer.update({name: rover.message(name) for name in ("scan", "clearing")}, rover.place)
        counts.append(layer.lethal.sum())
    assert counts[0] > 0 and counts[-1] == 0


@pytest.mark.parametrize("ahead", [3, 7])
def test_a_walker_leaves_no_cells_between_the_beams_of_a_robot_that_stands(ahead):
    rover, walker, counts = Rover(), Thing(ahead - 2j, 0.4, 1, velocity=1.2j), []
    layer = ObstacleLayer(costmap_of(NAV2, "local_costmap")["camera_layer"], -10 - 10j, 400, 400, 0.05)
    for things in [[walker]] * 20 + [[]] * 18:
        rover.step(*things, count=2)  # A local costmap is updated five times a second.
        layer.update({name: rover.message(name) for name in ("scan", "clearing")}, rover.place)
        counts.append(layer.lethal.sum())
    assert counts[19] > 0 and counts[-1] == 0


def planned(folder, text, **given):
    (path := folder / "nav2.yaml").write_text(text)
    arguments = {name: default for name, (default, _) in ARGUMENTS["nav2"].items()} | {"nav2_params": str(path)} | given
    return {node.executable: node for node in plan("nav2", arguments, plan_nav2(arguments, ROOT / "launch"))}


def test_the_nodes_take_the_robots_frame_and_footprint_and_are_started_again(tmp_path):
    nodes = planned(tmp_path, THEIRS)
    assert list(nodes) == ["perception", "fusion", "watchdog"]
    assert all(node.respawn and node.parameters["base_frame"] == "chassis" for node in nodes.values())
    assert nodes["fusion"].parameters["footprint"].startswith("[[0.35, 0.3], ")


@pytest.mark.parametrize(
    ("text", "given", "cause"),
    [
        (THEIRS, {"nav2_params": ""}, "give nav2_params:="),
        (THEIRS, {"nav2_params": "nowhere.yaml"}, "cannot be read"),
        (THEIRS, {"near": "-1"}, "near must be"),
        ("amcl: {}", {}, "no section local_costmap"),
        (THEIRS.replace("[1.0, 0.0, 1.0]", "[0.0]"), {}, "max_velocity"),
        (THEIRS.replace("[-0.3, -0.25], [-0.3, 0.25]", "[0.3, 0]"), {}, "three or more corners"),
        (THEIRS.replace("[-0.3,", "[0.1,"), {}, "must hold the robot's origin"),
    ],
)
def test_unusable_parameters_are_refused_before_anything_starts(tmp_path, text, given, cause):
    with pytest.raises(Refusal, match=cause):
        planned(tmp_path, text, **given)
