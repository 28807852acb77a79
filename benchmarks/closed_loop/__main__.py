"""Drive the seeded scenes and score them. Scenes below 1000 were used for tuning.

python -m benchmarks.closed_loop --scenes 208
python -m benchmarks.closed_loop --first 1005 --scenes 1 --video trip.mp4
"""

import argparse
import math
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.closed_loop.job import trip_of
from benchmarks.closed_loop.scenes import KINDS
from benchmarks.tables import print_table
from scene_nodes.settings import Settings


def figures(trips):
    """Each trip is a scene, our outcome, and that of a vehicle that is given the true scene."""
    ratios = [ours.seconds / true.seconds for _, ours, true in trips if math.isfinite(ours.seconds + true.seconds)]
    empty = [ours for scene, ours, _ in trips if scene.kind == "empty"]
    upset = [ours.restart for scene, ours, _ in trips if scene.kind in ("ghost", "spoilt frames")]
    return {
        "scenes": len(trips),
        "hit what had been in view": sum(ours.hit == "seen" for _, ours, _ in trips),
        "hit what had not": sum(ours.hit == "unseen" for _, ours, _ in trips),
        "arrived": sum(math.isfinite(ours.seconds) for _, ours, _ in trips),
        "arrived, given the truth": sum(math.isfinite(true.seconds) for _, _, true in trips),
        "time against that": float(np.mean(ratios)) if ratios else "",
        "stops when empty": f"{sum(e.stops for e in empty)} in {sum(e.metres for e in empty):.0f} m" if empty else "",
        "slowest restart, s": max(upset, default=""),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--first", type=int, default=1000)
    parser.add_argument("--scenes", type=int, default=208)
    parser.add_argument("--video", type=Path, help="an MP4 file of the first scene")
    parser.add_argument("--labels", action="store_true", help="use the renderer's labels in the network's place")
    parser.add_argument("--model", default=Settings().model)
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="processes, of one thread each")
    options, trips = parser.parse_args(), []
    numbers = range(options.first, options.first + options.scenes)
    with ProcessPoolExecutor(options.jobs, multiprocessing.get_context("spawn")) as pool:
        for scene, ours, true in pool.map(partial(trip_of, options), numbers):
            trips.append((scene, ours, true))
            print(f"{scene.number} {scene.vehicle.name}, {scene.kind}: {ours}; given the truth: {true}", flush=True)
    groups = {kind: [each for each in trips if each[0].kind == kind] for kind in KINDS}
    groups |= {name: [each for each in trips if each[0].vehicle.name == name] for name in ("robot", "car")}
    print_table("", {name: figures(group) for name, group in (groups | {"all": trips}).items() if group})


if __name__ == "__main__":
    main()
