"""Gehler-Shi's 568 linear thumbnails, with their measured lights. They are only ever tested on."""

import io
from dataclasses import replace
from pathlib import Path

import numpy as np

from datasets.convert import Folder

FOLDER = Folder("shuwei666/Color-Constancy-PCC", "82689513", "dataset/CC2018")


def read_gehler_shi(repositories: Path) -> tuple[np.ndarray, np.ndarray]:
    """Pictures (n, 64, 64, 3) from 0 to 1 with the colour chart blacked out, and lights (n, 3), both in BGR."""
    folder = replace(FOLDER, root=repositories)
    pictures, lights = (
        np.array([np.load(io.BytesIO(folder.read(path))) for path in folder.files(f"{part}/*.npy")])[..., ::-1]
        for part in ("numpy_data", "numpy_labels")
    )
    return pictures, lights
