"""The saliency network's map and the fused one, as estimators. They need `scene-nodes model get saliency`."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from scene_nodes.people.evidence import Evidence
from scene_nodes.people.study.saliency import MapShare
from scene_nodes.saliency.fusion import Fusion, input_maps
from scene_nodes.saliency.network import MAP_SIDE, SaliencyNetwork, resized

_network, _fusion = cache(SaliencyNetwork), cache(Fusion)


def network_saliency(evidence: Evidence) -> np.ndarray:
    return _network()(evidence.image)


def network_saliency_integral(evidence: Evidence) -> np.ndarray:
    return _integral(evidence.shared(network_saliency), evidence.image)


def fused_saliency_integral(evidence: Evidence) -> np.ndarray:
    return _integral(_fusion()(input_maps(evidence.image, evidence.shared(network_saliency))), evidence.image)


def _integral(square_map: np.ndarray, image: np.ndarray) -> np.ndarray:
    size = MAP_SIDE, max(round(MAP_SIDE * image.shape[0] / image.shape[1]), 1)
    return cv2.integral(resized(square_map, size), sdepth=cv2.CV_64F)


@dataclass(frozen=True)
class NetworkSaliency(MapShare):
    needs = (network_saliency, network_saliency_integral)

    def __post_init__(self) -> None:
        _network()  # A missing model is refused when a cascade is read, and not in a frame.


@dataclass(frozen=True)
class FusedSaliency(NetworkSaliency):
    needs = (network_saliency, fused_saliency_integral)
