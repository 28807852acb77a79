"""The perception node, from a camera's publish to a subscriber's receipt."""

import argparse
import itertools
import time
from functools import partial
from pathlib import Path

import numpy as np
import rclpy

from benchmarks.inputs import SIZES, resized
from benchmarks.node_rig import image_message, rig
from benchmarks.tables import print_table
from scene_nodes.messages.diagnostics import DIAGNOSTICS_TYPE
from scene_nodes.messages.perception import perception_topics
from scene_nodes.ros.conversion import message_class
from scene_nodes.settings import VehicleFrame
from scene_nodes.support.stamps import stamp_ns

HD = (1280, 720)


def measure(
    recording: Path,
    size: tuple[int, int],
    *,
    jpeg: bool = False,
    cameras: int = 1,
    rate: float = 10,
    seconds: float = 4,
    every_output: bool = False,
) -> dict[str, float]:
    frames = resized(recording, size, 8)
    messages = [image_message(frame, jpeg=jpeg) for frame in frames + frames[-2:0:-1]]
    with rig(frames[0], cameras, jpeg=jpeg) as node:
        for name, (type_name, _) in perception_topics(VehicleFrame()).items() if every_output else ():
            node.graph.node.create_subscription(
                message_class(type_name), f"perception/camera0/{name}", lambda _: None, 1, raw=True
            )
        diagnostics = node.graph.listen("/diagnostics", DIAGNOSTICS_TYPE)
        node.graph.spin(0.5)
        start, memory, publishing_ms = time.monotonic(), 0.0, []
        for number, message in enumerate(itertools.islice(itertools.cycle(messages), int(rate * seconds)), 1):
            before = time.thread_time()
            node.publish(message)
            publishing_ms.append(1000 * (time.thread_time() - before))
            memory = max(memory, node.memory_mb()) if number % 10 == 0 else memory
            node.graph.spin(max(start + number / rate - time.monotonic(), 0))
        answers = [(stamp_ns(each.header), age) for each, age in node.answers if each.status == "ok"][3 * cameras :]
        pipeline_ms = {
            stamp_ns(each.header): float(value.value)
            for each in diagnostics
            for value in each.status[0].values
            if value.key == "total_ms"
        }
    # A machine that is too slow for a row gives no answer in time, which must not cost the other rows.
    median, worst = np.percentile([age for _, age in answers] or [np.nan], [50, 99]).tolist()
    figures = {"median ms": median, "p99 ms": worst, "memory MB": memory}
    if cameras == 1:
        figures["beyond the pipeline ms"] = float(
            np.median([age - pipeline_ms[stamp] for stamp, age in answers if stamp in pipeline_ms])
        )
        figures["of that, the camera's publish"] = float(np.median(publishing_ms))
    return figures


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("drive", type=Path)
    parser.add_argument("crowd", type=Path)
    parser.add_argument("--quick", action="store_true", help="Only 720p and 4K, raw.")
    parser.add_argument("--rate", type=float, default=10, help="In Hz. A frame that comes too soon has to wait.")
    drive, crowd, quick, rate = vars(parser.parse_args()).values()
    at_rate = partial(measure, rate=rate)
    rclpy.init()
    inputs = [(HD, False), (SIZES[-1], False)] if quick else itertools.product(SIZES, (False, True))
    rows = {
        "{}x{} {}".format(*size, "JPEG" if jpeg else "raw"): at_rate(
            drive, size, jpeg=jpeg, seconds=10 if size == HD else 4
        )
        for size, jpeg in inputs
    }
    if not quick:
        rows["720p raw, a crowd"] = at_rate(crowd, HD)
        rows["720p raw, every output subscribed"] = at_rate(drive, HD, every_output=True)
        rows["720p raw, four cameras at once"] = at_rate(drive, HD, cameras=4)
        rows["320x240 raw at 600 Hz"] = measure(drive, SIZES[0], rate=600)
    print_table(f"camera, at {rate:g} Hz", rows)
    rclpy.shutdown()
