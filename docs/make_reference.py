"""Write docs/reference.md from the declarations in the code. A test checks that it is current."""

from pathlib import Path

from scene_nodes.fusion.settings import FusionSettings
from scene_nodes.messages.fusion import fusion_topics
from scene_nodes.messages.perception import perception_topics
from scene_nodes.network.gpu.engine_profile import EngineProfile
from scene_nodes.ros.launch_plan import ARGUMENTS
from scene_nodes.ros.settings import (
    CAMERA_SETTINGS,
    NodeSettings,
    PerceptionSettings,
    PlaybackSettings,
    WatchdogSettings,
)
from scene_nodes.settings import Declared, Settings, VehicleFrame

PAGE = Path(__file__).with_name("reference.md")
PERCEPTION_TOPICS = {
    "obstacles": "The status and the obstacles, in the optical frame. Sent for every frame, and at 10 Hz while blind.",
    "free_space": "How far the ground is clear along each bearing. Empty unless the status is `ok`.",
    "detections": "Boxes in pixels. Never an empty list unless the status is `ok`.",
    "detections_3d": "Boxes in metres, with covariances. Likewise.",
    "signals": "[Lights and signs](signals.md), with a `class_id` such as `light/red` or `sign/stop`. Likewise.",
    "markers": "Boxes, labels, velocity arrows, free space and a status banner, in `base_frame`.",
    "segmentation": "`mono8` Cityscapes train ids at the input's size; 255 where nothing was seen.",
    "depth": "`32FC1` metres along the optical axis, on objects only; NaN elsewhere.",
    "annotated": "The picture with what was found.",
}
FUSION_TOPICS = {
    "points": "For a collision monitor: the grid's marks, the paths of what moves, and a blind camera's stop points.",
    "scan": "For a costmap: finite marks, +Inf clears, NaN is unknown.",
    "clearing": "For the same costmap layer, with `marking` off: how far each beam that has no mark may be cleared.",
    "grid": "The evidence grid, in 0.1 m cells: -1 is unknown, 0 free, 100 sure, and 50 to 99 a glimpse.",
    "zone": "For a collision monitor's `approach`: `footprint`, and 0.15 m ahead. Sent only if that is given.",
    "obstacles": "Every camera's obstacles in `base_frame`. `range` is from that frame's origin.",
    "objects": "For Autoware's tracker. Off where its messages are not installed.",
    "markers": "As `perception`'s, for all cameras.",
}


def table(heading: tuple[str, ...], rows: list[tuple[str, ...]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in (heading, ("---",) * len(heading), *rows))


def settings_table(*groups: type[Declared]) -> str:
    rows = []
    for name, default, declared in (each for group in groups for each in group.declarations()):
        values = "{:.10g} to {:.10g}".format(*declared.limits) if declared.limits else ", ".join(declared.choices)
        shown = "" if default in (None, "") else f"`{str(default).lower()}`"
        rows.append((f"`{name}`" + " (live)" * declared.live, shown, values or declared.kind.__name__, declared.help))
    return table(("name", "default", "values", "meaning"), rows)


def topics_table(topics: dict, meanings: dict[str, str]) -> str:
    rows = [(f"`~/{name}`", kind.replace("/msg", ""), meanings[name]) for name, (kind, _) in topics.items()]
    return table(("topic out", "type", "meaning"), rows)


def launch_table() -> str:
    settings = {name for name, _, _ in Settings.declarations()}
    names = dict.fromkeys(name for arguments in ARGUMENTS.values() for name in arguments if name not in settings)
    rows = []
    for name in names:
        kinds = {kind: arguments[name] for kind, arguments in ARGUMENTS.items() if name in arguments}
        defaults = " or ".join(dict.fromkeys(f"`{default}`" for default, _ in kinds.values() if default))
        rows.append((f"`{name}`", ", ".join(kinds), defaults, next(iter(kinds.values()))[1]))
    return table(("argument", "launch files", "default", "meaning"), rows)


def reference() -> str:
    return f"""# Nodes and settings

`python docs/make_reference.py` writes this page from the code. A setting marked *live* can change while a node runs.

## Pipeline settings

Each is a parameter of `perception`, a launch argument, an option of `scene-nodes run` (`--min-score`) and a field
of `Settings`.

{settings_table(Settings)}
## perception

It reads `image` (Image, CompressedImage or [video](recordings.md#h264-and-h265))
and the `camera_info` beside it, and `/tf`, `/tf_static` and `odom` where
they exist. It follows the camera's reliability, works on the newest frame and counts the rest as dropped in
`/diagnostics`. Outputs carry the image's stamp and [optical frame](cameras.md#frames), are reliable, take QoS
overrides, and are built only for a subscriber. [Records](records.md) defines the fields.

{topics_table(perception_topics(VehicleFrame()), PERCEPTION_TOPICS)}
It takes the pipeline settings and those below. With several cameras, `NAME.` before any of
{", ".join(f"`{name}`" for name in CAMERA_SETTINGS)}
sets it for one camera.

{settings_table(PerceptionSettings, NodeSettings)}
## fusion

It reads each source's `obstacles` and `free_space`, and TF and `odom`. It publishes when a camera reports, and at
20 Hz while any camera is not `ok`. The service `~/forget` (std_srvs/Trigger) drops the marks that no camera sees now.

{topics_table(fusion_topics(VehicleFrame()), FUSION_TOPICS)}
{settings_table(FusionSettings, NodeSettings)}
## watchdog

It reads `fusion/points`, and publishes `~/points` at 20 Hz: empty while that is fresh, and stop points all round when
it is silent or late. Silence is 2.5 of its own periods, from 0.5 to 1.5 s.

{settings_table(WatchdogSettings, NodeSettings)}
## playback

It publishes `image`, `camera_info`, `odom`, `/tf_static` and `/clock`, and exits at the end.

{settings_table(PlaybackSettings)}
## Launch files

`vehicle.launch.py`, `nav2.launch.py`, `replay.launch.py` and `demo.launch.py` take the pipeline settings and these.

{launch_table()}
## Engine profiles

YAML files with `format: 1`, such as those in `engines/`.

{settings_table(EngineProfile)}"""


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
