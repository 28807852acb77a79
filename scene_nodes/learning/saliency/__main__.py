"""Train the shipped saliency network and fusion, on a set whose masks are 1 on its objects.

python -m scene_nodes.learning.saliency SET
"""

import sys
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import nn
from tqdm import tqdm

from scene_nodes.learning.labelled.example import Example
from scene_nodes.learning.labelled.sets import read_examples
from scene_nodes.learning.network.export import constants_to_weights, trace
from scene_nodes.learning.recognition.classifier import as_onnx
from scene_nodes.learning.saliency.measures import as_levels, measure
from scene_nodes.learning.saliency.network import Backbone, Decoder, crops_of, train_decoder
from scene_nodes.learning.saliency.refinement import refined
from scene_nodes.learning.saliency.trees import search
from scene_nodes.network.assembly import own_part
from scene_nodes.saliency.fusion import INPUTS, SHIPPED_FUSION, Fusion, input_maps
from scene_nodes.saliency.network import MAP_SIDE, OWN_PART, SaliencyNetwork, get_saliency, resized

FORMAT = {"scene_nodes.saliency": "1"}
DECODER_STEPS, REFINING_STEPS = 1200, 400
POPULATION, GENERATIONS = 40, 15
FUSION_SHARE = 5  # One picture in so many is kept from the network, so that the fusion meets its real mistakes.


def write_network(backbone: Backbone, decoder: Decoder) -> None:
    axes = {0: "batch", 2: "rows", 3: "columns"}
    model = onnx.load_from_string(trace(nn.Sequential(backbone, decoder, nn.Sigmoid()), {"chances": axes}))
    constants_to_weights(model.graph)
    onnx.helper.set_model_props(model, FORMAT)
    onnx.save(own_part(model, {name: each.numpy() for name, each in backbone.coarse.published().items()}), OWN_PART)


def maps_and_masks(examples: list[Example], network: SaliencyNetwork) -> tuple[np.ndarray, np.ndarray]:
    images = (each.read_image() for each in tqdm(examples, "maps", disable=None))
    maps = [input_maps(image, network(image)) for image in images]
    masks = [resized((each.read_labels() == 1).astype(np.float32), (MAP_SIDE,) * 2) for each in examples]
    return np.array(maps), np.array(masks)


def write_fusion(maps: np.ndarray, masks: np.ndarray, val_maps: np.ndarray, val_masks: np.ndarray) -> None:
    tree = search(as_levels(maps), masks > 0.5, POPULATION, GENERATIONS)
    network = refined(tree, torch.from_numpy(maps), torch.from_numpy(masks)[:, None], REFINING_STEPS)
    SHIPPED_FUSION.write_bytes(as_onnx(network, MAP_SIDE, MAP_SIDE, FORMAT | {"tree": str(tree)}, len(INPUTS)))
    results = dict(zip(INPUTS, as_levels(val_maps).swapaxes(0, 1), strict=True))
    results |= {str(tree): map(tree, as_levels(val_maps)), "refined": map(as_levels, map(Fusion(), val_maps))}
    for name, found in results.items():
        print(f"val, {name}: {measure(found, val_masks > 0.5)}")


def main(root: Path) -> None:
    train, backbone = read_examples(root, ("train",)), Backbone()
    pairs = ((each.read_image(), each.read_labels() == 1) for place, each in enumerate(train) if place % FUSION_SHARE)
    write_network(backbone, train_decoder(crops_of(tqdm(pairs, "features", disable=None), backbone), DECODER_STEPS))
    get_saliency()
    network = SaliencyNetwork()
    val = read_examples(root, ("val",))
    write_fusion(*maps_and_masks(train[::FUSION_SHARE], network), *maps_and_masks(val, network))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
