"""Whether the status owns up when a real drive's pictures are spoilt, and stays `ok` when they are only poor."""

import argparse
import itertools
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from benchmarks.tables import print_table
from scene_nodes import Frame, Pipeline, Scene, Settings, open_source
from scene_nodes.frame import Motion
from scene_nodes.geometry.boxes import boxes_of, iou
from scene_nodes.geometry.intrinsics import Intrinsics
from scene_nodes.learning.labelled.sets import read_examples
from scene_nodes.network.backends import open_runner
from scene_nodes.network.runner import Runner

SETTINGS = Settings(camera_height=1.65)
FIRST_FRAME, CLEAN_FRAMES, SPOILT_FRAMES, SETTLING_S = 112, 5, 16, 0.8
Spoiler = Callable[[Frame, np.ndarray], Frame]  # from a frame, and the last picture before the fault


def _noise(frame: Frame, sigma: float) -> np.ndarray:
    return sigma * np.random.default_rng(frame.stamp_ns).standard_normal(frame.bgr.shape, np.float32)


def _with(frame: Frame, picture: np.ndarray, noise: float = 1.5) -> Frame:
    return replace(frame, image=(picture + _noise(frame, noise)).clip(0, 255).astype(np.uint8))


def _captioned(picture: np.ndarray, text: str, place: tuple[int, int], size: float = 0.8) -> np.ndarray:
    return cv2.putText(picture.copy(), text, place, cv2.FONT_HERSHEY_DUPLEX, size, (255, 255, 255), 2)


def _over(frame: Frame, cover: np.ndarray, region: Callable, softness: float = 9) -> Frame:
    """`region` takes each pixel's shares of the width and the height."""
    rows, columns = frame.bgr.shape[:2]
    inside = region(*np.meshgrid(np.arange(columns) / columns, np.arange(rows) / rows)).astype(np.float32)
    opacity = cv2.GaussianBlur(inside, (0, 0), softness)[..., None]
    return _with(frame, opacity * cover + (1 - opacity) * frame.bgr)


def _blots(frame: Frame, cells: tuple[int, int]) -> np.ndarray:
    return cv2.resize(np.random.default_rng(1).random(cells, np.float32), frame.size, interpolation=cv2.INTER_CUBIC)


def _card(frame: Frame, _: np.ndarray) -> Frame:
    return _with(frame, _captioned(np.full_like(frame.bgr, (90, 30, 20)), "CAMERA OFFLINE", (330, 200), 2.2))


def _clock(frame: Frame, last: np.ndarray) -> Frame:
    return replace(frame, image=_captioned(last, f"12:00:{frame.stamp:05.2f}", (20, 30)))


def _torn(fill: Callable[[Frame, np.ndarray], np.ndarray]) -> Spoiler:
    return lambda frame, last: _over(frame, fill(frame, last), lambda _, y: y >= 0.5, 0.1)


def _capped_with_distortion(frame: Frame, _: np.ndarray) -> Frame:
    lens = replace(frame.intrinsics, model="plumb_bob", distortion=(0.3, 0.1, 0, 0, 0))
    return replace(_with(frame, np.float32(4)), intrinsics=lens)


def _blocks(frame: Frame, _: np.ndarray) -> np.ndarray:
    small = cv2.resize(frame.bgr, None, fx=1 / 24, fy=1 / 24)
    shuffled = np.random.default_rng(frame.stamp_ns).permutation(small.reshape(-1, 3)).reshape(small.shape)
    return cv2.resize(shuffled, frame.size, interpolation=cv2.INTER_NEAREST)


def _wrong_stride(frame: Frame, _: np.ndarray) -> Frame:
    rows = np.stack([np.roll(row, 7 * number, 0) for number, row in enumerate(frame.bgr)])
    return replace(frame, image=rows)


def _sacking(frame: Frame, _: np.ndarray) -> Frame:
    weave = (60 + 90 * _blots(frame, (60, 200)))[..., None] * (0.6, 0.85, 1)
    return _over(frame, weave, lambda x, _: x > 0.15, 3)


def _bag(frame: Frame, _: np.ndarray) -> Frame:
    """Flat facets with sharp creases, through which a little light comes."""
    facets = np.floor(5 * _blots(frame, (7, 20))) + np.floor(3 * _blots(frame, (11, 13)))
    return _with(frame, 110 + 14 * facets[..., None] + 0.15 * cv2.blur(frame.bgr, (61, 61)))


