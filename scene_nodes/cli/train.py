"""scene-nodes train."""

import argparse
from pathlib import Path

from scene_nodes.cli.options import Commands, add_command, need_extra, positive_float, positive_int
from scene_nodes.cli.overwriting import protect_inputs


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "train", "Train the network and export it. The same command again resumes.", _train)
    parser.add_argument(
        "data", type=Path, nargs="+", metavar="DATA", help="A labelled folder, a folder of them, or a pack."
    )
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="For model.onnx, model.safetensors and the checkpoint."
    )
    parser.add_argument(
        "--start",
        default="shipped",
        metavar="FROM",
        help="shipped (the default), imagenet, random, or a .safetensors file.",
    )
    parser.add_argument("--steps", type=positive_int, default=2000, help="Default: 2000.")
    parser.add_argument("--batch", type=positive_int, default=8, help="Default: 8.")
    parser.add_argument(
        "--rate", type=positive_float, help="The peak learning rate. Default: 3e-4 to fine-tune, 1.5e-3 otherwise."
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--teachers",
        type=Path,
        metavar="CACHE",
        help="Let DETR fill in missing boxes, cached in this folder. It implies --strong.",
    )
    parser.add_argument(
        "--strong", action="store_true", help="Train `strong` beside the model, and let it fill in missing labels."
    )
    parser.add_argument(
        "--teach-every",
        type=positive_int,
        default=1,
        metavar="N",
        help="On a CPU, run the teacher in one step of N, so that the model takes more steps in the time. Default: 1.",
    )
    parser.add_argument(
        "--seen-steps", type=positive_int, metavar="N", help="Then train `seen` alone for N steps, on spoilt pictures."
    )
    parser.add_argument("--dinov2", type=Path, metavar="DIR", help="Take DINOv2's weights from here, not the Hub.")
    parser.add_argument("--without", action="append", default=[], metavar="SET", help="Leave out a set, or SET:SPLIT.")
    parser.add_argument(
        "--pack",
        action="store_true",
        help="Do not train: write the samples to DIR/pack.zip, to train on another machine.",
    )
    parser.add_argument(
        "--slim", action="store_true", help="Cut a third of the network's work. It then needs a long run to recover."
    )
    design = parser.add_argument_group("design, when starting from imagenet or random")
    design.add_argument("--encoder", choices=("mobilenet_v4", "drn_d_22"), default="mobilenet_v4")
    design.add_argument("--branches", type=int, choices=(1, 2), default=2)
    design.add_argument("--separate-weights", action="store_true", help="Give each branch weights of its own.")


def _train(arguments: argparse.Namespace) -> None:
    need_extra("train", "torch", "timm", "onnx", "safetensors")
    from scene_nodes.learning import recipe
    from scene_nodes.learning.network.batches import Batches
    from scene_nodes.learning.network.finishing import write_models
    from scene_nodes.learning.network.loop import Schedule, fit
    from scene_nodes.learning.network.model import Architecture
    from scene_nodes.learning.network.pack import write_pack
    from scene_nodes.learning.network.seen_training import fit_seen

    outputs = ["pack.zip"] if arguments.pack else ["model.safetensors", "strong.safetensors", "checkpoint.pt"]
    protect_inputs(arguments, [arguments.out / name for name in outputs])
    samples, seed = recipe.gather_samples(arguments.data, arguments.without, arguments.teachers), abs(arguments.seed)
    if arguments.pack:
        write_pack(samples, arguments.out / "pack.zip")
        return
    trainee = recipe.starting_trainee(
        arguments.start,
        Architecture(arguments.encoder, arguments.branches, not arguments.separate_weights, slim=arguments.slim),
        seed,
        with_strong=bool(arguments.strong or arguments.teachers),
        dinov2_folder=arguments.dinov2,
    )
    rate = arguments.rate or (Schedule.rate if arguments.start in recipe.FRESH_STARTS else recipe.FINE_TUNING_RATE)
    validation = recipe.validation_examples(arguments.data, arguments.without)
    batches = Batches(recipe.with_rendered(samples, seed), arguments.batch, seed, arguments.teach_every)
    trained = fit(
        trainee, batches, Schedule(arguments.steps, arguments.batch, rate, seed), arguments.out / "checkpoint.pt"
    )
    if arguments.seen_steps:
        fit_seen(trained.student, batches, arguments.seen_steps)
    write_models(trained, samples, validation, arguments.out)
