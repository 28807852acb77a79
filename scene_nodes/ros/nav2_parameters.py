"""A user's Nav2 parameters, with the cameras added and nothing taken away. It suits Humble and Jazzy alike."""

import copy
import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from scene_nodes.errors import Refusal
from scene_nodes.fusion.cloud import STOP_RING_M
from scene_nodes.fusion.settings import FusionSettings
from scene_nodes.fusion.zone import Zone
from scene_nodes.geometry.place import pairs_of

Tree = dict[str, Any]

TEMPLATE, OWN = "nav2_params.yaml", "ros__parameters"
LAYER, SOURCE, WATCHDOG = "camera_layer", "cameras", "cameras_watchdog"
STOP_ZONE, APPROACH_ZONE = "cameras_blind", "cameras_approach"
# What Nav2 takes where a file says nothing.
DEFAULT_LAYERS = {"static_layer": "StaticLayer", "obstacle_layer": "ObstacleLayer", "inflation_layer": "InflationLayer"}
DEFAULT_RADIUS, DEFAULT_SPEED, DEFAULT_BRAKING, DEFAULT_SOURCE_TIMEOUT = 0.1, 0.5, 2.5, 2.0
CIRCLE_CORNERS = 16
REACTION_SECONDS, MOST_SECONDS_FOR_NEAR = 0.8, 3.0
LONGEST_STEP_SECONDS, LONGEST_STEP_M = 0.1, 0.2  # of the projection: a corner must not step over a thing
LEAST_PADDING_M, PADDING_SHARE = 0.05, 0.03  # of the farthest corner, which an error of heading moves most
SCAN_SHARE, LONGEST_SCAN_M = 1.3, 50.0
SILENT_SECONDS = 2.0  # after which a costmap counts as stale. It is longer than any camera's period.


@dataclass(frozen=True)
class Nav2:
    parameters: Tree
    base_frame: str
    fusion: Tree  # the settings that must agree with them
    watchdog: Tree

    @property
    def monitor(self) -> Tree:
        return self.parameters["collision_monitor"][OWN]


def read_parameters(path: Path) -> Tree:
    try:
        tree = yaml.safe_load(path.read_text(encoding="utf-8"))
    except (OSError, ValueError, yaml.YAMLError) as error:
        raise Refusal(f"{path} cannot be read as Nav2 parameters: {error}") from error
    return tree if isinstance(tree, dict) else {}


def with_cameras(theirs: Tree, template: Tree, namespace: str = "", near: float = 2.0) -> Nav2:
    if not 0 < near <= LONGEST_SCAN_M:
        raise Refusal(f"near must be from 0 to {LONGEST_SCAN_M:g} metres, not {near:g}")
    # A round trip undoes YAML's anchors, by which both costmaps may share one list.
    merged, prefix = json.loads(json.dumps(theirs, default=str)), f"/{namespace.strip('/')}".rstrip("/")
    costmaps = [_section(merged, name, name) for name in ("local_costmap", "global_costmap")]
    try:
        footprint = _footprint(costmaps[0])
        smoother = merged.get("velocity_smoother", {}).get(OWN, {})
        speed = float(smoother.get("max_velocity", [DEFAULT_SPEED])[0])
        braking = abs(float(smoother.get("max_decel", [DEFAULT_BRAKING])[0]))
        zone = Zone(footprint)
        # The monitor gives a speed of distance over this time. That must be gentle enough for the brakes, and begin
        # while a thing is still in view.
        seconds = max(speed / braking + REACTION_SECONDS, min((near - zone.front) / speed, MOST_SECONDS_FOR_NEAR))
    except (ValueError, TypeError, LookupError, AttributeError, ZeroDivisionError) as error:
        needed = "local_costmap's robot_radius or footprint, and velocity_smoother's max_velocity and max_decel"
        raise Refusal(f"the Nav2 parameters need usable numbers for {needed}") from error
    if zone.inner_radius <= STOP_RING_M:
        raise Refusal("the Nav2 footprint must hold the robot's origin, where a blind camera's stop points are")
    reach = min(max(zone.front + speed * seconds, near), LONGEST_SCAN_M)
    scan_range = min(max(FusionSettings().scan_range, float(math.ceil(SCAN_SHARE * reach))), LONGEST_SCAN_M)
    for costmap in costmaps:
        _add_layer(costmap, _section(template, "local_costmap", "local_costmap")[LAYER], prefix, scan_range)

    base_frame = costmaps[0].get("robot_base_frame", "base_link")
    monitor = merged.setdefault("collision_monitor", {}).setdefault(OWN, {})
    ours = _section(template, "collision_monitor")
    defaults = {name: ours[name] for name in ("cmd_vel_in_topic", "cmd_vel_out_topic", "base_shift_correction")}
    defaults |= {"base_frame_id": base_frame, "odom_frame_id": costmaps[0].get("global_frame", "odom")}
    monitor.update(defaults | monitor)
    topics = {SOURCE: f"{prefix}/fusion/points", WATCHDOG: f"{prefix}/watchdog/points"}
    _add(monitor, "observation_sources", {name: ours[SOURCE] | {"topic": topic} for name, topic in topics.items()})
    stop = {"type": "circle", "action_type": "stop", "radius": round((STOP_RING_M + zone.inner_radius) / 2, 3)}
    approach: Tree = {"type": "polygon", "action_type": "approach", "footprint_topic": f"{prefix}/fusion/zone"}
    step = min(LONGEST_STEP_SECONDS, LONGEST_STEP_M / speed)
    approach |= {"time_before_collision": round(seconds, 2), "simulation_time_step": round(step, 3)}
    # Jazzy alone reads sources_names. On Humble, every zone takes every source.
    zones: Tree = {STOP_ZONE: stop, APPROACH_ZONE: approach}
    _add(monitor, "polygons", {name: each | {"sources_names": list(topics)} for name, each in zones.items()})
    timeout = monitor.get("source_timeout") or DEFAULT_SOURCE_TIMEOUT
    fusion: Tree = {"footprint": footprint, "stop_distance": round(reach, 2), "scan_range": scan_range}
    fusion["guard_behind"] = _has_only_cameras(costmaps[0], monitor)
    return Nav2(merged, base_frame, fusion, {"max_age": min(max(0.9 * timeout, 0.05), 60.0)})


