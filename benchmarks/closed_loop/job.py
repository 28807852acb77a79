"""One scene's work, for a process of the benchmark's pool."""

from functools import cache

import cv2

from benchmarks.closed_loop.film import picture
from benchmarks.closed_loop.labels import Labels
from benchmarks.closed_loop.scenes import scene_of
from benchmarks.closed_loop.senses import STEP, Cameras, Truth
from benchmarks.closed_loop.trip import drive
from scene_nodes.network.backends import open_runner
from scene_nodes.settings import Settings


def trip_of(options, number):
    """The scene, our outcome, and that of a vehicle that is given the true scene."""
    cv2.setNumThreads(1)
    scene, pictures, runner = scene_of(number), [], Labels() if options.labels else _runner(options.model)
    watch = (lambda *step: pictures.append(picture(*step))) if options.video and number == options.first else None
    nav2 = scene.vehicle.nav2()
    ours = drive(scene, nav2, Cameras(scene, nav2, runner), watch)
    if pictures:
        _write(options.video, pictures)
    return scene, ours, drive(scene, nav2, Truth(scene, nav2))


@cache
def _runner(model):
    return open_runner(Settings(model=model, threads=1))


def _write(path, pictures):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*"mp4v"), 1 / STEP, pictures[0].shape[1::-1])
    if not writer.isOpened():
        raise SystemExit(f"cannot write the video {path}")
    for each in pictures:
        writer.write(each)
    writer.release()
