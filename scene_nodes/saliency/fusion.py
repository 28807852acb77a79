"""One map from the network's and the classic ones."""

from pathlib import Path

import numpy as np

from scene_nodes.saliency.classic import border_contrast, laplacian, spectral_residual
from scene_nodes.saliency.network import MAP_SIDE, open_session, resized

SHIPPED_FUSION = Path(__file__).parent / "weights" / "fusion.onnx"
CLASSIC_MAPS = (spectral_residual, laplacian, border_contrast)
INPUTS = ("network", *(each.__name__ for each in CLASSIC_MAPS))
FULL_PERCENTILE = 99  # A classic map is scaled to reach 1 here, so that one speck does not dim the rest.


def input_maps(image: np.ndarray, network_map: np.ndarray) -> np.ndarray:
    """(INPUTS, MAP_SIDE, MAP_SIDE), from 0 to 1."""
    image = resized(image, (2 * MAP_SIDE,) * 2)
    classic = [resized(each(image), (MAP_SIDE,) * 2) for each in CLASSIC_MAPS]
    scaled = [each / max(float(np.percentile(each, FULL_PERCENTILE)), 1e-6) for each in classic]
    return np.array([network_map, *scaled], np.float32).clip(0, 1)


class Fusion:
    def __init__(self, path: Path = SHIPPED_FUSION) -> None:
        self._session = open_session(path)

    def __call__(self, maps: np.ndarray) -> np.ndarray:
        """From `input_maps` to the chance of an object."""
        return self._session.run(None, {self._session.get_inputs()[0].name: maps[None]})[0][0, 0]
