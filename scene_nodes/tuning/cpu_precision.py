"""Which precision suits this processor. INT8 is far faster with dot-product instructions, and may be slower without."""

import time

from scene_nodes.network.backends import open_runner
from scene_nodes.pipeline.prepare import Preparer
from scene_nodes.replay.sources import open_demo
from scene_nodes.settings import Settings

RUNS = 6
LEAST_GAIN = 1.1  # INT8 costs a little accuracy, so it must earn that


def network_ms() -> dict[str, float]:
    """The best of a few runs in each precision, taken in turn so that other work weighs on both."""
    picture = Preparer(Settings()).prepare(next(open_demo().frames))
    runners = {name: open_runner(Settings(backend="onnxruntime", cpu_precision=name)) for name in ("int8", "fp32")}
    times: dict[str, list[float]] = {name: [] for name in runners}
    for name in list(runners) * RUNS:
        start = time.perf_counter()
        runners[name].run([picture])
        times[name].append(1000 * (time.perf_counter() - start))
    return {name: min(each) for name, each in times.items()}


def advice(int8: float, fp32: float) -> str:
    best = "keep cpu_precision at int8" if fp32 > LEAST_GAIN * int8 else "set cpu_precision to fp32"
    return f"the network takes {int8:.0f} ms in int8 and {fp32:.0f} ms in fp32, so {best}"
