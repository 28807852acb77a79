"""Write the model card's smaller public sets in the indexed layout, from git copies of their repositories.

    python -m datasets.convert REPOSITORIES OUT

REPOSITORIES holds a git directory for each at OWNER+NAME/repo. A set that is already there is left alone.
"""

import csv
import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

import cv2
import numpy as np

from scene_nodes.classes import UNLABELLED
from scene_nodes.learning.labelled.coco_names import kinds_of_coco
from scene_nodes.learning.labelled.schemes import THINGS

LONGEST_SIDE = 1024
ROBOT_FRAMES_PER_VIDEO = 16
NO_CAMERA_VIEW = ("ev_map", "web_pull", "goal_image")  # slides and collages
ROBOT_VIDEOS_KEPT_OUT = ("frodobot_3", "vizbot_2", "quad_3")  # to watch a model on
SPEED_CAPTION_SHARE = 0.14


@dataclass
class Picture:
    name: str
    image: np.ndarray
    split: str = "train"
    labels: np.ndarray | None = None
    boxes: list[tuple] | None = None  # class, x, y, width, height, whether to ignore it, and perhaps a name


@dataclass
class Folder:
    """A folder of a repository, at one commit."""

    repository: str
    commit: str
    path: str
    root: Path = field(default_factory=Path)

    def files(self, pattern: str) -> list[PurePosixPath]:
        """Files that a partial copy lacks are left out."""
        rows = (
            row.split("\t") for row in self._git("ls-tree", "-rlz", self.commit, self.path).decode().split("\0")[:-1]
        )
        paths = (PurePosixPath(path) for details, path in rows if details.split()[-1].isdecimal())
        return sorted(path for path in paths if path.match(pattern))

    def read(self, path: PurePosixPath | str) -> bytes:
        return self._git("cat-file", "blob", f"{self.commit}:{path}")

    def image(self, path: PurePosixPath | str, flags: int = cv2.IMREAD_COLOR) -> np.ndarray:
        return cv2.imdecode(np.frombuffer(self.read(path), np.uint8), flags)

    def mask(self, path: PurePosixPath | str) -> np.ndarray:
        return self.image(path, cv2.IMREAD_GRAYSCALE)

    def _git(self, *words: str) -> bytes:
        folder = self.root / self.repository.replace("/", "+") / "repo"
        return subprocess.run(["git", "-C", folder, *words], check=True, capture_output=True).stdout


def idd(folder: Folder) -> Iterator[Picture]:
    for path in folder.files("gtFine/*/*/*_label.png"):
        if not path.stem.endswith("inst_label"):
            image = folder.image(str(path).replace("gtFine", "leftImg8bit").replace("_label.png", "_image.jpg"))
            yield Picture(f"{path.parent.name}_{path.stem}", image, path.parts[-3], folder.mask(path))


def road_anomaly(folder: Folder) -> Iterator[Picture]:
    for path in folder.files("images/*.jpg"):
        labels = folder.mask(path.parents[1] / "labels_masks" / f"{path.stem}.png") == 2
        yield Picture(path.stem, folder.image(path), "val" if int(path.stem) >= 40 else "train", labels)


def ecssd(folder: Folder) -> Iterator[Picture]:
    for number, path in enumerate(folder.files("images/*.jpg")):
        split = "test" if number % 5 == 0 else "val" if number % 10 == 1 else "train"
        labels = folder.mask(path.parents[1] / "ground_truth_mask" / f"{path.stem}.png") > 127
        yield Picture(path.stem, folder.image(path), split, labels)


def close_people(folder: Folder) -> Iterator[Picture]:
    for path in folder.files("*.jpg"):
        yield Picture(path.stem, folder.image(path), labels=folder.mask(f"Ground_Truth/{path.stem}.png") > 127)


