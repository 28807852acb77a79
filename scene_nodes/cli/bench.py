"""scene-nodes bench."""

import argparse
import json
from functools import partial
from pathlib import Path

from scene_nodes.cli.options import Commands, add_command, add_settings, positive_int, settings_from
from scene_nodes.support.heap import collect_rarely


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "bench", "Time each stage on this device.", _bench)
    parser.add_argument("input", type=Path, nargs="?", metavar="INPUT", help="A recording. Default: the demo drive.")
    parser.add_argument("--topic", help="The camera to read from a bag that has several.")
    parser.add_argument("--frames", type=positive_int, default=300, help="How many to time. Default: 300.")
    parser.add_argument("--json", action="store_true", help="Print one JSON object in place of the table.")
    add_settings(parser)


def _bench(arguments: argparse.Namespace) -> None:
    collect_rarely()
    from scene_nodes.replay.sources import open_demo, open_source
    from scene_nodes.support.plain import plain
    from scene_nodes.tuning.speed import measure_speed

    settings = settings_from(arguments)
    open_input = partial(open_source, arguments.input, arguments.topic, settings, settings.pixel_budget)
    figures = measure_speed(open_input if arguments.input else open_demo, settings, arguments.frames)
    if arguments.json:
        print(json.dumps(plain(figures)))
        return
    print(f"{'stage':<14}{'median ms':>10}{'p99 ms':>10}")
    for stage, times in figures.pop("stages").items():
        print(f"{stage:<14}{times['median_ms']:>10.2f}{times['p99_ms']:>10.2f}")
    print()
    for name, value in figures.items():
        print(f"{name.replace('_', ' '):<20}{round(value, 1) if isinstance(value, float) else value}")
