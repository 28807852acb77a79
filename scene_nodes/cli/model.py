"""scene-nodes model."""

import argparse
from pathlib import Path

from scene_nodes.cli.options import Commands, add_actions, add_command


def add_commands(commands: Commands) -> None:
    actions = add_actions(commands, "model", "Get a model that does not ship whole.")
    parser = add_command(actions, "get", "Download DINOv2 (88 MB), check it, and build a model with it.", _get)
    parser.add_argument("name", choices=("strong", "saliency"))
    parser.add_argument(
        "--dinov2", type=Path, metavar="DIR", help="Take DINOv2's model.safetensors from here, and download nothing."
    )


def _get(arguments: argparse.Namespace) -> None:
    from scene_nodes.network.assembly import get_strong
    from scene_nodes.saliency.network import get_saliency

    print({"strong": get_strong, "saliency": get_saliency}[arguments.name](arguments.dinov2))