def coco(folder: Folder) -> Iterator[Picture]:
    documents = [json.loads(folder.read(path)) for path in folder.files("annotations/instances_*.json")]
    names = {each["id"]: each["name"] for each in documents[0]["categories"]}
    annotations = defaultdict(list)
    for each in sorted((each for part in documents for each in part["annotations"]), key=lambda each: -each["area"]):
        annotations[each["image_id"]].append(each)
    for path in folder.files("*2017/*.jpg"):
        if int(path.stem) not in annotations:
            continue
        image = folder.image(path)
        labels, boxes = np.full(image.shape[:2], UNLABELLED, np.uint8), []
        for each in annotations[int(path.stem)]:
            if (kinds := kinds_of_coco(names[each["category_id"]])) is None:
                continue
            boxes.append((kinds[0] if kinds else "unknown", *each["bbox"], int(each["iscrowd"] or not kinds)))
            if kinds and not each["iscrowd"]:
                outlines = [np.reshape(part, (-1, 2)).round().astype(np.int32) for part in each["segmentation"]]
                cv2.fillPoly(labels, outlines, list(THINGS).index(kinds[0]))
        yield Picture(path.stem, image, labels=labels, boxes=boxes)


def cones(folder: Folder) -> Iterator[Picture]:
    texts = {path.stem: path for path in folder.files("labels/*/*.txt")}
    for number, path in enumerate(folder.files("images/*/*")):
        if path.stem in texts and path.parent.name != "test" and number % 2:  # many are near copies
            picture = _with_yolo_boxes(folder, path, texts[path.stem], lambda _: "unknown")
            yield Picture(f"{number:03}", picture.image, path.parent.name, boxes=picture.boxes)


def bangladesh(folder: Folder) -> Iterator[Picture]:
    """It is never trained on. `adapt` is proved with the even pictures, and scored on the odd ones."""
    import yaml

    names = yaml.safe_load(folder.read(folder.files("traffic_data/*.yaml")[0]))["names"]
    kinds = {"bicycle": "bicycle", "motorbike": "motorcycle", "scooter": "motorcycle", "bus": "bus", "truck": "truck"}
    no_motor_vehicle = ("rickshaw", "van", "wheelbarrow")  # a van is a cargo tricycle there

    def kind(number: int) -> str:
        return "" if names[number] in no_motor_vehicle else kinds.get(names[number], "car")

    for number, path in enumerate(folder.files("traffic_data/*/images/*.jpg")):
        picture = _with_yolo_boxes(folder, path, path.parents[1] / "labels" / f"{path.stem}.txt", kind)
        yield Picture(f"{number:04}", picture.image, "test" if number % 2 else "adapt", boxes=picture.boxes)


def robots(folder: Folder) -> Iterator[Picture]:
    for path in folder.files("*.mp4"):
        if path.stem.startswith(NO_CAMERA_VIEW + ROBOT_VIDEOS_KEPT_OUT):
            continue
        with tempfile.NamedTemporaryFile(suffix=".mp4") as file:
            Path(file.name).write_bytes(folder.read(path))
            video = cv2.VideoCapture(file.name)
            for number in np.linspace(0, video.get(cv2.CAP_PROP_FRAME_COUNT) - 2, ROBOT_FRAMES_PER_VIDEO, dtype=int):
                video.set(cv2.CAP_PROP_POS_FRAMES, number)
                image = video.read()[1]
                uncaptioned = image[: round(len(image) * (1 - SPEED_CAPTION_SHARE))]
                yield Picture(f"{path.stem}_{number}", uncaptioned, "unlabelled")


def unlabelled(pattern: str, every: int) -> Callable[[Folder], Iterator[Picture]]:
    def pictures(folder: Folder) -> Iterator[Picture]:
        for path in folder.files(pattern)[::every]:
            yield Picture(f"{path.parent.name}_{path.stem}", folder.image(path), "unlabelled")

    return pictures


