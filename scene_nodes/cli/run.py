"""scene-nodes run and scene-nodes demo."""

import argparse
import math
from pathlib import Path

from scene_nodes.cli.options import Commands, add_camera_info, add_command, add_input, add_settings, settings_from
from scene_nodes.cli.overwriting import protect_inputs
from scene_nodes.support.heap import collect_rarely


def add_commands(commands: Commands) -> None:
    demo = add_command(commands, "demo", "Run a rendered drive through the shipped weights.", _demo)
    demo.add_argument(
        "--out", type=Path, default=Path("demo_output"), metavar="DIR", help="Where demo.mp4 and demo.jsonl go."
    )
    add_settings(demo)
    parser = add_command(commands, "run", "Find and range the obstacles in a recording or a live camera.", _run)
    add_input(parser)
    add_camera_info(parser)
    for option, default, summary in (("start", 0.0, "Skip the frames before"), ("end", math.inf, "Stop at")):
        summary += " this many seconds from the first frame."
        parser.add_argument(
            f"--{option}", dest=f"{option}_seconds", type=float, default=default, metavar="SECONDS", help=summary
        )
    parser.add_argument(
        "--stills", action="store_true", help="The images are unrelated: no tracking or motion between them."
    )
    parser.add_argument("--jsonl", type=Path, metavar="FILE", help="A record for each frame; - is standard output.")
    parser.add_argument("--masks", type=Path, metavar="DIR", help="A PNG of Cityscapes train ids for each frame.")
    parser.add_argument("--annotated", type=Path, metavar="DIR", help="An annotated JPEG for each frame.")
    parser.add_argument("--video", type=Path, metavar="FILE", help="The annotated video.")
    parser.add_argument(
        "--bag", type=Path, metavar="DIR", help="A ROS 2 bag of the topics that the node would have published."
    )
    parser.add_argument(
        "--bag-storage",
        choices=("mcap", "sqlite3"),
        default="mcap",
        help="A stock Humble plays only sqlite3. Default: mcap.",
    )
    parser.add_argument("--show", action="store_true", help="Show the annotated frames in a window. Q closes it.")
    add_settings(parser)


def _demo(arguments: argparse.Namespace) -> None:
    from scene_nodes.cli.processing import OutputPaths, process
    from scene_nodes.replay.sources import open_demo

    outputs = OutputPaths(video=arguments.out / "demo.mp4", jsonl=arguments.out / "demo.jsonl")
    process(open_demo(), "the demo", settings_from(arguments), outputs)


def _run(arguments: argparse.Namespace) -> None:
    collect_rarely()
    from scene_nodes.cli.processing import OutputPaths, process
    from scene_nodes.replay.sources import open_source

    settings = settings_from(arguments)
    protect_inputs(arguments, (arguments.jsonl, arguments.video, arguments.bag), arguments.masks, arguments.annotated)
    source = open_source(
        arguments.input,
        arguments.topic,
        settings,
        settings.pixel_budget,
        camera_info=arguments.camera_info,
        start=arguments.start_seconds,
        end=arguments.end_seconds,
    )
    outputs = OutputPaths(arguments.video, arguments.bag, arguments.masks, arguments.jsonl, arguments.annotated)
    choices = {"stills": arguments.stills, "show": arguments.show, "bag_storage": arguments.bag_storage}
    process(source, arguments.input, settings, outputs, **choices)
