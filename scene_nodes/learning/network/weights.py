"""A segmenter's weights in a safetensors file, from which training can go on."""

import json
from dataclasses import asdict, replace
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from scene_nodes.errors import Refusal
from scene_nodes.learning.network.model import Architecture, Segmenter
from scene_nodes.network.contract import FORMAT_VERSION, VERSION_KEY
from scene_nodes.network.model_file import SHIPPED_MODEL
from scene_nodes.support.files import replacing

SHIPPED_WEIGHTS = SHIPPED_MODEL.with_suffix(".safetensors")
FORMAT_1_BACKBONE = ("coarse", "fine", "late", "mean", "gain")


def strong_beside(path: Path) -> Path:
    """Where the file of the `strong` model that was trained with this one lies."""
    return path.with_stem("strong")


def save_weights(model: Segmenter, path: Path) -> None:
    """Filters are stored in half precision, which `round_filters` makes lossless."""
    tensors = {name: tensor.cpu().contiguous().clone() for name, tensor in model.state_dict().items()}
    tensors = {name: tensor.half() if _is_filter(name, tensor) else tensor for name, tensor in tensors.items()}
    design = json.dumps(asdict(model.architecture))
    gains = {"depth_gain": repr(model.depth_gain), "sigma_gain": repr(model.sigma_gain)}
    metadata = {VERSION_KEY: str(FORMAT_VERSION), "architecture": design, **gains}
    with replacing(path) as partial:
        partial.write_bytes(save(tensors, metadata))


def round_filters(model: Segmenter) -> None:
    for name, tensor in model.state_dict().items():
        if _is_filter(name, tensor):
            tensor.copy_(tensor.half())


def load_weights(path: Path, dinov2_folder: Path | None = None) -> Segmenter:
    metadata, tensors = _of_checkpoint(path) if path.suffix == ".pt" else _of_safetensors(path)
    if (version := metadata.get(VERSION_KEY)) not in ("1", str(FORMAT_VERSION)):
        raise Refusal(f"{path} does not hold scene_nodes weights of format 1 or {FORMAT_VERSION}")
    model = Segmenter(Architecture(**json.loads(metadata["architecture"])), dinov2_folder=dinov2_folder)
    model.depth_gain, model.sigma_gain = (float(metadata.get(name, 1)) for name in ("depth_gain", "sigma_gain"))
    if version == "1":
        _copy_into(model, {_format_2_name(name): tensor for name, tensor in tensors.items()})
    else:
        model.load_state_dict(tensors)
    return model


def with_dinov2(model: Segmenter, dinov2_folder: Path | None = None) -> Segmenter:
    """A `strong` model that starts from `model`'s decoder, and holds its very backbone and `seen` head."""
    strong = Segmenter(replace(model.architecture, dinov2=True), dinov2_folder=dinov2_folder)
    strong.backbone, strong.seen = model.backbone, model.seen
    _copy_into(
        strong.decoder, {name: each for name, each in model.decoder.state_dict().items() if "_blocks" not in name}
    )
    return strong


def _of_safetensors(path: Path) -> tuple[dict[str, str], dict[str, Tensor]]:
    try:
        with safe_open(path, "pt") as file:
            return file.metadata() or {}, {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (OSError, SafetensorError) as error:
        raise Refusal(f"cannot read the weights {path}: {error}") from error


def _of_checkpoint(path: Path) -> tuple[dict[str, str], dict[str, Tensor]]:
    """A checkpoint of format 1 cannot be resumed, since the optimiser has changed, but its weights are not lost."""
    try:
        state = torch.load(path, map_location="cpu", weights_only=True)
        design = {name: state["run"][name] for name in ("encoder", "branches", "shared_weights")}
    except Exception as error:  # a damaged archive or pickle raises anything
        raise Refusal(f"cannot read the checkpoint {path}: {error}") from error
    if "format" in state:
        raise Refusal(f"{path} is a checkpoint of this release: to resume it, give its folder as --out")
    return {VERSION_KEY: "1", "architecture": json.dumps(design)}, state["average"]


def _is_filter(name: str, tensor: Tensor) -> bool:
    return name.endswith("weight") and tensor.dim() == 4


def _format_2_name(name: str) -> str:
    return f"{'backbone' if name.partition('.')[0] in FORMAT_1_BACKBONE else 'decoder'}.{name}"


def _copy_into(model: nn.Module, tensors: dict[str, Tensor]) -> None:
    """New channels follow the old ones and new blocks start as identities, so the old outputs do not change."""
    own = model.state_dict()
    for name, tensor in tensors.items():
        own[name][tuple(map(slice, tensor.shape))] = tensor
