import json

import torch

from scene_nodes.learning.adapting.adaptation import move_towards
from scene_nodes.learning.adapting.footage import agreed_objects
from scene_nodes.learning.network.model import Architecture, Segmenter
from tests.builders import cli, obstacle_at, read_records, write_kitti_folder


def test_only_what_the_teacher_finds_in_a_mirror_too_is_a_label():
    def found(left, name="car", score=0.6):
        return obstacle_at(9, box=(left, 0, left + 40, 40), class_name=name, score=score)

    direct = [found(0), found(100, "truck"), found(200, score=0.25), found(300)]
    mirrored = [found(456), found(360, "bus"), found(260, score=0.25), found(60)]
    labels = [(each.box[0], each.kinds) for each in agreed_objects(direct, mirrored, 500)]
    assert labels == [(2, ("car",)), (100, ("car", "truck", "bus", "train")), (200, ()), (300, ()), (400, ())]


def test_shared_weights_move_once():
    model, other = Segmenter(Architecture()), Segmenter(Architecture())
    first, second = (next(each.backbone.fine.parameters()).clone() for each in (model, other))
    move_towards(model, other, 0.25)
    torch.testing.assert_close(next(model.backbone.fine.parameters()), 0.75 * first + 0.25 * second)


def test_footage_gives_a_model_that_run_takes_and_a_report(quick_training, frames, tmp_path, capsys):
    drive, out = write_kitti_folder(tmp_path / "drive", frames[:10]), tmp_path / "out"
    assert cli("adapt", drive, "--out", out, "--teacher", "fast", "--frames", 5) == 2
    assert "needs 10 frames" in capsys.readouterr().err
    assert cli("adapt", drive, "--out", out, "--teacher", "fast", "--steps", 1) == 0
    assert all(each["vehicles ap50"] > 0.6 for each in json.loads(capsys.readouterr().out).values())
    page = (out / "report.html").read_text()
    assert "Agreement with a teacher is not accuracy" in page and (out / "report_0_1.jpg").exists()
    assert cli("run", drive, "--end", 0.3, "--model", out / "model.onnx", "--jsonl", tmp_path / "out.jsonl") == 0
    assert all(each["obstacles"] for each in read_records(tmp_path / "out.jsonl"))
    assert cli("adapt", drive, "--out", out, "--teacher", "fast") == 2
    assert "would be overwritten" in capsys.readouterr().err
