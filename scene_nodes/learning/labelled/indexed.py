"""The indexed layout and KITTI's, which may be mixed in one folder."""

from collections import defaultdict
from pathlib import Path

from scene_nodes.camera.image_files import image_files
from scene_nodes.errors import Refusal
from scene_nodes.learning.labelled.boxed import NamedBox, add_boxes, split_by_order
from scene_nodes.learning.labelled.class_map import ClassMap
from scene_nodes.learning.labelled.example import Example, read_ids
from scene_nodes.learning.labelled.objects import objects_from_instances
from scene_nodes.learning.labelled.schemes import CITYSCAPES, OUR_CLASSES, SCHEME_OF_SET
from scene_nodes.learning.labelled.tables import read_table


def images_by_name(folder: Path) -> dict[str, Path]:
    """An index may name an image with or without its extension."""
    paths = [path for part in ("images", "image_2") if (folder / part).is_dir() for path in image_files(folder / part)]
    return {name: path for path in paths for name in (path.stem, path.name)}


def read_indexed(folder: Path, images: dict[str, Path], splits: tuple[str, ...]) -> list[Example]:
    class_map, index = ClassMap(folder), _index(folder, images, splits)
    if missing := [row["name"] for row in index if row["split"] in splits and row["name"] not in images]:
        raise Refusal(f"{folder / 'index.csv'} lists {missing[0]!r}, which has no image")
    raw_ids = class_map.mask_ids()
    scheme = SCHEME_OF_SET.get(folder.name, CITYSCAPES) if raw_ids is None else OUR_CLASSES
    examples = [
        Example(folder.name, images[row["name"]], scheme=scheme, raw_ids=raw_ids, tags=row)
        for row in index
        if row["name"] in images
    ]
    if (folder / "boxes.csv").exists():
        boxes, source = read_boxes(folder / "boxes.csv")
        boxed = [example for example in examples if example.tags["split"] != "unlabelled"]
        add_boxes(boxed, [boxes[each.image_path.name] or boxes[each.name] for each in boxed], class_map, source)
    examples = [example for example in examples if example.tags["split"] in splits]
    labels_folder = "masks" if folder.name in SCHEME_OF_SET and (folder / "masks").is_dir() else "labels"
    for example in examples:
        labels, instances = (folder / part / f"{example.name}.png" for part in (labels_folder, "instances"))
        if labels.exists():
            example.labels_path = labels
            if instances.exists() and example.objects is None:
                example.objects = objects_from_instances(read_ids(instances), example.read_labels())
                example.object_source = "instances"
        if (folder / "label_2").is_dir():
            example.add_kitti_labels(folder)
    return examples


def _index(folder: Path, images: dict[str, Path], splits: tuple[str, ...]) -> list[dict[str, str]]:
    if (folder / "index.csv").exists():
        return [row | {"split": row["split"].lower()} for row in read_table(folder / "index.csv", ("name", "split"))]
    names = list(dict.fromkeys(path.stem for path in images.values()))
    return [{"name": name, "split": split} for split in splits for name in split_by_order(names, (split,))]


def read_boxes(path: Path) -> tuple[dict[str, list[NamedBox]], str]:
    """Each image's boxes, and the rules that score them. A table with no `class` column is one of people."""
    boxes, rows = defaultdict(list), read_table(path, ("image", "x", "y", "w", "h"))
    for row in rows:
        try:
            numbers, is_ignored = [row[key].replace(",", ".") for key in "xywh"], row.get("ignore") == "1"
            box = NamedBox.from_corner(row.get("class", "person"), numbers, is_ignored)
            boxes[row["image"]].append(box._replace(signal_name=row.get("name", "")))
        except ValueError as error:
            raise Refusal(f"{path}, the row of {row['image']}: {error}") from error
    return boxes, "boxes" if rows and "class" in rows[0] else "people"