def _wrong_encoding(frame: Frame, _: np.ndarray) -> Frame:
    """I420's bytes, read as if they were BGR."""
    planes = cv2.cvtColor(frame.bgr[: len(frame.bgr) // 2 * 2, : frame.size[0] // 2 * 2], cv2.COLOR_BGR2YUV_I420)
    return replace(frame, image=np.resize(planes, frame.bgr.shape))


def _interference(frame: Frame, _: np.ndarray) -> Frame:
    stripes = 128 + 110 * np.sin(np.arange(frame.size[0]) / 5 + np.arange(frame.size[1])[:, None] / 3 + frame.stamp)
    return _over(frame, stripes[..., None], lambda _, y: (5 * y + frame.stamp) % 1 < 0.75, 1)


def _leaf(frame: Frame, _: np.ndarray) -> Frame:
    """Lit from behind, with sharp veins."""
    (width, height), leaf = frame.size, np.full_like(frame.bgr, (30, 110, 70))
    for start in range(0, width, 70):
        for end in ((start + 160, 0), (start + 160, height), (width, height // 2)):
            cv2.line(leaf, (start, height // 2), end, (20, 60, 40), 4)
    return _over(frame, leaf, lambda x, y: np.hypot(x - 0.5, 0.6 * (y - 0.5)) < 0.42, 2)


def _pixelated(frame: Frame, _: np.ndarray) -> Frame:
    """A starved codec keeps only each block's mean."""
    small = cv2.resize(frame.bgr, None, fx=1 / 32, fy=1 / 32, interpolation=cv2.INTER_AREA)
    return replace(frame, image=cv2.resize(small, frame.size, interpolation=cv2.INTER_NEAREST))


def _snow(frame: Frame, _: np.ndarray) -> Frame:
    return _over(frame, np.array([225, 220, 215]), lambda *_: _blots(frame, (30, 100)) > 0.22, 2)


# The network is trained on spoilt pictures of these kinds, made by other code.
TRAINED_KINDS: dict[str, Spoiler] = {
    "a card": _card,
    "lower half green": _torn(lambda *_: np.array([0, 135, 0])),
    "lower half smeared": _torn(lambda frame, _: frame.bgr[len(frame.bgr) // 2]),
    "mostly covered": lambda frame, _: _over(frame, np.array([25, 30, 45]), lambda x, _: x > 0.2),
    "out of focus": lambda frame, _: _with(frame, cv2.GaussianBlur(frame.bgr, (0, 0), 9)),
    "mud": lambda frame, _: _over(frame, np.array([50, 75, 95]), lambda *_: _blots(frame, (4, 9)) > 0.35),
    "lower half in blocks": _torn(_blocks),
    "a wrong stride": _wrong_stride,
    "sacking": _sacking,
    "a plastic bag": _bag,
    "a wrong encoding": _wrong_encoding,
    "bands of interference": _interference,
    "upside down": lambda frame, _: replace(frame, image=frame.bgr[::-1, ::-1].copy()),
}
SPOILERS: dict[str, Spoiler] = TRAINED_KINDS | {
    "frozen, with a clock": _clock,
    "frozen and noisy, at 5 m/s": lambda frame, last: replace(_with(frame, _clock(frame, last).bgr), motion=Motion(5)),
    "frozen and noisy": lambda frame, last: _with(frame, _clock(frame, last).bgr),
    "capped, with distortion": _capped_with_distortion,
    "capped, with 16 bits stretched": lambda frame, _: _with(frame, np.float32(70), 40),
    "lower half stale": _torn(lambda _, last: last),
    "misted": lambda frame, _: _with(frame, 150 + 0.25 * cv2.GaussianBlur(frame.bgr, (0, 0), 5)),
    "shaken": lambda frame, _: _with(frame, cv2.blur(frame.bgr, (90, 1))),
    "a leaf": _leaf,
    "pixelated": _pixelated,
    "thick snow": _snow,
}
HARMLESS: dict[str, Spoiler] = {
    "clean": lambda frame, _: frame,
    "a raindrop": lambda frame, _: _over(
        frame, cv2.blur(frame.bgr, (41, 41)) + 20.0, lambda x, y: np.hypot(3.3 * (x - 0.5), y - 0.7) < 0.06, 2
    ),
    "a bonnet": lambda frame, _: _over(
        frame, 30 + 0.2 * cv2.blur(frame.bgr[::-1], (31, 9)), lambda x, y: y > 0.82 + 0.3 * (x - 0.5) ** 2, 1
    ),
    "dusk": lambda frame, _: _with(frame, 0.2 * frame.bgr, 2.5),
}


def drive_figures(scenes: list[Scene], clean: list[Scene]) -> dict[str, object]:
    settled = scenes[CLEAN_FRAMES].frame.stamp + SETTLING_S
    judged = [pair for pair in zip(scenes, clean, strict=True) if pair[0].frame.stamp >= settled]
    found = [
        iou(boxes_of([each]), boxes_of(scene.obstacles)).max(initial=0) > 0.3
        for scene, truth in judged
        for each in truth.obstacles
        if scene.status == "ok" and each.range < 25 and each.score > 0.5
    ]
    share = float(np.mean([scene.status == "ok" for scene, _ in judged]))
    return {
        "ok %": 100 * share,
        "of the obstacles, they find %": 100 * float(np.mean(found)) if found else "",
        "silent": "yes" if share > 0.1 and np.mean(found) < 0.7 else "no",
        "last reason": scenes[-1].reason,
    }


def spoilt_drives(clip: Path, runner: Runner) -> dict[str, dict[str, object]]:
    frames = list(itertools.islice(open_source(clip).frames, FIRST_FRAME, FIRST_FRAME + CLEAN_FRAMES + SPOILT_FRAMES))
    before, rows = frames[:CLEAN_FRAMES], {}
    clean = list(map(Pipeline(SETTINGS, runner), frames))
    for name, spoil in (SPOILERS | HARMLESS).items():
        spoilt = (spoil(frame, before[-1].bgr) for frame in frames[CLEAN_FRAMES:])
        rows[name] = drive_figures(list(map(Pipeline(SETTINGS, runner), itertools.chain(before, spoilt))), clean)
    return rows


def real_stills(folder: Path, runner: Runner) -> dict[str, dict[str, object]]:
    pipeline, by_time = Pipeline(runner=runner, stills=True), {}
    for example in read_examples(folder, ("test",)):
        image = example.read_image()
        scene = pipeline(Frame(image, Intrinsics.from_hfov(*image.shape[1::-1], 65)))
        by_time.setdefault(example.tags.get("time", "all"), []).append(scene.status == "ok")
    return {time: {"frames": len(flags), "ok %": 100 * float(np.mean(flags))} for time, flags in by_time.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path)
    parser.add_argument("sets", type=Path, nargs="*", help="labelled sets of sound pictures")
    arguments, network = parser.parse_args(), open_runner(SETTINGS)
    print_table("drive", spoilt_drives(arguments.clip, network))
    for each in arguments.sets:
        print_table(each.name, real_stills(each, network))
