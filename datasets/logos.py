"""Write FlickrLogos-27 as `scene-nodes recognise train` reads it, with its queries beside it.

python -m datasets.logos REPOSITORIES OUT
"""

import csv
import sys
from collections import defaultdict
from pathlib import Path

from datasets.convert import Folder

ADDED_BY_THE_COPY = ("Altibox", "Coop")
LEAST_SIDE_PX = 6  # A few boxes are slips of the mouse.


def write_logos(folder: Folder, out: Path) -> None:
    def rows(part: str) -> list[list[str]]:
        text = folder.read(f"{folder.path}/{folder.path}_{part}_set_annotation.txt").decode()
        return [row for row in map(str.split, text.splitlines()) if row and row[1] not in ADDED_BY_THE_COPY]

    def copy(name: str, destination: Path) -> None:
        destination.mkdir(parents=True, exist_ok=True)
        (destination / name).write_bytes(folder.read(f"{folder.path}/{folder.path}_images/{name}"))

    boxes = defaultdict(set)  # The list repeats each box for several subsets.
    for name, logo, _, *edges in rows("training"):
        x0, y0, x1, y1 = map(int, edges)
        if min(x1 - x0, y1 - y0) >= LEAST_SIDE_PX:
            boxes[logo].add((name, x0, y0, x1 - x0, y1 - y0))
    for logo, table in boxes.items():
        for name in {row[0] for row in table}:
            copy(name, out / "things" / logo)
        with open(out / "things" / logo / "boxes.csv", "w", newline="") as file:
            csv.writer(file).writerows([("image", "x", "y", "w", "h"), *sorted(table)])
    for name, logo in rows("query"):
        copy(name, out / "queries" / logo)


if __name__ == "__main__":
    repositories, out = map(Path, sys.argv[1:])
    write_logos(Folder("ThomasJRye/DeepLogoFoocus", "802415c1", "flickr_logos_27_dataset", repositories), out)