def _section(tree: Any, *names: str) -> Tree:
    for name in (*names, OWN):
        if not isinstance(tree := tree.get(name), dict):
            raise Refusal(f"the Nav2 parameters have no section {': '.join((*names, OWN))}")
    return tree


def _footprint(costmap: Tree) -> str:
    corners = np.array(yaml.safe_load(str(costmap.get("footprint") or "[]")), float)
    padding = max(costmap.get("footprint_padding", 0), LEAST_PADDING_M, PADDING_SHARE * np.abs(corners).max(initial=0))
    if corners.size:
        corners += np.sign(corners) * padding
    else:
        angles = np.linspace(0, 2 * math.pi, CIRCLE_CORNERS, endpoint=False)
        corners = (costmap.get("robot_radius", DEFAULT_RADIUS) + padding) * pairs_of(np.exp(1j * angles))
    return json.dumps(corners.round(3).tolist())


def _add_layer(costmap: Tree, template: Tree, prefix: str, scan_range: float) -> None:
    """Before the inflation, which spreads only what earlier layers have marked."""
    names = [name for name in costmap.get("plugins", DEFAULT_LAYERS) if name != LAYER]
    # Nav2 knows the types of its default layers only while the list is its default one.
    for name in DEFAULT_LAYERS.keys() & set(names):
        costmap.setdefault(name, {}).setdefault("plugin", f"nav2_costmap_2d::{DEFAULT_LAYERS[name]}")
    inflating = ["Inflation" in costmap.get(name, {}).get("plugin", "") for name in names]
    names.insert([*inflating, True].index(True), LAYER)
    costmap["plugins"], costmap[LAYER] = names, (layer := copy.deepcopy(template))
    for source in layer["observation_sources"].split():
        layer[source] |= {"topic": prefix + layer[source]["topic"], "raytrace_max_range": scan_range}
    layer[SOURCE] |= {"obstacle_max_range": scan_range - 0.5, "expected_update_rate": SILENT_SECONDS}


def _has_only_cameras(costmap: Tree, monitor: Tree) -> bool:
    """Another sensor may see behind. And a zone of the user's would take the rear guard's points for a thing."""
    layers = [costmap.get(name, {}) for name in costmap["plugins"] if name != LAYER]
    theirs = {*monitor["observation_sources"], *monitor["polygons"]} - {SOURCE, WATCHDOG, STOP_ZONE, APPROACH_ZONE}
    return not theirs and not any(layer.get("observation_sources") or layer.get("topics") for layer in layers)


def _add(section: Tree, list_name: str, entries: Tree) -> None:
    section[list_name] = list(dict.fromkeys([*section.get(list_name, []), *entries]))
    section.update(entries)
