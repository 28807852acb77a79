from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import save_file

from scene_nodes.errors import Refusal
from scene_nodes.geometry.boxes import boxes_of, iou
from scene_nodes.recognition.regions import propose_regions
from scene_nodes.recognition.things import ThingFinder
from scene_nodes.recognition.things_file import FORMAT_KEY, read_things
from tests.builders import cli, read_records, write_kitti_folder
from tests.recognition.painting import marker, paint_no_entry, paste, write_folders


def trained(folder, *options, **pictures):
    out = folder / "things.safetensors"
    assert cli("recognise", "train", write_folders(folder / "things", **pictures), "--out", out, *options) == 0
    return out


@pytest.fixture(scope="module")
def markers(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("markers"), dock=[marker(1)], pallet=[marker(2)])


def test_one_picture_finds_a_thing_turned_and_scaled_and_twice_and_no_stranger(markers, frames):
    image = frames[0].image[100:400, :640].copy()
    placed = [(1, 90, 90, 0.7, 20), (1, 300, 190, 1.2, -50), (2, 540, 80, 0.9, 180), (3, 540, 220, 0.9, 0)]
    boxes = np.array([paste(image, marker(seed), *pose) for seed, *pose in placed])
    found = [each for each in ThingFinder(read_things(markers)).find(image) if each.name != "unknown"]
    found.sort(key=lambda each: each.box[0])
    assert [each.name for each in found] == ["dock", "dock", "pallet"]
    assert np.diag(iou(boxes_of(found), boxes)).min() > 0.85


def test_two_things_that_fit_alike_are_candidates_and_not_a_name(tmp_path):
    finder = ThingFinder(read_things(trained(tmp_path, left=[marker(1)], right=[marker(1)])))
    (found,) = finder.find(marker(1))
    assert (found.name, set(found.candidates)) == ("unknown", {"left", "right"})


@pytest.mark.parametrize("shape", [(1, 1, 3), (2, 300, 3), (50, 50, 3)])
def test_a_blank_or_tiny_picture_holds_nothing(markers, shape):
    assert ThingFinder(read_things(markers)).find(np.zeros(shape, np.uint8)) == []
    assert propose_regions(np.zeros(shape, np.uint8)).shape[1] == 4


def test_run_reports_a_thing_in_the_inputs_pixels(markers, frames, tmp_path):
    frame = replace(frames[0], image=frames[0].image.copy())
    box = paste(frame.image, marker(2), 200, 120, 1.3)
    drive, out = write_kitti_folder(tmp_path / "drive", [frame]), tmp_path / "out.jsonl"
    assert cli("run", drive, "--recognise", markers, "--pixel-budget", 150_000, "--jsonl", out) == 0
    (found,) = (each for each in read_records(out)[0]["signals"] if each["kind"] == "custom")
    assert found["name"] == "pallet" and found["box"] == pytest.approx(box, abs=5)
    assert cli("run", drive, "--recognise", markers, "--jsonl", markers) == 2


def test_many_pictures_teach_a_thing_that_is_too_plain_to_search_for(tmp_path):
    random = np.random.default_rng(0)

    def room():
        return random.integers(60, 200, (6, 8, 3), np.uint8).repeat(30, 0).repeat(30, 1)

    def disc():
        image = np.full((41, 41, 3), random.integers(60, 200, 3), np.uint8)
        paint_no_entry(image, 20, 20, 20)
        return image

    things = read_things(
        trained(tmp_path, "--steps", 80, disc=[disc() for _ in range(10)], background=[room() for _ in range(5)])
    )
    finder, image = ThingFinder(replace(things, index=None)), room()
    assert finder.find(image) == []
    box = paint_no_entry(image, 100, 90, 25)
    best = finder.find(image)[0]
    assert best.name == "disc" and iou(boxes_of([best]), [box]) > 0.5


@pytest.mark.parametrize(
    ("pictures", "boxes", "cause"),
    [
        ({"background": [marker(1)]}, "", "holds no thing"),
        ({"dock": []}, "", "holds no pictures"),
        ({"unknown": [marker(1)]}, "", "rename"),
        ({"dock": [np.zeros((50, 50, 3), np.uint8)]}, "", "too little detail"),
        ({"dock": [marker(1)]}, "7.png,0,0,50,50", "has no image"),
        ({"dock": [marker(1)]}, "0.png,900,0,50,50", "outside it"),
    ],
)
def test_bad_folders_are_refused_with_the_cause(tmp_path, capsys, pictures, boxes, cause):
    root = write_folders(tmp_path / "things", **pictures)
    if boxes:
        (root / "dock" / "boxes.csv").write_text(f"image,x,y,w,h\n{boxes}")
    assert cli("recognise", "train", root, "--out", tmp_path / "out") == 2
    assert cause in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_the_output_may_not_replace_a_picture(tmp_path, capsys):
    root = write_folders(tmp_path, dock=[marker(1)])
    assert cli("recognise", "train", root, "--out", root / "dock" / "0.png") == 2
    assert "overwritten" in capsys.readouterr().err


def test_a_missing_damaged_foreign_or_later_file_is_refused(markers, tmp_path):
    path, good = tmp_path / "file", markers.read_bytes()
    for write, cause in (
        (lambda: None, "is no file"),
        (lambda: path.write_bytes(good[:-9]), "is damaged"),
        (lambda: path.write_bytes(good[:-1] + bytes([good[-1] ^ 1])), "checksum"),
        (lambda: save_file({}, path), "was not written by"),
        (lambda: save_file({}, path, {FORMAT_KEY: "2"}), "has format 2"),
    ):
        write()
        with pytest.raises(Refusal, match=cause):
            read_things(path)
