"""The Python call and the command line beside the peers, on the same cores in one run."""

import argparse
import itertools
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import NamedTuple

import cv2
import numpy as np
import onnx
import onnxruntime
from onnxruntime.quantization import QuantType

from benchmarks.inputs import HFOV_DEG, SIZES, back_and_forth, resized
from benchmarks.people_scoring import opencv_dense
from benchmarks.tables import print_table
from scene_nodes.frame import Frame
from scene_nodes.ground.free_space import find_free_space
from scene_nodes.messages.obstacles import free_space, scene_obstacles
from scene_nodes.network.backends import open_runner
from scene_nodes.network.int8.calibrating import quantised
from scene_nodes.network.model_file import STRONG, strong_path
from scene_nodes.pipeline import Pipeline
from scene_nodes.replay.sources import open_source
from scene_nodes.scene import Scene
from scene_nodes.settings import Settings
from scene_nodes.tracking.tracker import Tracker

ROUNDS = 3  # ours and the peers take turns, so that a slow spell of the machine falls on both
CORES = len(os.sched_getaffinity(0))
OURS = Settings(threads=CORES)
CAMERAS = 4


class Lines(NamedTuple):
    """A command's times by the wall clock. Each line that it prints is a frame's record."""

    first_s: float
    later_ms: float  # for each line after the first
    whole_s: float


def times_ms(work: Callable[[], object], count: int) -> list[float]:
    times = []
    for _ in range(count + 1):
        start = time.perf_counter()
        work()
        times.append(1000 * (time.perf_counter() - start))
    return times[1:]


def forward_pass(path: Path, image: np.ndarray | None = None) -> Callable[[], object]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = CORES
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    (given,) = session.get_inputs()
    inputs = {given.name: np.random.default_rng(0).random(given.shape, np.float32) if image is None else image[None]}
    return lambda: session.run(None, inputs)


def int8_pass(path: Path, scratch: Path) -> Callable[[], object]:
    """Through the quantiser that ours goes through, on every operator or on the convolutions, whichever is faster."""
    model, passes = onnx.load(path), []
    shape = [side.dim_value for side in model.graph.input[0].type.tensor_type.shape.dim]
    sample = np.random.default_rng(0).random(shape, np.float32)
    for nodes in (list(model.graph.node), [node for node in model.graph.node if node.op_type == "Conv"]):
        onnx.save(quantised(model, nodes, [sample], {}, activation_type=QuantType.QUInt8), scratch / path.name)
        passes.append(forward_pass(scratch / path.name))
    return min(passes, key=lambda work: np.median(times_ms(work, 3)))


def stage_medians(scenes: list[Scene]) -> dict[str, float]:
    return {stage: float(np.median([each.timing_ms[stage] for each in scenes])) for stage in scenes[0].timing_ms}


def command_times(*words: object) -> Lines:
    start, command = time.perf_counter(), ["scene-nodes", *map(str, words), "--threads", str(CORES)]
    with TemporaryFile() as log, subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log) as process:
        times = [time.perf_counter() - start for _ in process.stdout]
        if process.wait():
            log.seek(0)
            sys.exit(f"{' '.join(command)} failed:\n{log.read().decode()}")
    return Lines(times[0], 1000 * (times[-1] - times[0]) / max(len(times) - 1, 1), time.perf_counter() - start)


def beside_peers(drive: Path, peers: Path, scratch: Path, rounds: int) -> None:
    frames = list(open_source(drive).frames)
    passes = {name: forward_pass(peers / f"yolo26n-{name}.onnx") for name in ("sem", "seg", "depth")}
    passes |= {f"{name} int8": int8_pass(peers / f"yolo26n-{name}.onnx", scratch) for name in ("sem", "seg")}
    hog, times, runs, scenes, exact, strong = opencv_dense(), {name: [] for name in passes}, [], [], [], []
    cv2.setNumThreads(CORES)
    if not (has_strong := strong_path().exists()):
        print("`strong` is left out: run `scene-nodes model get strong`", file=sys.stderr)
    for _ in range(rounds):
        scenes += map(Pipeline(OURS), frames)
        exact += map(Pipeline(replace(OURS, cpu_precision="fp32")), frames[:25])
        strong += map(Pipeline(replace(OURS, model=STRONG)), frames[:15]) if has_strong else []
        runs.append(command_times("run", drive, "--jsonl", "-"))
        for name, work in passes.items():
            times[name] += times_ms(work, 6)
    ours, ms = stage_medians(scenes), {name: float(np.median(each)) for name, each in times.items()}
    run = Lines(*np.median(runs, 0).tolist())
    drn = forward_pass(peers / "drn_d_22.onnx", cv2.resize(frames[0].bgr, (1024, 512)))
    theses = float(np.median(times_ms(drn, 3)) + np.median(times_ms(lambda: hog(frames[0].bgr), 3)))
    pairs = {
        "the network alone, YOLO26n-sem": (ours["network"], ms["sem"]),
        "the pipeline, YOLO26n-seg": (ours["total"], ms["seg"]),
        "`run` after its start, YOLO26n-seg": (run.later_ms, ms["seg"]),
        "`run` with its start, YOLO26n-seg": (1000 * run.whole_s / len(frames), ms["seg"]),
        "the pipeline, YOLO26n-seg and -depth": (ours["total"], ms["seg"] + ms["depth"]),
        "the pipeline, DRN-D-22 and dense HOG": (ours["total"], theses),
        "both in INT8: the network alone, YOLO26n-sem": (ours["network"], ms["sem int8"]),
        "both in INT8: the pipeline, YOLO26n-seg": (ours["total"], ms["seg int8"]),
        "both in FP32: the network alone, YOLO26n-sem": (stage_medians(exact)["network"], ms["sem"]),
        "both in FP32: the pipeline, YOLO26n-seg": (stage_medians(exact)["total"], ms["seg"]),
    }
    if has_strong:
        pairs["`strong`'s pipeline, YOLO26n-seg and -depth"] = stage_medians(strong)["total"], ms["seg"] + ms["depth"]
    print_table(
        "ours, the peer", {name: {"ours ms": a, "peer ms": b, "ratio": b / a} for name, (a, b) in pairs.items()}
    )
    rest = np.median([each.timing_ms["total"] - each.timing_ms["network"] for each in scenes])
    bench = json.loads(subprocess.check_output(["scene-nodes", "bench", drive, "--json", "--frames", "30"]))
    figures = {
        **{f"{stage}, ms": spent for stage, spent in ours.items()},
        "all but the network, ms": float(rest),
        "tracking, free space and their messages, ms": driving_ms(scenes[: len(frames)]),
        "from start to the first result, s": run.first_s,
        "peak memory, MB": bench["peak_memory_mb"],
    }
    print_table("figure", {name: {drive.name: value} for name, value in figures.items()})


