"""scene-nodes recognise train."""

import argparse
import logging
from pathlib import Path

from scene_nodes.cli.options import Commands, add_actions, add_command, need_extra, positive_int
from scene_nodes.cli.overwriting import protect_inputs

log = logging.getLogger(__name__)


def add_commands(commands: Commands) -> None:
    actions = add_actions(commands, "recognise", "Recognise your own things, such as markers, labels and logos.")
    parser = add_command(actions, "train", "Learn things from a folder of pictures for each.", _train)
    parser.add_argument(
        "input", type=Path, metavar="THINGS", help="It holds a folder for each thing, and may hold background/."
    )
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="The file for `recognise` to load.")
    parser.add_argument("--steps", type=positive_int, help="Of the classifier, for things with many pictures.")
    parser.add_argument("--seed", type=int, default=0)


def _train(arguments: argparse.Namespace) -> None:
    from scene_nodes.learning.recognition.thing_pictures import read_thing_pictures
    from scene_nodes.learning.recognition.things import STEPS, learn_things, suited_to_classifier
    from scene_nodes.recognition.things_file import write_things

    protect_inputs(arguments, [arguments.out])
    pictures = read_thing_pictures(arguments.input)
    if suited_to_classifier(*pictures):
        need_extra("train", "torch")
    things = learn_things(*pictures, arguments.steps or STEPS, abs(arguments.seed))
    write_things(things, arguments.out)
    log.info("wrote %s, which knows %s", arguments.out, ", ".join(things.names))
