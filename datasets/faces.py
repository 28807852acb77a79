"""Write the MIT CBCL faces as one file of patches, from a git copy of their repository.

    python -m datasets.faces REPOSITORIES OUT.npz

REPOSITORIES holds its git directory at INVASIS+Viola-Jones/repo.
"""

import io
import subprocess
import sys
import tarfile
from pathlib import Path

import cv2
import numpy as np

REPOSITORY, COMMIT = "INVASIS+Viola-Jones", "583badfa"


def patches_by_split(repositories: Path) -> dict[str, np.ndarray]:
    command = ["git", "-C", repositories / REPOSITORY / "repo", "archive", COMMIT, "data/testset", "data/trainset"]
    with tarfile.open(fileobj=io.BytesIO(subprocess.check_output(command))) as archive:
        files = {each.name: archive.extractfile(each).read() for each in archive if each.name.endswith(".png")}
    found = {}
    for kind, folder in (("faces", "/faces/"), ("others", "/non-faces/")):
        contents = (np.frombuffer(files[name], np.uint8) for name in sorted(files) if folder in name)
        patches = np.array([cv2.imdecode(each, cv2.IMREAD_GRAYSCALE) for each in contents])
        numbers = np.arange(len(patches))
        splits = np.select([numbers % 5 == 0, numbers % 10 == 1], ["test", "val"], "train")
        found |= {f"{split}_{kind}": patches[splits == split] for split in ("train", "val", "test")}
    return found


if __name__ == "__main__":
    repositories, out = map(Path, sys.argv[1:])
    np.savez(out, **patches_by_split(repositories))
