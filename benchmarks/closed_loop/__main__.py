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
from benchmarks.closed_loop.record import add_trip, read_trips
from benchmarks.closed_loop.scenes import KINDS, scene_of
from benchmarks.tables import print_table
from scene_nodes.settings import Settings

TARGETS = {
    "scenes": "200 or more",
    "hit what had been in view": 0,
    "hit what had not": "",
    "arrived": "97%",
    "arrived, given the truth": "",
    "time against that": 1.25,
    "empty road, m": "",
    "stops there": "",
    "for each 10 km": 1,
    "slowest restart, s": 1,
}


def figures(trips):
    """Each trip is a scene, our outcome, and that of a vehicle that is given the true scene."""
    ratios = [ours.seconds / true.seconds for _, ours, true in trips if math.isfinite(ours.seconds + true.seconds)]
    empty = [ours for scene, ours, _ in trips if scene.kind == "empty"]
    upset = [ours.restart for scene, ours, _ in trips if scene.kind in ("ghost", "spoilt frames")]
    arrived = sum(math.isfinite(ours.seconds) for _, ours, _ in trips)
    stops, metres = sum(each.stops for each in empty), sum(each.metres for each in empty)
    return {
        "scenes": len(trips),
        "hit what had been in view": sum(ours.hit == "seen" for _, ours, _ in trips),
        "hit what had not": sum(ours.hit == "unseen" for _, ours, _ in trips),
        "arrived": f"{arrived} ({arrived / len(trips):.1%})",
        "arrived, given the truth": sum(math.isfinite(true.seconds) for _, _, true in trips),
        "time against that": float(np.mean(ratios)) if ratios else "",
        "empty road, m": metres or "",
        "stops there": stops if empty else "",
        "for each 10 km": 10_000 * stops / metres if metres else "",
        "slowest restart, s": max(upset, default=""),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--first", type=int, default=1000)
    parser.add_argument("--scenes", type=int, default=208)
    parser.add_argument("--kind", choices=KINDS, help="drive only these of the scenes")
    parser.add_argument("--record", type=Path, help="a file of finished scenes, which are scored and not driven again")
    parser.add_argument("--video", type=Path, help="an MP4 file of the first scene")
    parser.add_argument("--labels", action="store_true", help="use the renderer's labels in the network's place")
    parser.add_argument("--model", default=Settings().model)
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="processes, of one thread each")
    options = parser.parse_args()
    model = "labels" if options.labels else options.model
    finished = read_trips(options.record, model)
    trips, asked = list(finished.values()), range(options.first, options.first + options.scenes)
    numbers = [each for each in asked if each not in finished and options.kind in (None, scene_of(each).kind)]
    with ProcessPoolExecutor(options.jobs, multiprocessing.get_context("spawn")) as pool:
        for scene, ours, true in pool.map(partial(trip_of, options), numbers):
            trips.append((scene, ours, true))
            if options.record:
                add_trip(options.record, model, scene, ours, true)
            print(f"{scene.number} {scene.vehicle.name}, {scene.kind}: {ours}; given the truth: {true}", flush=True)
    groups = {kind: [each for each in trips if each[0].kind == kind] for kind in KINDS}
    groups |= {name: [each for each in trips if each[0].vehicle.name == name] for name in ("robot", "car")}
    rows = {name: figures(group) for name, group in (groups | {"all": trips}).items() if group}
    print_table("", rows | {"target": TARGETS})


if __name__ == "__main__":
    main()
