"""Train both cascades on the CBCL faces, match them on val, and compare them on test."""

import argparse
import itertools
import time
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from benchmarks.tables import print_table
from examples.faces.boosting import Booster
from examples.faces.haar import SIDE, Cascade, random_features
from examples.faces.viola_jones import train_viola_jones
from examples.faces.with_scatat import train_scatat

RECIPES = ((0.005, 0.5), (0.01, 0.3))  # The most that a stage may miss and pass: OpenCV's default, and a stricter one.
FALSE_ALARM_GOAL = 0.01
TIMED_ROUNDS = 5


def train_both(patches: Mapping[str, np.ndarray], features: int, seed: int) -> dict[str, Cascade]:
    faces, val_faces = (_with_mirrored(patches[f"{split}_faces"]) for split in ("train", "val"))
    others, val_others = patches["train_others"], patches["val_others"]
    booster, cascades = Booster(random_features(features, np.random.default_rng(seed)), faces, others), {}
    rounds, stumps = booster.stumps(np.ones(len(faces), bool), np.ones(len(others), bool)), []
    for missed, passed in RECIPES:
        classic = train_viola_jones(booster, val_faces, val_others, missed, passed, FALSE_ALARM_GOAL)
        stumps += itertools.islice(rounds, max(len(classic.stumps) - len(stumps), 0))
        found, false_alarms = (int(classic.accepts(each).sum()) for each in (val_faces, val_others))
        ours = train_scatat(stumps[: len(classic.stumps)], val_faces, val_others, found, false_alarms)
        cascades |= {f"Viola-Jones, m {missed}, k {passed}": classic, f"SCATAT, matched to m {missed}": ours}
    return cascades


def compare(cascades: dict[str, Cascade], faces: np.ndarray, others: np.ndarray) -> dict[str, dict[str, object]]:
    """A scan is of every window of `others` laid side by side, with its integral images, by the thread's own clock."""
    across = int(len(others) ** 0.5)
    picture = np.hstack(others[: across**2].reshape(across, -1, SIDE))
    times: dict[str, list[float]] = {name: [] for name in cascades}
    for _, (name, cascade) in itertools.product(range(TIMED_ROUNDS), cascades.items()):
        start = time.thread_time()
        windows = cascade.scan(picture, 1)[0].size
        times[name].append(1e9 * (time.thread_time() - start) / windows)
    return {
        name: {
            "stumps": len(cascade.stumps),
            "checks": len(cascade.checks),
            f"found, of {len(faces)}": int(cascade.accepts(faces).sum()),
            f"false alarms, of {len(others)}": int(cascade.accepts(others).sum()),
            "features for a non-face": cascade.mean_features(others),
            "ns for a window of a scan": float(np.median(times[name])),
        }
        for name, cascade in cascades.items()
    }


def _with_mirrored(faces: np.ndarray) -> np.ndarray:
    return np.concatenate([faces, faces[..., ::-1]])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patches", type=Path, help="The file that datasets.faces writes.")
    parser.add_argument("--features", type=int, default=4000, help="How many of the 63,960 are offered.")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--split", default="test")
    arguments = parser.parse_args()
    patches = np.load(arguments.patches)
    cascades = train_both(patches, arguments.features, arguments.seed)
    print_table("cascade", compare(cascades, *(patches[f"{arguments.split}_{kind}"] for kind in ("faces", "others"))))
