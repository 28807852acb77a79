"""scene-nodes cascade train."""

import argparse
import json
import logging
from pathlib import Path

from scene_nodes.cli.options import (
    NETWORK_OPTIONS,
    Commands,
    add_actions,
    add_command,
    add_input,
    add_settings,
    positive_float,
    positive_int,
    settings_from,
)
from scene_nodes.cli.overwriting import protect_inputs

log = logging.getLogger(__name__)


def add_commands(commands: Commands) -> None:
    actions = add_actions(commands, "cascade", "Make gates for HOG.")
    parser = add_command(
        actions, "train", "Train a gate by SCATAT for this machine, on labelled sets or on any recording.", _train
    )
    add_input(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="The cascade file to write.")
    aim = parser.add_mutually_exclusive_group(required=True)
    aim.add_argument(
        "--miss-cost",
        type=positive_float,
        metavar="MS",
        help="The milliseconds of computing that one lost person is worth.",
    )
    aim.add_argument(
        "--budget-ms",
        type=positive_float,
        metavar="MS",
        help="The time for gate and HOG together, on a mean training frame.",
    )
    parser.add_argument("--scene", action="store_true", help="Offer the class map and the ground plane as stages.")
    parser.add_argument("--saliency", action="store_true", help="Offer the fused saliency map and its inputs too.")
    parser.add_argument("--frames", type=positive_int, default=500, help="The most frames to train on. Default: 500.")
    parser.add_argument("--seed", type=int, default=0)
    add_settings(parser, NETWORK_OPTIONS)


def _train(arguments: argparse.Namespace) -> None:
    import numpy as np

    from scene_nodes.learning.gate.sources import read_scored_frames
    from scene_nodes.learning.gate.trainer import GateTrainer
    from scene_nodes.people.estimators import SALIENCY_ESTIMATORS, estimator_class
    from scene_nodes.people.gate import write_gate

    protect_inputs(arguments, [arguments.out])
    random = np.random.default_rng(abs(arguments.seed))
    network = settings_from(arguments) if arguments.scene else None
    offered = [estimator_class(name)() for name in SALIENCY_ESTIMATORS if arguments.saliency]
    trainer = GateTrainer(
        read_scored_frames(arguments.input, arguments.topic, arguments.frames, random, network), random, offered
    )
    if arguments.budget_ms:
        gate, report = trainer.for_budget(arguments.budget_ms)
    else:
        gate, report = trainer.for_miss_cost(arguments.miss_cost)
    write_gate(gate, arguments.out, {"miss_cost": arguments.miss_cost, "budget_ms": arguments.budget_ms, **report})
    log.info("wrote %s: %s", arguments.out, json.dumps(report))