def _with_yolo_boxes(folder: Folder, path: PurePosixPath, text: PurePosixPath, kind: Callable[[int], str]) -> Picture:
    image, boxes = folder.image(path), []
    for number, *shares in filter(None, map(str.split, folder.read(text).decode().splitlines())):
        x, y, width, height = np.array(shares[:4], float) * (image.shape[1::-1] * 2)
        name = kind(int(number))
        boxes.append((name or "unknown", x - width / 2, y - height / 2, width, height, int(not name)))
    return Picture(path.stem, image, boxes=boxes)


# Each with its index's `weight`. ECSSD's objects are only cut out and pasted, since few of them stand on the ground.
SETS = {
    "ecssd": (ecssd, 0, Folder("total-black/U2Net-ECSSD-Evaluation", "244b4730", "data/ECSSD")),
    "close_people": (
        close_people,
        0.3,
        Folder("VikramShenoy97/Human-Segmentation-Dataset", "fe4efc56", "Training_Images"),
    ),
    "road_anomaly": (
        road_anomaly,
        0.5,
        Folder(
            "leperfious/RealTimeAnomalySegmentation4RoadScenes",
            "fd124af4",
            "Validation_Dataset/Validation_Dataset/RoadAnomaly",
        ),
    ),
    "coco": (coco, 0.6, Folder("Obmutescence/COCO-MINI", "644f29e7", ".")),
    "cones": (cones, 0.25, Folder("ikatsamenis/Cone-Detection", "7ac4af37", "TraCon_dataset")),
    "robots": (
        robots,
        1,
        Folder("model-base-reannotation/model-base-reannotation.github.io", "b2bb8c71", "static/videos_mbra"),
    ),
    "road_scene": (unlabelled("*.jpg", 2), 0.7, Folder("hanna-xu/RoadScene", "ab71420f", "crop_HR_visible")),
    "pavements": (
        unlabelled("*.jpg", 3),
        0.6,
        Folder("lrettenberger/obstacle-detection-on-sidewalks-with-a-single-camera", "127eebd0", "sidewalk-dataset"),
    ),
    "corridor": (
        unlabelled("*.jpg", 4),
        0.7,
        Folder("tarunkumarnyu/frodobot-ERC", "97a0aec2", "data/corridor_topomap"),
    ),
    "park": (unlabelled("*.bmp", 5), 0.4, Folder("gestom/GRIEF", "f41719bd", "testing_data")),
    "idd": (idd, 0.3, Folder("mohanrajmit/IDD", "174b5637", "idd20k_lite")),
}
HELD_OUT = {
    "bangladesh": (bangladesh, 0, Folder("FRYEL/Autonome-Fahrzeugszenen-Segmentierung", "81e95a65", "traffic_data"))
}


def write_set(pictures: Iterator[Picture], weight: float, out: Path) -> None:
    index, boxes = [("name", "split", "weight")], [("image", "class", "x", "y", "w", "h", "ignore", "name")]
    for each in pictures:
        scale = min(LONGEST_SIDE / max(each.image.shape), 1)
        image = cv2.resize(each.image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        _write_image(out / "images" / f"{each.name}.jpg", image)
        if each.labels is not None:
            labels = cv2.resize(each.labels.astype(np.uint8), image.shape[1::-1], interpolation=cv2.INTER_NEAREST)
            _write_image(out / "labels" / f"{each.name}.png", labels)
        index.append((each.name, each.split, weight))
        for kind, *rest in each.boxes or ():
            boxes.append((f"{each.name}.jpg", kind, *np.round(np.multiply(rest[:4], scale), 1), *rest[4:]))
    for name, rows in (("boxes", boxes), ("index", index)):  # the index marks a finished set, so it comes last
        if len(rows) > 1:
            with open(out / f"{name}.csv", "w", newline="") as file:
                csv.writer(file).writerows(rows)


def _write_image(path: Path, image: np.ndarray) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), image)


if __name__ == "__main__":
    repositories, out, *held_out = sys.argv[1:]
    for name, (read, weight, folder) in ({name: HELD_OUT[name] for name in held_out} or SETS).items():
        if not Path(out, name, "index.csv").exists():
            folder.root = Path(repositories)
            write_set(read(folder), weight, Path(out, name))
