"""Every GPU test, and then a frame's time with each model. It needs no network, and prints the table for results.md."""

import argparse
import subprocess
import sys
from functools import partial
from pathlib import Path

from benchmarks.tables import print_table
from scene_nodes.network.backends import gpu_modules
from scene_nodes.replay.sources import open_demo, open_source
from scene_nodes.settings import Settings
from scene_nodes.tuning.speed import measure_speed

ROOT = Path(__file__).parent.parent

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recording", type=Path, nargs="?", help="default: the demo drive")
    parser.add_argument("--models", nargs="+", default=["fast"], help="add strong after `model get strong`")
    arguments = parser.parse_args()
    trt, cuda = gpu_modules()  # without a GPU the tests would skip, and so pass
    tests = subprocess.run(
        [sys.executable, "-m", "pytest", "-k", "on_a_gpu", "tests/network", "tests/learning"], cwd=ROOT
    )
    rows = {}
    for model in arguments.models:
        source = partial(open_source, arguments.recording) if arguments.recording else open_demo
        stages = measure_speed(source, Settings(model=model, backend="tensorrt"), 300)["stages"]
        rows[model] = {stage: "{median_ms:.2f} ({p99_ms:.2f})".format(**times) for stage, times in stages.items()}
    print_table(f"median (p99) ms on {cuda.Device(0).name()}, TensorRT {trt.__version__}", rows)
    sys.exit(tests.returncode)
