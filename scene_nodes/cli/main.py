"""The entry point, and how it ends."""

import argparse
import logging
import os
import signal
import sys
from collections.abc import Sequence

from scene_nodes import __version__
from scene_nodes.cli import (
    adapt,
    bench,
    calibration,
    cascade,
    doctor,
    engine,
    evaluate,
    model,
    people,
    recognise,
    run,
    setup,
    train,
    upgrade,
)
from scene_nodes.errors import Refusal

REFUSED, INTERRUPTED, PIPE_CLOSED = 2, 130, 0


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="scene-nodes", description="Ranged obstacles from a vehicle's camera.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in (
        run,
        setup,
        people,
        calibration,
        model,
        engine,
        cascade,
        train,
        adapt,
        recognise,
        evaluate,
        bench,
        doctor,
        upgrade,
    ):
        module.add_commands(commands)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    logging.basicConfig(format="%(levelname)s: %(message)s")
    logging.getLogger("scene_nodes").setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that `kill` and `docker stop` close the outputs
    try:
        arguments.command(arguments)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains again as it exits
        return PIPE_CLOSED
    except (Refusal, OSError) as error:
        print(f"scene-nodes: {error}", file=sys.stderr)
        return REFUSED
    except KeyboardInterrupt:
        return INTERRUPTED
    return 0
