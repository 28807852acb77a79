"""scene-nodes people."""

import argparse
from contextlib import closing
from pathlib import Path
from typing import Any

from scene_nodes.cli.options import (
    NETWORK_OPTIONS,
    Commands,
    add_command,
    add_input,
    add_settings,
    settings_from,
)
from scene_nodes.cli.overwriting import protect_inputs
from scene_nodes.support.heap import collect_rarely, freeze_heap

RECORD_KEYS = ("frame", "stamp", "status", "reason", "obstacles", "windows_left", "timing_ms")


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "people", "Run the gated HOG detector alone. It needs no calibration.", _people)
    add_input(parser)
    parser.add_argument(
        "--jsonl", type=Path, required=True, metavar="FILE", help="A record for each frame; - is standard output."
    )
    parser.add_argument("--erase-people", action="store_true", help="Gate as if the network had missed everybody.")
    parser.add_argument(
        "--stills", action="store_true", help="The images are unrelated: find the horizon anew in each."
    )
    add_settings(parser, ("cascade", "people_budget_ms", *NETWORK_OPTIONS))


def _people(arguments: argparse.Namespace) -> None:
    collect_rarely()
    from scene_nodes.cli.progress import FaultLog, progress, usable_frames
    from scene_nodes.pipeline import Pipeline
    from scene_nodes.replay.sources import open_source
    from scene_nodes.replay.writers import JsonLines

    protect_inputs(arguments, [arguments.jsonl])
    source = open_source(arguments.input, arguments.topic)
    frames, faults = usable_frames(source, arguments.input), FaultLog()
    choices = {"stills": arguments.stills, "erase_people": arguments.erase_people}
    pipeline = Pipeline(settings_from(arguments), people_only=True, **choices)
    freeze_heap()
    with closing(JsonLines(arguments.jsonl)) as writer, progress(frames, source.length) as bar:
        for frame in bar:
            writer.write_record(record := _without_ranges(pipeline(frame).record()))
            faults.add(frame, record["status"], record["reason"])


def _without_ranges(record: dict[str, Any]) -> dict[str, Any]:
    people = [{"box": each["box"], "score": each["score"]} for each in record["obstacles"]]
    return {key: record[key] for key in RECORD_KEYS} | {"obstacles": people}
