"""scene-nodes evaluate."""

import argparse
import json
from pathlib import Path

from scene_nodes.cli.options import NETWORK_OPTIONS, Commands, add_command, add_settings, need_extra, settings_from


def add_commands(commands: Commands) -> None:
    parser = add_command(
        commands, "evaluate", "Score a model on labelled sets. The figures go to standard output as JSON.", _evaluate
    )
    parser.add_argument("data", type=Path, metavar="DATA", help="A labelled folder, or a folder of them.")
    parser.add_argument("--split", default="test", help="Default: test.")
    parser.add_argument("--out", type=Path, metavar="DIR", help="Write a report with plots and the worst frames.")
    parser.add_argument(
        "--resampled", action="store_true", help="Also measure how depth changes when an image is halved or cropped."
    )
    camera = ("focal_px", "camera_height", "camera_pitch", "white_balance")
    add_settings(parser, (*NETWORK_OPTIONS, *camera, "min_score", "cascade"))


def _evaluate(arguments: argparse.Namespace) -> None:
    from scene_nodes.learning.evaluation.sets import evaluate_sets
    from scene_nodes.learning.labelled.sets import read_examples
    from scene_nodes.support.plain import plain

    if arguments.out:
        need_extra("report", "matplotlib")
    results = evaluate_sets(
        read_examples(arguments.data, (arguments.split,)), settings_from(arguments), resampled=arguments.resampled
    )
    print(json.dumps(plain({name: result.figures() for name, result in results.items()}), indent=1))
    if arguments.out:
        from scene_nodes.learning.evaluation.report import write_report

        write_report(results, arguments.out)