def driving_ms(scenes: list[Scene]) -> float:
    tracker, left = Tracker(), iter(scenes)

    def again() -> None:
        scene = next(left)
        tracked = tracker.update(scene.obstacles, scene.frame.stamp, scene.mounting, None, OURS)
        find_free_space(scene.maps.classes, scene.view, scene.mounting, OURS.drivable_classes, tracked)
        for message in (scene_obstacles, free_space):
            message(scene)

    return float(np.median(times_ms(again, len(scenes) - 1)))


def by_input(scenery: dict[str, Path], scratch: Path, count: int) -> None:
    rows, runner = {}, open_runner(OURS, CAMERAS)
    for (name, recording), size in itertools.product(scenery.items(), (*SIZES[:2], SIZES[-1])):
        frames: list[Frame] = list(itertools.islice(back_and_forth(resized(recording, size)), count))
        (folder := scratch / f"{name}{size[0]}").mkdir()
        for frame in frames:
            cv2.imwrite(str(folder / f"{frame.name}.jpg"), frame.bgr)
        rows["{} {}x{}".format(name, *size)] = {
            "Python": cameras_ms([Pipeline(OURS, runner)], frames),
            f"Python, {CAMERAS} cameras": cameras_ms([Pipeline(OURS, runner) for _ in range(CAMERAS)], frames[:6]),
            "`run` on JPEGs": command_times("run", folder, "--hfov-deg", HFOV_DEG, "--jsonl", "-").later_ms,
            "`people` on JPEGs": command_times("people", folder, "--jsonl", "-").later_ms,
        }
    print_table("ms a frame", rows)


def cameras_ms(pipelines: list[Pipeline], frames: list[Frame]) -> float:
    """For a frame from each."""
    left = iter(frames)

    def step() -> None:
        frame = next(left)
        for pipeline in pipelines:
            pipeline(frame)

    return float(np.median(times_ms(step, len(frames) - 1)))


def whole_commands(drive: Path, scratch: Path) -> None:
    commands = {"evaluate": (), "setup": ("--out", scratch / "setup")}
    rows = {f"`{name}`": {drive.name: command_times(name, drive, *words).whole_s} for name, words in commands.items()}
    print_table("seconds", rows)


def keep_bytecode(scratch: Path, drive: Path) -> None:
    """pip compiles what it installs. Where that was left out, every start would compile its libraries again."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ.setdefault("PYTHONPYCACHEPREFIX", str(scratch / "bytecode"))
    command_times("run", drive, "--end", 0.2, "--jsonl", "-")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peers", type=Path, help="The folder of the peers' ONNX files.")
    parser.add_argument("drive", type=Path, help="A KITTI-layout drive, with labels.")
    parser.add_argument("crowd", type=Path, help="Any recording of a crowd.")
    parser.add_argument("--rounds", type=int, default=ROUNDS, help="Beside the peers.")
    parser.add_argument("--frames", type=int, default=24, help="For each other input. 0 leaves them out.")
    arguments = parser.parse_args()
    with TemporaryDirectory() as temporary:
        keep_bytecode(Path(temporary), arguments.drive)
        beside_peers(arguments.drive, arguments.peers, Path(temporary), arguments.rounds)
        if arguments.frames:
            by_input({"street": arguments.drive, "crowd": arguments.crowd}, Path(temporary), arguments.frames)
            whole_commands(arguments.drive, Path(temporary))
